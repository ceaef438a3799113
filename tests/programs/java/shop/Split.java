// SPDX-License-Identifier: GPL-2.0-or-later
package shop;

/** Spends a tenth of its time in light(), three in medium() and six in heavy(). */
public final class Split {
	static long state = 1;

	static void spin(long turns) {
		if (Paths.wanted) Paths.note();
		long x = state;
		for (long i = 0; i < turns; i++)
			x = x * 6364136223846793005L + (x >>> 29) + 1;
		state = x;
	}

	static void light(long turns) {
		spin(turns);
	}

	static void medium(long turns) {
		spin(3 * turns);
	}

	static void heavy(long turns) {
		spin(6 * turns);
	}

	static void round(long turns) {
		light(turns);
		medium(turns);
		heavy(turns);
	}

	public static void main(String[] arguments) throws Exception {
		for (long i = 0;; i++) {
			round(i < 20_000 ? 20 : 20_000 + (state >>> 50));
			if (Paths.wanted)
				Paths.save();
		}
	}
}
