/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A payload is some of a profile's stacks, on their way to being one message of pprof or OTLP. Stacks
 * that would read the same there are one row.
 */
#ifndef NSDUMP_EXPORT_PAYLOAD_H
#define NSDUMP_EXPORT_PAYLOAD_H

#include "export/dictionary.h"
#include "export/value_type.h"

/* Pyroscope's defaults. It takes 4 MiB, but its rate limiter never lets more than 2 pass at once. */
#define STORE_MOST_ROWS 16000
#define STORE_MOST_FRAMES 1000
#define STORE_FULL_BYTES ((size_t)3 << 19)
/* It takes profiles with the same labels and millisecond for copies, and silently keeps one. */
#define STORE_TIME_STEP NSEC_PER_MSEC

/* What tells rows apart, besides the kind of wait. */
enum payload_detail {
	DETAIL_RESOURCE, /* lines, the resource, and the process's name as the outermost frame */
	DETAIL_THREAD, /* lines, and the task */
	DETAIL_ADDRESS, /* addresses, and the task. It is not for a store, so stacks are never cut */
};

struct payload_row {
	const struct profile_stack *stack; /* the first of those that it stands for */
	struct slice locations; /* their ids as varints, leaf first */
	u32 resource; /* in payload->resources */
	u64 samples, weight;
};

struct payload {
	const struct profile *profile;
	enum payload_detail detail;
	struct value_type type;
	struct dictionary dictionary;
	VEC(struct payload_row) rows;
	VEC(const struct task_state *) resources; /* a task of each */
	u64 samples, weight;
	u64 unnamed_samples; /* the function that they count for has no name */

	/* The caller may set these. At first they are those of the whole profile. */
	u64 wall_time; /* of its start; 0 if not known */
	u64 duration;
	const struct string_list *extra_labels; /* see resource_visit_labels() */

	/* Private. */
	struct intern row_keys, resource_keys, tasks;
	struct buf key;
	size_t bytes;
};

/* @profile must outlive it. */
void payload_init(struct payload *payload, const struct profile *profile,
		  enum payload_detail detail);
/* Harmless on all zeros. */
void payload_deinit(struct payload *payload);

/* A store gets no samples of idle CPUs, which it would count as time that was used. */
static inline bool payload_takes(enum payload_detail detail, const struct profile_stack *stack)
{
	return detail == DETAIL_ADDRESS || !stack->idle;
}

/* So many of the samples of @stack. Running out of memory shows when the payload is encoded. */
void payload_add(struct payload *payload, const struct profile_stack *stack, u64 samples,
		 u64 weight);
/* All of the profile's. */
void payload_add_all(struct payload *payload);

/* Whether one more stack could be more than a store takes. */
bool payload_is_full(const struct payload *payload);
/*
 * Makes a payload of DETAIL_RESOURCE fit a store: the lightest rows of each resource become one,
 * with the frame [other]. Gives how many samples that was done to.
 */
u64 payload_fold_to_fit(struct payload *payload);

/* The mean value of a sample; 0 without any. */
u64 payload_period(const struct payload *payload);

/* Each appends the payload as one message. No stack can be added afterwards. */
void pprof_add_profile(struct buf *out, struct payload *payload);
/* Gives the number of profiles in it. */
u64 otlp_add_request(struct buf *out, struct payload *payload);

#endif
