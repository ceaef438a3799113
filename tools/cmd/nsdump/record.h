/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Between record.c, which reads the command line, and record_run.c. */
#ifndef NSDUMP_CMD_NSDUMP_RECORD_H
#define NSDUMP_CMD_NSDUMP_RECORD_H

#include "cmd/common/cli.h"
#include "record/journal/folder.h"
#include "record/options.h"

struct record_request {
	struct record_options options;
	u64 max_size; /* 0 for no limit */
	const char *output;
	struct journal_settings journal; /* its path is NULL for one capture */
	u64 duration; /* nanoseconds; 0 for no limit */
	char **command; /* or NULL */
	bool only_command;
	bool pass_status; /* exit as the command did */
	const char *ready_file; /* or NULL */
	int ready_fd; /* or -1 */
};

enum status record_run(struct record_request *request);

#endif
