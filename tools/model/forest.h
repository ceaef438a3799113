/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The processes of a view, arranged under their parents across all namespaces. */
#ifndef NSDUMP_MODEL_FOREST_H
#define NSDUMP_MODEL_FOREST_H

#include "model/scope.h"

/* Nodes are named by their index. Node 0 stands above the roots, so 0 also means "none". */
struct forest_node {
	const struct task *leader;
	u64 samples, period; /* of all its threads; the recorder's include its own processes */
	u32 parent;
	u32 first_child;
	u32 next; /* siblings are grouped by namespace, the parent's own first, and then by pid */
};

struct forest {
	VEC(struct forest_node) nodes;
	u64 samples, period; /* of all the nodes */
	const struct model *model;
	const struct scope *scope;
	u64 time;
};

/*
 * A process whose parent is not in the view is a root, and so is one process of any cycle of
 * parents. @forest starts as all zeros, and needs forest_deinit() on failure too.
 */
struct error *forest_build(struct forest *forest, const struct model *model,
			   const struct scope *scope, u64 time, bool with_kernel);
void forest_deinit(struct forest *forest);

/*
 * Depth-first without recursion, starting from node 0: the node after @node, or 0 after the last.
 * *@depth changes with it, and is 1 for a root.
 */
u32 forest_step(const struct forest *forest, u32 node, size_t *depth);

struct thread_list {
	const struct task **at;
	size_t len;
	size_t cap;
};

/* The threads other than the leader that the view shows, by tid. False without memory. */
bool forest_list_threads(const struct forest *forest, const struct task *leader,
			 struct thread_list *threads);

#endif
