// SPDX-License-Identifier: GPL-2.0-or-later
package shop;

import java.nio.charset.StandardCharsets;
import java.util.function.LongUnaryOperator;

/**
 * Usage: Reload MILLISECONDS
 *
 * Runs one class after another for so long, and has each unloaded. They differ only in their names,
 * so the JVM puts them at the same addresses. The depth of the stack tells which one runs.
 */
public final class Reload extends ClassLoader {
	public static final class Job0000 implements LongUnaryOperator {
		public long applyAsLong(long x) {
			for (long i = 0; i < 2000; i++)
				x = x * 31 + (x >>> 7);
			return x;
		}
	}

	static long state = 1;

	static void run(String template, int number, long time) throws Exception {
		String name = "Job" + Integer.toString(10000 + number).substring(1);
		byte[] code = template.replace("Job0000", name).getBytes(StandardCharsets.ISO_8859_1);
		Class<?> loaded = new Reload().defineClass(null, code, 0, code.length);
		LongUnaryOperator job = (LongUnaryOperator)loaded.getConstructor().newInstance();

		for (long end = System.nanoTime() + time; System.nanoTime() < end;)
			state = job.applyAsLong(state);
	}

	static void descend(int depth, String template, int number, long time) throws Exception {
		if (depth == 0)
			run(template, number, time);
		else
			descend(depth - 1, template, number, time);
	}

	public static void main(String[] arguments) throws Exception {
		byte[] code = Reload.class.getResourceAsStream("Reload$Job0000.class").readAllBytes();
		String template = new String(code, StandardCharsets.ISO_8859_1);

		Paths.note();
		for (int number = 1;; number = number % 9999 + 1) {
			descend(number % 7, template, number, Long.parseLong(arguments[0]) * 1_000_000);
			System.gc();
			if (Paths.wanted)
				Paths.save();
		}
	}
}
