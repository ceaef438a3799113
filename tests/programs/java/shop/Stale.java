// SPDX-License-Identifier: GPL-2.0-or-later
package shop;

/**
 * Runs for ever below a compiled frame that the JVM has marked for deoptimisation, by replacing its
 * return address. It needs -Xbatch -XX:CompileCommand=dontinline,*::stay.
 */
public final class Stale {
	static class Shape {
		int sides() {
			return 0;
		}
	}

	static final class Square extends Shape {
		int sides() {
			return 4;
		}
	}

	static Shape shape = new Shape();
	static volatile long sink;

	static void stay(int turn) throws Exception {
		if (turn < 50_000)
			return;
		// The callers were compiled for a Shape that has no subclass.
		shape = (Shape)Class.forName("shop.Stale$Square").getDeclaredConstructor().newInstance();
		Paths.note();
		Paths.save();
		for (;;)
			sink++;
	}

	static int inlined(int turn) throws Exception {
		stay(turn);
		return shape.sides();
	}

	static int compiled(int turn) throws Exception {
		return shape.sides() + inlined(turn);
	}

	public static void main(String[] arguments) throws Exception {
		for (int turn = 0;; turn++)
			sink += compiled(turn);
	}
}
