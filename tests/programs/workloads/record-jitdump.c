// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: record-jitdump [-d] [-u] [-w FIFO] PREFIX COUNT
 *
 * A tiny JIT that writes jit-PID.dump in its working directory. It puts COUNT functions, PREFIX0 and
 * on, at one address, and works in each for 30 ms of CPU time. Meanwhile its task has that name.
 *
 *   -d  deletes the file at once
 *   -u  unmaps it before the exit
 *   -w  reads a byte from FIFO before it runs its first function
 */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "record-code.h"

#define CODE_SIZE 65536
#define WORK_NS 30000000

static uint64_t now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static void put(int fd, const void *data, size_t size)
{
	if (write(fd, data, size) != (ssize_t)size)
		err(1, "write");
}

static void announce(int fd, const char *function, const char *name, uint64_t index)
{
	uint32_t head[] = { 0, 56 + strlen(name) + 1 + CODE_SIZE }, ids[] = { getpid(), getpid() };
	uint64_t place[] = { (uintptr_t)function, (uintptr_t)function, CODE_SIZE, index };

	put(fd, head, sizeof(head));
	put(fd, &(uint64_t){ now(CLOCK_MONOTONIC) }, 8);
	put(fd, ids, sizeof(ids));
	put(fd, place, sizeof(place));
	put(fd, name, strlen(name) + 1);
	put(fd, function, CODE_SIZE);
}

static void work(int fd, const char *prefix, int count, const char *fifo)
{
	char *function = mmap(NULL, CODE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char name[16];

	if (function == MAP_FAILED)
		err(1, "mmap");
	memcpy(function, code, sizeof(code));
	__builtin___clear_cache(function, function + CODE_SIZE);
	for (int i = 0; i < count; i++) {
		snprintf(name, sizeof(name), "%s%d", prefix, i);
		announce(fd, function, name, i);
		prctl(PR_SET_NAME, name);
		if (!i && fifo && read(open(fifo, O_RDONLY), name, 1) != 1)
			err(1, "%s", fifo);
		for (uint64_t end = now(CLOCK_THREAD_CPUTIME_ID) + WORK_NS;
		     now(CLOCK_THREAD_CPUTIME_ID) < end;)
			((void (*)(long))(void *)function)(1000000);
	}
}

int main(int argc, char **argv)
{
	uint32_t header[10] = { 0x4a695444, 1, 40, 0, 0, getpid() };
	const char *fifo = NULL;
	int fd, unmaps = 0;
	char path[32];
	void *marker;

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	fd = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
	marker = mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
	if (marker == MAP_FAILED)
		err(1, "%s", path);
	put(fd, header, sizeof(header));
	for (int option; (option = getopt(argc, argv, "duw:")) != -1;) {
		if (option == 'd')
			unlink(path);
		unmaps |= option == 'u';
		fifo = option == 'w' ? optarg : fifo;
	}
	if (argc - optind != 2)
		return 2;
	work(fd, argv[optind], (int)strtol(argv[optind + 1], NULL, 10), fifo);
	return unmaps ? munmap(marker, 4096) : 0;
}
