/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The two forms of nsdump report. */
#ifndef NSDUMP_CMD_NSDUMP_REPORT_H
#define NSDUMP_CMD_NSDUMP_REPORT_H

#include "base/error.h"
#include "profile/hot.h"

struct report {
	const struct profile *profile;
	const struct hot_row *rows;
	size_t nr_rows; /* to show */
	size_t hidden_rows;
	u32 order[HOT_KEYS]; /* the keys, as they were given */
	u32 nr_keys;
	u32 keys; /* HOT_* */
};

struct error *report_write_text(const struct report *report);
struct error *report_write_json(const struct report *report);

#endif
