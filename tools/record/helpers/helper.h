/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One helper process, which does one job at a time. For pool.c. */
#ifndef NSDUMP_RECORD_HELPERS_HELPER_H
#define NSDUMP_RECORD_HELPERS_HELPER_H

#include "base/child.h"
#include "live/hold.h"
#include "record/helpers/job.h"

struct helper {
	struct child child; /* its socket is readable when the job is done, or the helper dead */
	struct job *job; /* or NULL */
	bool closing; /* it has answered, and will send a byte when it is idle again */
	u64 began;
	bool has_parsed;
	u64 activity; /* a hash that changes while it works */
	unsigned int idle_checks;
};

static inline bool helper_is_idle(const struct helper *helper)
{
	return !helper->job && !helper->closing;
}

struct error *helper_start(struct helper *helper);
/* These two give false, with errno, when the helper cannot be used. @hold may be NULL. */
bool helper_send(struct helper *helper, const struct job *job, struct hold *hold);
bool helper_receive(struct helper *helper, struct job_result *result);

/* Counts in idle_checks how many times in a row it and its parser have done nothing. */
void helper_check(struct helper *helper);

/* Lets an idle one end its parser and itself, ahead of helper_end(). */
void helper_retire(struct helper *helper);
/* Waits only for an idle one: a file system can keep even a killed process from ending. */
void helper_end(struct helper *helper);

#endif
