// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/pool.h"

#include "collect/live.h"

/* After this a job gives its place up, though not to another of its group. */
#define SLOW (500 * NSEC_PER_MSEC)

static const struct {
	unsigned int places;
	u64 timeout;
} lanes[JOB_LANES] = {
	[JOB_QUICK] = { 1, 20 * NSEC_PER_SEC },
	[JOB_URGENT] = { 2, 60 * NSEC_PER_SEC },
	[JOB_SPARE] = { 1, 60 * NSEC_PER_SEC },
};

void pool_init(struct pool *pool)
{
	*pool = (struct pool){ 0 };
	for (int lane = 0; lane < JOB_LANES; lane++)
		TAILQ_INIT(&pool->queues[lane]);
}

void pool_submit(struct pool *pool, struct job *job)
{
	TAILQ_INSERT_TAIL(&pool->queues[job->lane], job, link);
	job->waiting = true;
	pool->unfinished[job->lane]++;
}

static void dequeue(struct pool *pool, struct job *job)
{
	TAILQ_REMOVE(&pool->queues[job->lane], job, link);
	job->waiting = false;
}

void pool_hurry(struct pool *pool, struct job *job)
{
	bool waiting = job->waiting;

	if (job->lane == JOB_URGENT)
		return;
	if (waiting)
		dequeue(pool, job);
	pool->unfinished[job->lane]--;
	job->lane = JOB_URGENT;
	if (waiting)
		pool_submit(pool, job);
	else
		pool->unfinished[job->lane]++;
}

static void finish(struct pool *pool, struct job *job, struct job_result *result)
{
	pool->unfinished[job->lane]--;
	job->done(job, result);
	close_fd(&result->fd);
}

static void fail(struct pool *pool, struct job *job, enum nsd_miss miss, const char *detail)
{
	struct job_result result = { .fd = -1 };

	job_miss(&result, miss, detail);
	finish(pool, job, &result);
}

static void abandon(struct pool *pool, struct helper *helper, enum nsd_miss miss,
		    const char *detail)
{
	struct job *job = helper->job;

	helper_end(helper);
	fail(pool, job, miss, detail);
}

static bool lane_has_place(const struct pool *pool, enum job_lane lane, u64 now)
{
	unsigned int taken = 0;

	for (const struct helper *it = pool->helpers; it < pool->helpers + POOL_HELPERS; it++)
		taken += it->job && it->job->lane == lane &&
			 (now - it->began < SLOW || lane == JOB_SPARE);
	return taken < lanes[lane].places;
}

static bool group_has_place(const struct pool *pool, const struct job *job)
{
	unsigned int taken = 0;

	for (const struct helper *it = pool->helpers; it < pool->helpers + POOL_HELPERS; it++)
		taken += it->job && it->job->lane == job->lane && it->job->group == job->group;
	return taken < lanes[job->lane].places;
}

/* An idle helper, else an empty slot, else NULL. */
static struct helper *find_helper(struct pool *pool)
{
	struct helper *found = NULL;

	for (struct helper *it = pool->helpers; it < pool->helpers + POOL_HELPERS; it++)
		if (!it->job && (!found || (it->pid && !found->pid)))
			found = it;
	return found;
}

static bool start_next(struct pool *pool, enum job_lane lane, u64 now)
{
	struct job *job = TAILQ_FIRST(&pool->queues[lane]);
	struct helper *helper;

	if (!job || !lane_has_place(pool, lane, now))
		return false;
	while (job && !group_has_place(pool, job))
		job = TAILQ_NEXT(job, link);
	helper = find_helper(pool);
	if (!job || !helper)
		return false;
	dequeue(pool, job);
	if (!helper->pid && !helper_start(helper)) {
		fail(pool, job, NSD_MISS_FAILED, "no helper process could be started");
		return true;
	}
	helper->job = job;
	helper->began = now;
	if (!helper_send(helper, job))
		abandon(pool, helper, NSD_MISS_FAILED, "its helper process died");
	return true;
}

void pool_prepare(struct pool *pool, struct pollfd fds[POOL_HELPERS])
{
	u64 now = live_now();

	for (struct helper *it = pool->helpers; it < pool->helpers + POOL_HELPERS; it++)
		if (it->job && now - it->began > lanes[it->job->lane].timeout)
			abandon(pool, it, NSD_MISS_TIMEOUT, "");
	for (int lane = 0; lane < JOB_LANES; lane++)
		while (start_next(pool, lane, now))
			;
	for (int i = 0; i < POOL_HELPERS; i++)
		fds[i] = (struct pollfd){ pool->helpers[i].job ? pool->helpers[i].socket : -1,
					  POLLIN };
}

void pool_collect(struct pool *pool, const struct pollfd fds[POOL_HELPERS])
{
	for (int i = 0; i < POOL_HELPERS; i++) {
		struct helper *helper = &pool->helpers[i];
		struct job *job = helper->job;
		struct job_result result;

		if (!job || !fds[i].revents)
			continue;
		if (!helper_receive(helper, &result)) {
			abandon(pool, helper, NSD_MISS_FAILED, "its helper process died");
			continue;
		}
		helper->job = NULL;
		finish(pool, job, &result);
	}
}

void pool_close(struct pool *pool)
{
	pool->closed = true;
	for (struct helper *it = pool->helpers; it < pool->helpers + POOL_HELPERS; it++) {
		if (it->job)
			abandon(pool, it, NSD_MISS_UNFINISHED, "");
		else if (it->pid)
			helper_end(it);
	}
	for (int lane = 0; lane < JOB_LANES;) {
		struct job *job = TAILQ_FIRST(&pool->queues[lane]);

		lane = job ? 0 : lane + 1;
		if (job) {
			dequeue(pool, job);
			fail(pool, job, NSD_MISS_UNFINISHED, "");
		}
	}
}
