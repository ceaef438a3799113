/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A profile's call trees, a node at a time. No tree is kept, so memory follows the stacks. */
#ifndef NSDUMP_PROFILE_CALLS_H
#define NSDUMP_PROFILE_CALLS_H

#include "profile/hot.h"

struct call_node {
	/*
	 * The total is of the samples that pass through this node. Self is of those that are in its
	 * function; in a tree of callers, of those that are in the function at the root.
	 */
	struct hot_row row;
	u32 depth; /* 0 for a root */
	bool is_task; /* a root that stands for tasks: row.frame means nothing */
	bool last; /* of its siblings that are visited */
	bool has_children; /* that are visited */
};

struct call_query {
	/*
	 * HOT_*. Those of tasks tell trees apart, and those of frames the nodes in a tree.
	 * HOT_FUNCTION is implied.
	 */
	u32 keys;
	/*
	 * NULL gives trees of callees, each below a root for its tasks. Otherwise the roots are the
	 * functions of exactly this name, with their callers below. A recursive function is taken
	 * at its innermost call, so that a sample counts once.
	 */
	const char *callers_of;
	u32 most_depth; /* 1 gives the direct callers only; 0 is no limit */
	double least_share; /* nodes are left out below this part, from 0 to 1, of all roots */
	/* Optional: which stacks count, each as profile_shown_stack() gives it. */
	bool (*wants)(void *context, const struct profile_stack *stack);
	/* Gets a node before its children, the heaviest first. It is valid during the call. */
	struct error *(*visit)(void *context, const struct call_node *node);
	void *context;
};

/* @left_out, if not NULL, gets the number of branches that were below least_share. */
struct error *calls_walk(const struct profile *profile, const struct call_query *query,
			 u64 *left_out);

#endif
