/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts of nsdump check share. */
#ifndef NSDUMP_CMD_NSDUMP_CHECK_H
#define NSDUMP_CMD_NSDUMP_CHECK_H

#include "base/json.h"

enum check_verdict {
	VERDICT_OK,
	VERDICT_LIMITED, /* something is missing, but recording works */
	VERDICT_FAILED,
};

struct checkup {
	struct buf out;
	struct json json; /* its `buf` is NULL for text */
	enum check_verdict worst;
};

/* The text is "what was found; the cure", like an error's. An OK has no cure. */
void check_report(struct checkup *checkup, enum check_verdict verdict, const char *topic,
		  const char *fmt, ...) PRINTF(4, 5);

/* A small file's text without its last newline, in @text; "" if it cannot be read. */
const char *check_read(const char *path, struct buf *text);

/* Whether the module works and, if it is not loaded, what stands in the way. @file may be NULL. */
void check_module(struct checkup *checkup, const char *file);

void check_container(struct checkup *checkup);
void check_sampling(struct checkup *checkup);
void check_bpf(struct checkup *checkup);
void check_plugin(struct checkup *checkup);
void check_journal(struct checkup *checkup, const char *path);

#endif
