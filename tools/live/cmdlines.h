/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The command lines of the running system, for those who do not record. */
#ifndef NSDUMP_LIVE_CMDLINES_H
#define NSDUMP_LIVE_CMDLINES_H

#include "capture/source.h"
#include "live/session.h"
#include "model/model.h"

/*
 * Adds an NSD_CMDLINE after each exec of @tasks, which already follows @from. That copies
 * them, so no process is too brief. A note tells if it may not. Takes @tasks over, also on failure.
 */
struct error *cmdlines_wrap(const struct live_source *from, struct source *tasks,
			    struct source **ret);

/* Asks /proc. Like ps, it waits if a process's memory is on a file system that does not answer. */
struct cmdline_reader {
	int proc; /* -1 if /proc does not show level 0's ids */
	struct buf text, record;
};

void cmdline_reader_init(struct cmdline_reader *reader, const struct model *model);
void cmdline_reader_deinit(struct cmdline_reader *reader);

/* Gives @task's process its command line, if it has none and still runs the same program. */
struct error *cmdline_reader_fill(struct cmdline_reader *reader, struct model *model,
				  const struct task *task);

#endif
