/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One helper process, which does one job at a time. For pool.c. */
#ifndef NSDUMP_RECORD_HELPER_H
#define NSDUMP_RECORD_HELPER_H

#include <sys/types.h>

#include "record/job.h"

struct helper {
	pid_t pid; /* 0 if there is none */
	int socket; /* readable when the job is done, or the helper dead */
	struct job *job; /* NULL while it is idle */
	u64 began;
	bool has_parsed;
	u64 activity; /* a hash that changes while it works */
	unsigned int idle_checks;
};

/* These three give false when the helper cannot be used. The caller must have only one thread. */
bool helper_start(struct helper *helper);
bool helper_send(struct helper *helper, const struct job *job);
bool helper_receive(struct helper *helper, struct job_result *result);

/* Counts in idle_checks how many times in a row it and its parser have done nothing. */
void helper_check(struct helper *helper);

/* Waits only for an idle one: a file system can keep even a killed process from ending. */
void helper_end(struct helper *helper);

#endif
