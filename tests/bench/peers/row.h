/* SPDX-License-Identifier: GPL-2.0-only */
/* What the peers written here give: only ids and names, which is less than our records hold. */
#ifndef NSDUMP_BENCH_ROW_H
#define NSDUMP_BENCH_ROW_H

#define ROW_LEVELS 33

struct row_level {
	int vtid, vpid, vppid;
	unsigned int ns_inum;
};

/* Written up to its last level. */
struct row {
	char name[16];
	unsigned int nr_levels;
	struct row_level levels[ROW_LEVELS];
};

#define ROW_SIZE(nr_levels) \
	(__builtin_offsetof(struct row, levels) + (nr_levels) * sizeof(struct row_level))

#endif
