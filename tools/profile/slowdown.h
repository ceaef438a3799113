/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which containers were held back enough for a report to say so, and the words for that. */
#ifndef NSDUMP_PROFILE_SLOWDOWN_H
#define NSDUMP_PROFILE_SLOWDOWN_H

#include "profile/cgroup_usage.h"

/* So many get a line of their own. */
#define SLOWDOWNS_SHOWN 3

struct slowdown {
	const struct cgroup_series *series;
	u64 lost_usec; /* by its worst cause */
};

struct slowdowns {
	struct slowdown *at; /* the worst first */
	size_t len, cap;
};

/* @list starts as all zeros. False without memory. */
bool slowdowns_find(const struct cgroup_usage *usage, struct slowdowns *list);
void slowdowns_deinit(struct slowdowns *list);

/* One printable sentence, which starts with the container's label. */
void slowdown_add_text(struct buf *buf, const struct cgroup_series *series);
/* Line number @i of the list's summary, without a newline. False past the last. */
bool slowdowns_add_line(struct buf *buf, const struct slowdowns *list, size_t i);

#endif
