/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a profile's files share: samples are summed by their stack keys, and named at the end. */
#ifndef NSDUMP_PROFILE_SUM_H
#define NSDUMP_PROFILE_SUM_H

#include "profile/profile.h"
#include "profile/symbolizer.h"

/* Of the samples with one stack key. */
struct stack_total {
	u64 samples, weight;
	u64 first_time, last_time;
};

/* Where a location's frames are in profile->frames. */
struct frame_span {
	u32 first;
	u16 count;
	bool has_interrupted; /* the frame after its own is for when it was interrupted */
};

/* A mapping as a process got it. */
struct process_mapping {
	u64 time;
	const struct task *process;
	s32 pid;
	struct tracked_mapping *mapping;
};

struct stack_sum {
	struct symbolizer *symbolizer;
	bool timeline;
	bool has_one_event;
	struct intern keys; /* struct stack_key */
	VEC(struct stack_total) totals; /* of each key */
	struct table recent; /* see struct fingerprint */
	u64 last_weight;
	FILE *spool; /* samples that cannot be unwound until their files have come */
	VEC(struct address_space *) spooled_spaces;
	VEC(struct process_mapping) process_mappings;

	struct stack_end *ends; /* of each key; without a depth if it is out of scope */
	struct table chained; /* the events that have call chains */
	u32 truncation; /* the location of the mark */
	u32 wait_marks[WAIT_KINDS]; /* likewise */
	struct frame_span *spans; /* of each location */
	struct table user_mappings; /* a tracked mapping's address -> its index, plus 1 */
	struct table kernel_mappings; /* a file's index -> its mapping's, plus 1 */
	struct intern file_keys, function_keys, named_keys;
};

/* samples.c */
struct error *sum_add_sample(struct profile *profile, const struct model *model,
			     const struct nsd_sample *sample, const struct task_state *state);
/* Adds the samples that had to wait. */
struct error *sum_drain_spool(struct profile *profile);

/* frames.c */
/* The index of @mapping, which is listed as @found if it is new; PROFILE_NONE without memory. */
u32 sum_list_mapping(struct profile *profile, const struct tracked_mapping *mapping,
		     const struct found_file *found);
/* The visitor of a struct naming_pass, with the profile as its context. */
struct error *sum_add_frame(void *context, const struct named_frame *named);

/* timeline.c */
struct error *sum_note_mappings(struct stack_sum *sum, const struct model *model,
				const struct nsd_header *rec);
/* @stack_of_key has PROFILE_NONE for those out of scope. */
struct error *sum_finish_timeline(struct profile *profile, const u32 *stack_of_key);

#endif
