/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The columns of nsdump stat, which the JSON of a report has too. */
#ifndef NSDUMP_CMD_NSDUMP_STAT_H
#define NSDUMP_CMD_NSDUMP_STAT_H

#include "cmd/common/columns.h"
#include "profile/cgroup_usage.h"

struct stat_row {
	const struct model *model;
	const struct cgroup_series *series;
	const struct cgroup_sum *sum; /* its total, or a slice */
	struct buf text; /* scratch: the caller's to release */
	bool in_json, is_number; /* private */
};

/* Their rows are struct stat_row. With @timed, a table starts with the time. */
struct columns stat_columns(bool timed);
/* Every column, as the members of an object. */
void stat_row_add_json(struct json *json, struct stat_row *row);

#endif
