/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds up the readings of containers' cgroups over a window, as a whole and in slices. */
#ifndef NSDUMP_PROFILE_CGROUP_USAGE_H
#define NSDUMP_PROFILE_CGROUP_USAGE_H

#include "capture/cgroup_stat.h"
#include "model/scope.h"

/* As a `step`: a slice for each reading, or for several where there would be very many. */
#define STEP_OF_READINGS UINT64_MAX

struct cgroup_sum {
	/* From its first moment to its last. The limit is the one that throttled most, else the last. */
	struct nsd_cgroup_stat stat;
	u64 watched; /* how much of that time it was running, and being read */
	u64 most_throttled; /* in one reading */
	u32 runs;
	u32 missed_ends;
};

/* One container, with all the runs of its name. */
struct cgroup_series {
	const struct container *container; /* the last run */
	bool several_ids, several_images;
	struct cgroup_sum total;
	VEC(struct cgroup_sum) slices; /* in order, and only those in which it was watched */

	/* Private. */
	struct nsd_cgroup_stat last;
	u64 least_slice;
	bool is_watched, run_is_counted;
};

/* Starts as all zeros but for `step`. */
struct cgroup_usage {
	u64 step; /* the length of a slice; 0 for none */

	u64 origin; /* where the first slice of that length begins */
	u64 period; /* the longest between readings; 0 if the input has no statistics */
	/* These two are set by cgroup_usage_finish(). */
	VEC(struct cgroup_series) series; /* of the selected containers, the busiest first */
	VEC(const struct container *) unread; /* the selected ones that have no series */

	/* Private. */
	struct window window;
	struct table by_key; /* 1 + the index in `series` */
	u64 last_round;
	size_t nr_slices;
};

/* Takes any record, after @model has. @window is as typed. */
struct error *cgroup_usage_feed(struct cgroup_usage *usage, const struct model *model,
				struct window window, const struct nsd_header *rec);
struct error *cgroup_usage_finish(struct cgroup_usage *usage, const struct model *model,
				  const struct scope *scope);
void cgroup_usage_deinit(struct cgroup_usage *usage);

/* How many steps lie between the origin and @time. */
u64 cgroup_usage_slice_at(const struct cgroup_usage *usage, u64 time);

/* A counter of microseconds, over the time that was watched. 0 if there is none. */
double cgroup_sum_share(const struct cgroup_sum *sum, enum cgroup_counter counter);
/* In cores; 0 for no limit. */
double cgroup_sum_limit(const struct cgroup_sum *sum);

#endif
