/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The stage that turns each sample's registers and stack into addresses and runtime frames. No byte
 * of a stack passes it. A sample whose unwind table or runtime is not ready waits, and the records
 * after it wait behind it.
 */
#ifndef NSDUMP_RECORD_UNWINDER_H
#define NSDUMP_RECORD_UNWINDER_H

#include "record/frame_teller.h"
#include "record/processes/process_tracker.h"
#include "stacks/unwind.h"

#define UNWINDER_FRAMES 4096

struct unwinder_stage {
	struct source source;
	struct frame_teller teller; /* the stage that must follow this one */
	bool hurried; /* no sample waits any more */
	u64 degraded; /* samples that could not wait, and kept their frame-pointer chain */

	/* Private. */
	struct process_tracker *tracker;
	const struct unwind_arch *arch;
	u64 regs_mask;
	STAILQ_HEAD(, waiting_record) queue;
	size_t queued_bytes, queued_max;
	struct buf out;
	struct step_cache cache;
	struct unwind_frame frames[UNWINDER_FRAMES];
	struct runtime_chain chain;
};

/* Before a sweep: a waiting sample's process may be gone. */
void unwinder_keep_files(struct unwinder_stage *stage);

/* @stage starts as all zeros, on which the second is harmless too. */
void unwinder_init(struct unwinder_stage *stage, struct process_tracker *tracker);
void unwinder_deinit(struct unwinder_stage *stage);

#endif
