/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts of nsdump info share. */
#ifndef NSDUMP_CMD_NSDUMP_INFO_H
#define NSDUMP_CMD_NSDUMP_INFO_H

#include "cmd/common/cell.h"
#include "cmd/common/journal_summary.h"

struct info_sheet {
	struct json out; /* as text, only its buffer is used */
	bool json;
};

/* A member of the open object, or a line to which more text can be added. */
void info_add(struct info_sheet *sheet, const char *name, struct cell cell);
/* ISO 8601, or none. */
void info_add_date(struct info_sheet *sheet, const char *name, const struct model *model, u64 time);

/* About the whole journal. In JSON it is the member "journal". */
void info_add_journal(struct info_sheet *sheet, const struct journal_summary *summary);

#endif
