// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: record-jit MILLISECONDS [NAME]...
 *
 * A tiny JIT. For each NAME it makes a function, appends it to /tmp/perf-PID.map, and works about
 * that long in it. Without a NAME it makes one and writes no map. The code is kept in
 * the file $JIT_FILE, if that is set.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record-code.h"

#define SLOT 64

static void announce(const char *function, const char *name)
{
	char path[32];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "a");
	if (!map || fprintf(map, "%lx %x %s\n", (unsigned long)function, SLOT, name) < 0 ||
	    fclose(map))
		err(1, "%s", path);
}

int main(int argc, char **argv)
{
	const char *file = getenv("JIT_FILE");
	int fd = file ? open(file, O_RDWR | O_CREAT, 0600) : -1;
	char *function = mmap(NULL, 1 << 16, PROT_READ | PROT_WRITE | PROT_EXEC,
			      file ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS, fd, 0);

	if (argc < 2 || function == MAP_FAILED || (file && ftruncate(fd, 1 << 16)))
		return 2;
	for (int i = 2; i < argc || i == 2; i++, function += SLOT) {
		memcpy(function, code, sizeof(code));
		__builtin___clear_cache(function, function + SLOT);
		if (i < argc)
			announce(function, argv[i]);
		for (long left = strtol(argv[1], NULL, 10); left > 0; left--)
			((void (*)(long))(void *)function)(1000000);
	}
	return 0;
}
