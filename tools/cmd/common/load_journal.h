/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The part of a journal that a command's window selects. */
#ifndef NSDUMP_CMD_COMMON_LOAD_JOURNAL_H
#define NSDUMP_CMD_COMMON_LOAD_JOURNAL_H

#include "cmd/common/load.h"

/*
 * Resolves the window against all of the journal in `options->input`, refuses one in which nothing
 * was recorded, and opens the segments that it needs. Deinit @journal on failure too.
 */
struct error *load_journal_open(const struct load_options *options, struct loaded_journal *journal,
				struct source **ret);
/* Once its stream is read: gives @model the times of the whole journal, which typed times go by. */
struct error *load_journal_finish(const struct loaded_journal *journal, struct model *model);

/* Says on stderr when in @window nothing was recorded. */
void load_report_gaps(const struct model *model, struct window window);

#endif
