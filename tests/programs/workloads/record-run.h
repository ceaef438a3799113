/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef NSDUMP_TESTS_RECORD_RUN_H
#define NSDUMP_TESTS_RECORD_RUN_H

#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

/* Calls @code under the task name @name, for a while and until there is no file of that name. */
static inline void run(const char *name, void *code)
{
	prctl(PR_SET_NAME, name);
	do {
		for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
			((void (*)(void))code)();
	} while (!access(name, F_OK));
	prctl(PR_SET_NAME, "between");
}

#endif
