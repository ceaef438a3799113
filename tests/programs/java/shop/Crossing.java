// SPDX-License-Identifier: GPL-2.0-or-later
package shop;

/** Calls C, which calls Java, which calls C. Each level takes some of the time. */
public final class Crossing {
	static long state = 1;

	static native void enter();

	static native long count(long turns, boolean notes);

	static void noted() {
		Paths.note();
	}

	static void callBack() {
		for (long i = 0; i < 20_000; i++)
			state = state * 31 + (state >>> 7);
		state += count(20_000, Paths.wanted);
	}

	public static void main(String[] arguments) throws Exception {
		System.loadLibrary("crossing");
		for (;;) {
			enter();
			if (Paths.wanted)
				Paths.save();
		}
	}
}
