// SPDX-License-Identifier: GPL-2.0-or-later
package shop;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;

/** The call paths of a program, as the JVM's own stack traces have them. */
final class Paths {
	static boolean wanted = true;
	private static final Set<String> seen = new TreeSet<>();

	/** Notes the caller's path and each start of it, such as "shop.A.f:12;shop.A.g". */
	static void note() {
		StackTraceElement[] trace = new Throwable().getStackTrace();
		StringBuilder path = new StringBuilder();

		for (int i = trace.length - 1; i > 0; i--) {
			if (!trace[i].getClassName().startsWith("shop."))
				continue;
			path.append(trace[i].getClassName()).append('.').append(trace[i].getMethodName());
			seen.add(path.toString());
			path.append(':').append(Math.max(trace[i].getLineNumber(), 0)).append(';');
		}
	}

	/** Writes the file "paths", and then makes "ready". */
	static void save() throws IOException {
		wanted = false;
		Files.write(Path.of("paths"), seen);
		Files.createFile(Path.of("ready"));
	}
}
