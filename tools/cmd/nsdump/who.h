/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts of nsdump who share. */
#ifndef NSDUMP_CMD_NSDUMP_WHO_H
#define NSDUMP_CMD_NSDUMP_WHO_H

#include "base/output.h"
#include "cmd/common/load.h"
#include "cmd/common/task_facts.h"
#include "live/cmdlines.h"

struct inquiry {
	struct loaded loaded;
	struct scope_list from; /* without --from, every namespace */
	bool live, at_moment, as_json;
	struct cmdline_reader cmdlines;
	VEC(const struct task *) found;
	struct output out;
	struct json json;
	size_t shown;
};

/* Appends the task as it was at @time. */
void who_print_text(struct inquiry *job, const struct task *task, u64 time,
		    const struct ending *ending);

#endif
