// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: load MILLISECONDS LIBRARY...
 *
 * Loads each library in turn, takes its file name as its own, spends that long in its burn(), and
 * unloads it, so that the next one gets the same addresses. Prints where each burn() was.
 */
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

int main(int argc, char **argv)
{
	for (int i = 2; i < argc; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);
		void (*burn)(long) = library ? dlsym(library, "burn") : NULL;

		if (!burn)
			errx(1, "%s", dlerror());
		printf("%p\n", burn);
		prctl(PR_SET_NAME, basename(argv[i]));
		burn(strtol(argv[1], NULL, 10));
		dlclose(library);
	}
	return 0;
}
