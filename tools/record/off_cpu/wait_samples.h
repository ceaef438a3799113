/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a report of the BPF program to samples: one for each kind of wait in it. */
#ifndef NSDUMP_RECORD_OFF_CPU_WAIT_SAMPLES_H
#define NSDUMP_RECORD_OFF_CPU_WAIT_SAMPLES_H

#include "capture/record.h"
#include "record/off_cpu/off_cpu.h"
#include "record/off_cpu/wait.bpf.h"

/* Appends them to @out, stamped @time. */
void wait_put_samples(const struct wait_report *report, const struct off_cpu_options *options,
		      u64 time, struct buf *out);

/* The rest is for wait_samples.c. */

#define NO_SYSTEM_CALL (-1) /* an interrupt or a fault has brought the task into the kernel */
#define FOREIGN_SYSTEM_CALL (-2) /* of a 32-bit task, whose numbers are others */

struct system_call {
	long number;
	u64 args[4];
	u64 sp;
};

/* Why a task was asleep. @call is NULL if it has no user space. */
enum nsd_wait wait_classify(const struct wait_report *report, const struct system_call *call);

#endif
