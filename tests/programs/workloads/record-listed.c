// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * record-listed STEP...: a JIT for x86-64 that does as it is told.
 *
 *   log=NAME       writes its map anew, with NAME for its code
 *   snapshot=NAME  likewise, in a JVM's format
 *   run=TASK       runs the code under that task name
 *   exec           goes on as a new program
 */
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "record-run.h"

/* mov $0x100000, %ecx; 1: dec %ecx; jnz 1b; ret */
static const unsigned char loop[] = { 0xb9, 0, 0, 0x10, 0, 0xff, 0xc9, 0x75, 0xfc, 0xc3 };

static void write_map(int width, void *code, const char *name)
{
	char path[32];
	FILE *map;

	(void)snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "w");
	if (!map ||
	    fprintf(map, "0x%0*lx 0x%0*zx %s\n", width, (long)code, width, sizeof(loop), name) <
		    0 ||
	    fclose(map))
		err(1, "%s", path);
}

int main(int argc, char **argv)
{
	void *code = mmap((void *)0x300000000, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);

	if (code == MAP_FAILED)
		err(1, "cannot map");
	memcpy(code, loop, sizeof(loop));
	for (int i = 1; i < argc; i++) {
		const char *value = strchr(argv[i], '=');

		if (!value)
			err(execv("/proc/self/exe", argv + i), "cannot exec");
		if (argv[i][0] == 'r')
			run(value + 1, code);
		else
			write_map(argv[i][0] == 's' ? 16 : 1, code, value + 1);
	}
	return 0;
}
