// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: plugin LIBRARY
 *
 * Loads the library, unloads it when its input gives a line, and lives until that ends. It prints a
 * line after each of the first two.
 */
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;

	if (!library)
		errx(1, "%s", dlerror());
	dprintf(STDOUT_FILENO, "loaded\n");
	getchar();
	dlclose(library);
	dprintf(STDOUT_FILENO, "unloaded\n");
	return getchar() != EOF;
}
