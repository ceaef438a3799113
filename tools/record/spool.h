/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Writing that never waits. What is appended to `queue`, a file in memory, is copied to the real
 * output by a child process, which goes on until it is done even if we end first.
 */
#ifndef NSDUMP_RECORD_SPOOL_H
#define NSDUMP_RECORD_SPOOL_H

#include "base/child.h"

struct spool {
	int queue;
	struct child writer; /* its socket is readable when spool_update() has news */
	const char *name;
	u64 announced; /* how much the writer was told of */
	u64 written;
	bool closed; /* the writer has written all, and closed the output */
};

/* @fd and @name stay the caller's. Needs spool_deinit() on failure too. */
struct error *spool_init(struct spool *spool, int fd, const char *name);
void spool_deinit(struct spool *spool);

/* Tells the writer that the queue has @size bytes by now. */
void spool_announce(struct spool *spool, u64 size);
/* Takes the writer's reports. */
struct error *spool_update(struct spool *spool);
/* Nothing more will be appended. */
void spool_finish(struct spool *spool);

#endif
