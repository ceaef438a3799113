// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: record-jitdump [-b] [-d] [-u] [-w FIFO] PREFIX COUNT
 *
 * A tiny JIT that writes jit-PID.dump in its working directory. It puts COUNT functions, PREFIX0 and
 * on, at one address, and works in each for 30 ms of CPU time. Meanwhile its task has that name.
 *
 *   -b  writes small functions, never flushes, and sleeps at the end under the name PREFIX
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

#define WORK_NS 30000000

static size_t code_size = 65536;
static int is_buffered;

static uint64_t now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static void put(FILE *dump, const void *data, size_t size)
{
	if (fwrite(data, size, 1, dump) != 1 || (!is_buffered && fflush(dump)))
		err(1, "write");
}

static void announce(FILE *dump, const char *function, const char *name, uint64_t index)
{
	uint32_t head[] = { 0, 56 + strlen(name) + 1 + code_size }, ids[] = { getpid(), getpid() };
	uint64_t place[] = { (uintptr_t)function, (uintptr_t)function, code_size, index };

	put(dump, head, sizeof(head));
	put(dump, &(uint64_t){ now(CLOCK_MONOTONIC) }, 8);
	put(dump, ids, sizeof(ids));
	put(dump, place, sizeof(place));
	put(dump, name, strlen(name) + 1);
	put(dump, function, code_size);
}

static void work(FILE *dump, const char *prefix, int count, const char *fifo)
{
	char *function = mmap(NULL, code_size, PROT_READ | PROT_WRITE | PROT_EXEC,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char name[16];

	if (function == MAP_FAILED)
		err(1, "mmap");
	memcpy(function, code, sizeof(code));
	__builtin___clear_cache(function, function + code_size);
	for (int i = 0; i < count; i++) {
		snprintf(name, sizeof(name), "%s%d", prefix, i);
		announce(dump, function, name, i);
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
	FILE *dump;

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	fd = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
	marker = mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
	if (marker == MAP_FAILED)
		err(1, "%s", path);
	dump = fdopen(fd, "w");
	put(dump, header, sizeof(header));
	for (int option; (option = getopt(argc, argv, "bduw:")) != -1;) {
		is_buffered |= option == 'b';
		if (option == 'd')
			unlink(path);
		unmaps |= option == 'u';
		fifo = option == 'w' ? optarg : fifo;
	}
	if (argc - optind != 2)
		return 2;
	code_size = is_buffered ? 128 : code_size;
	work(dump, argv[optind], (int)strtol(argv[optind + 1], NULL, 10), fifo);
	if (is_buffered && !prctl(PR_SET_NAME, argv[optind]))
		pause();
	return unmaps ? munmap(marker, 4096) : 0;
}
