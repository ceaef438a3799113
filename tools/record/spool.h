/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Writing that never waits. What is appended to `queue`, a file in memory, is copied to the real
 * output by a child process, which goes on until it is done even if we end first.
 */
#ifndef NSDUMP_RECORD_SPOOL_H
#define NSDUMP_RECORD_SPOOL_H

#include "base/child.h"

/* The child's descriptors. */
#define SPOOL_QUEUE CHILD_GIVEN
#define SPOOL_OUTPUT (CHILD_GIVEN + 1)

/* What the child does with the queue, if it is not to copy it. */
struct spool_drain {
	/* Takes what there is from *@taken on. After the @last call, the child ends. */
	struct error *(*take)(void *data, u64 *taken, bool last);
	void *data;
	int period_ms; /* it is called at least so often; -1 for only when the queue has grown */
};

/* For take(): the first frees the queue's memory up to @offset, and the second reaches `tell`. */
void spool_advance(u64 *taken, u64 offset);
void spool_tell(const char *note);

struct spool {
	int queue;
	struct child writer; /* its socket is readable when spool_update() has news */
	const char *name;
	void (*tell)(const char *note); /* gets the notes of a drain */
	u64 announced; /* how much the writer was told of */
	u64 written;
	bool closed; /* the writer has written all, and closed the output */
};

/* @fd and @name stay the caller's. @drain may be NULL. Needs spool_deinit() on failure too. */
struct error *spool_init(struct spool *spool, int fd, const char *name,
			 const struct spool_drain *drain);
void spool_deinit(struct spool *spool);

/* Tells the writer that the queue has @size bytes by now. */
void spool_announce(struct spool *spool, u64 size);
/* Takes the writer's reports. */
struct error *spool_update(struct spool *spool);
/* Nothing more will be appended. */
void spool_finish(struct spool *spool);
/* After that, waits for the writer's last report, unless it is silent for @patience_ms. */
struct error *spool_wait(struct spool *spool, int patience_ms);

#endif
