/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a running process and its descendants take, as /proc tells. */
#ifndef NSDUMP_CMD_COMMON_PROCESS_COST_H
#define NSDUMP_CMD_COMMON_PROCESS_COST_H

#include "base/util.h"

struct process_cost {
	u64 started; /* on the boot clock */
	u64 cpu_time; /* with that of the descendants that have ended */
	u64 memory; /* bytes. Shared pages count in proportion where we may see that, else in full */
};

/* False if the process is gone or hidden. */
bool process_cost_read(s32 pid, struct process_cost *cost);

#endif
