// SPDX-License-Identifier: GPL-2.0-or-later
package shop;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/**
 * Does a tenth of its work in light(), three in medium() and six in heavy(). Inlined copies of one
 * loop need not be equally fast, so with an argument it keeps their CPU times, and that of the
 * whole thread, in the file "times".
 */
public final class Split {
	static ThreadMXBean clock;
	static final long[] times = new long[3];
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

	static long now() {
		if (Paths.wanted) Paths.note();
		return clock == null ? 0 : clock.getCurrentThreadCpuTime();
	}

	static void round(long turns) {
		long start = now();
		light(turns);
		long second = now();
		medium(turns);
		long third = now();
		heavy(turns);
		times[2] += now() - third;
		times[1] += third - second;
		times[0] += second - start;
	}

	static void report() throws Exception {
		Files.writeString(Path.of("next"), times[0] + " " + times[1] + " " + times[2] + " " + now() + "\n");
		Files.move(Path.of("next"), Path.of("times"), StandardCopyOption.ATOMIC_MOVE);
	}

	public static void main(String[] arguments) throws Exception {
		if (arguments.length > 0)
			clock = ManagementFactory.getThreadMXBean();
		for (long i = 0;; i++) {
			round(i < 20_000 ? 20 : 20_000 + (state >>> 50));
			if (Paths.wanted)
				Paths.save();
			if (clock != null && i >= 20_000 && i % 256 == 0)
				report();
		}
	}
}
