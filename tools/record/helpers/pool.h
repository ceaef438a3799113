/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs jobs in helper processes, so that one that stalls holds up neither the caller nor the rest. */
#ifndef NSDUMP_RECORD_HELPERS_POOL_H
#define NSDUMP_RECORD_HELPERS_POOL_H

#include <poll.h>

#include "live/hold.h"
#include "record/helpers/helper.h"

#define POOL_HELPERS 16
#define POOL_QUICK_MAX 32768

struct pool {
	TAILQ_HEAD(job_queue, job) queues[JOB_LANES];
	struct helper helpers[POOL_HELPERS];
	size_t unfinished[JOB_LANES];
	struct hold *hold; /* where the jobs' holds are, or NULL */
	bool closed;
};

void pool_init(struct pool *pool);
/* Ends every job, those that their `done` submits too, as NSD_MISS_UNFINISHED. */
void pool_close(struct pool *pool);

/* The job's `done` is never called from inside these two. */
void pool_submit(struct pool *pool, struct job *job);
/* Moves a submitted job to JOB_URGENT. */
void pool_hurry(struct pool *pool, struct job *job);

/* Whether so many quick jobs are waiting that further ones should be done without. */
static inline bool pool_is_swamped(const struct pool *pool)
{
	return pool->unfinished[JOB_QUICK] > POOL_QUICK_MAX;
}

/*
 * Ends the jobs that are past their time, or have done nothing at @patience calls in a row, and
 * with those the rest of their groups.
 */
void pool_end_stalled(struct pool *pool, unsigned int patience);

/* To be called every second, or the module takes the recorder for stuck and ends them. */
void pool_renew_holds(struct pool *pool);
/* Whether some JOB_URGENT is under way, and has not been idle for long. */
bool pool_is_working(const struct pool *pool);
/* Whether a JOB_SCAN is still worth waiting for. */
bool pool_is_scanning(const struct pool *pool);

/* Starts the jobs that may start, and says what to poll. */
void pool_prepare(struct pool *pool, struct pollfd fds[POOL_HELPERS]);
/* Takes the results after the poll. */
void pool_collect(struct pool *pool, const struct pollfd fds[POOL_HELPERS]);

#endif
