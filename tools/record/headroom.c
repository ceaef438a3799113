// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/headroom.h"

#include <malloc.h>
#include <sched.h>
#include <sys/resource.h>

#define NICENESS (-10)
#define LARGE_BLOCK (1 << 20)

/*
 * On a crowded machine a fair share of a CPU is too little to empty the kernel's buffers. Helpers
 * and the command do not inherit this, and a priority that the user chose stays.
 */
static void raise_priority(void)
{
	if (sched_getscheduler(0) == SCHED_OTHER && !getpriority(PRIO_PROCESS, 0) &&
	    !setpriority(PRIO_PROCESS, 0, NICENESS) &&
	    sched_setscheduler(0, SCHED_OTHER | SCHED_RESET_ON_FORK, &(struct sched_param){ 0 }))
		setpriority(PRIO_PROCESS, 0, 0);
}

void headroom_make(void)
{
	/* Or malloc keeps what the largest file once took, here and in every helper. */
	mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK);
	raise_priority();
}
