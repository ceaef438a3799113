// SPDX-License-Identifier: GPL-2.0-or-later
/* Usage: embed LIBPYTHON ARGUMENT... Python, as a program that has it in a library runs it. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL) : NULL;
	int (*python_main)(int argc, char **argv) = library ? dlsym(library, "Py_BytesMain") : NULL;

	if (!python_main) {
		fprintf(stderr, "embed: %s\n", dlerror() ?: "which library?");
		return 2;
	}
	argv[1] = argv[0];
	return python_main(argc - 1, argv + 1);
}
