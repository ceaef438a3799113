// SPDX-License-Identifier: GPL-2.0-or-later
package shop;

/** The same split as Split, in a loop over an array. Its bounds are checked once, before it. */
public final class Sums {
	static final int[] numbers = new int[200_000];
	static int state = 1;

	static void spin(int turns) {
		if (Paths.wanted) Paths.note();
		int x = state;
		for (int i = 0; i < turns; i++)
			x = x * 31 + (x >>> 7) + numbers[i];
		state = x;
	}

	static void light(int turns) {
		spin(turns);
	}

	static void medium(int turns) {
		spin(3 * turns);
	}

	static void heavy(int turns) {
		spin(6 * turns);
	}

	public static void main(String[] arguments) throws Exception {
		for (long i = 0;; i++) {
			int turns = i < 20_000 ? 20 : 20_000 + (state >>> 20);

			light(turns);
			medium(turns);
			heavy(turns);
			if (Paths.wanted)
				Paths.save();
		}
	}
}
