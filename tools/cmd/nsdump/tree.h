/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the two renderings of nsdump tree share. */
#ifndef NSDUMP_CMD_NSDUMP_TREE_H
#define NSDUMP_CMD_NSDUMP_TREE_H

#include "base/output.h"
#include "cmd/common/load.h"
#include "model/census.h"
#include "model/forest.h"

struct tree {
	const struct loaded *loaded;
	struct forest forest;
	struct census_entry *census;
	struct thread_list thread_list;
	struct output out;
	bool threads;
	bool arguments;
	/* With the forest's, these add up to all samples. */
	u64 idle_samples;
	u64 unmatched_samples;
	u64 other_samples; /* of processes that the view leaves out */
	u64 other_period;
};

struct error *tree_print_text(struct tree *tree);
struct error *tree_print_json(struct tree *tree);

#endif
