// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/helpers/pool.h"

#include <errno.h>
#include <string.h>

#include "base/host_clock.h"

/* After this a job gives its place up, though not to another of its group. */
#define SLOW (500 * NSEC_PER_MSEC)
#define SCAN_PATIENCE (2 * NSEC_PER_SEC)
#define WORKING_IDLE_CHECKS 8
#define JOB_TIMEOUT (60 * NSEC_PER_SEC)
#define CPUS_PER_HELPER 32
#define NO_ANSWER "its file system does not answer"

static const unsigned int places[JOB_LANES] = {
	[JOB_SCAN] = 1, [JOB_QUICK] = 1, [JOB_URGENT] = 2, [JOB_SPARE] = 1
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
	result->blob = result->size ? blob_map(result->fd, result->size) : NULL;
	if (result->size && !result->blob) {
		job_miss_errno(result);
		result->size = 0;
	}
	close_fd(&result->fd);
	result->data = result->blob ? result->blob->data : NULL;
	pool->unfinished[job->lane]--;
	job->done(job, result);
	blob_put(result->blob);
}

static void fail(struct pool *pool, struct job *job, enum nsd_miss miss, const char *detail)
{
	struct job_result result = { .fd = -1, .stalled = !strcmp(detail, NO_ANSWER) };

	job_miss(&result, miss, detail);
	finish(pool, job, &result);
}

static void abandon(struct pool *pool, struct helper *helper, enum nsd_miss miss,
		    const char *detail)
{
	struct job *job = helper->job;

	helper_end(helper);
	if (job)
		fail(pool, job, miss, detail);
}

/* More CPUs start more programs. */
static unsigned int extra_places(enum job_lane lane)
{
	static long cpus;

	cpus = cpus ?: sysconf(_SC_NPROCESSORS_ONLN);
	return lane == JOB_URGENT ? (unsigned int)min(cpus / CPUS_PER_HELPER, 4L) : 0;
}

static bool lane_has_place(const struct pool *pool, enum job_lane lane, u64 now)
{
	unsigned int taken = 0;

	for (const struct helper *it = pool->helpers; it < pool->helpers + POOL_HELPERS; it++)
		taken += it->job && it->job->lane == lane &&
			 (now - it->began < SLOW || lane == JOB_SPARE);
	return taken < places[lane] + extra_places(lane);
}

static bool group_has_place(const struct pool *pool, const struct job *job)
{
	unsigned int taken = 0;

	for (const struct helper *it = pool->helpers; it < pool->helpers + POOL_HELPERS; it++)
		taken += it->job && it->job->lane == job->lane && it->job->group == job->group;
	return taken < places[job->lane] + extra_places(job->lane);
}

/* Best is an idle helper that has done such work, and so has a parser only if one is needed. */
static int merit(const struct helper *helper, enum job_lane lane)
{
	return !helper->child.pid ? 0 : 1 + (helper->has_parsed == (lane > JOB_QUICK));
}

static struct helper *find_helper(struct pool *pool, enum job_lane lane)
{
	struct helper *found = NULL;

	for (struct helper *it = pool->helpers; it < pool->helpers + POOL_HELPERS; it++)
		if (helper_is_idle(it) && (!found || merit(it, lane) > merit(found, lane)))
			found = it;
	return found;
}

static bool start_next(struct pool *pool, enum job_lane lane, u64 now)
{
	struct job *job = TAILQ_FIRST(&pool->queues[lane]);
	struct helper *helper;
	struct error *err;

	if (!job || !lane_has_place(pool, lane, now))
		return false;
	while (job && !group_has_place(pool, job))
		job = TAILQ_NEXT(job, link);
	helper = find_helper(pool, lane);
	if (!job || !helper)
		return false;
	dequeue(pool, job);
	err = helper->child.pid ? NULL : helper_start(helper);
	if (err) {
		fail(pool, job, NSD_MISS_FAILED, err->message);
		error_free(err);
		return true;
	}
	helper->job = job;
	helper->began = now;
	helper->idle_checks = 0;
	helper->has_parsed |= lane > JOB_QUICK;
	if (!helper_send(helper, job, pool->hold))
		abandon(pool, helper, NSD_MISS_FAILED, "its helper process died");
	return true;
}

static void fail_group(struct pool *pool, enum job_lane lane, u64 group)
{
	struct job_queue doomed = TAILQ_HEAD_INITIALIZER(doomed);
	struct job *job, *next;

	/* Taken out first, since a job's `done` can change the queue. */
	for (job = TAILQ_FIRST(&pool->queues[lane]); job; job = next) {
		next = TAILQ_NEXT(job, link);
		if (job->group == group && !job->patient) {
			dequeue(pool, job);
			TAILQ_INSERT_TAIL(&doomed, job, link);
		}
	}
	while ((job = TAILQ_FIRST(&doomed))) {
		TAILQ_REMOVE(&doomed, job, link);
		fail(pool, job, NSD_MISS_TIMEOUT, NO_ANSWER);
	}
}

void pool_end_stalled(struct pool *pool, unsigned int patience)
{
	u64 now = host_now();

	for (struct helper *it = pool->helpers; it < pool->helpers + POOL_HELPERS; it++) {
		if (it->closing && now - it->began > SLOW)
			helper_end(it);
		if (!it->job || it->job->patient || now - it->began < SLOW)
			continue;
		helper_check(it);
		if (it->idle_checks >= patience) {
			fail_group(pool, it->job->lane, it->job->group);
			abandon(pool, it, NSD_MISS_TIMEOUT, NO_ANSWER);
		} else if (now - it->began > JOB_TIMEOUT) {
			abandon(pool, it, NSD_MISS_TIMEOUT, "");
		}
	}
}

void pool_renew_holds(struct pool *pool)
{
	const struct job *job;

	for (const struct helper *it = pool->helpers; it < pool->helpers + POOL_HELPERS; it++)
		hold_renew(pool->hold, it->job ? it->job->args.origin.hold : 0);
	for (int lane = 0; pool->hold && lane < JOB_LANES; lane++)
		TAILQ_FOREACH(job, &pool->queues[lane], link)
	hold_renew(pool->hold, job->args.origin.hold);
}

bool pool_is_working(const struct pool *pool)
{
	for (const struct helper *it = pool->helpers; it < pool->helpers + POOL_HELPERS; it++)
		if (it->job && it->job->lane == JOB_URGENT && it->idle_checks < WORKING_IDLE_CHECKS)
			return true;
	return false;
}

bool pool_is_scanning(const struct pool *pool)
{
	if (!pool->unfinished[JOB_SCAN])
		return false;
	for (const struct helper *it = pool->helpers; it < pool->helpers + POOL_HELPERS; it++)
		if (it->job && it->job->lane == JOB_SCAN && host_now() - it->began < SCAN_PATIENCE)
			return true;
	return !TAILQ_EMPTY(&pool->queues[JOB_SCAN]);
}

void pool_prepare(struct pool *pool, struct pollfd fds[POOL_HELPERS])
{
	u64 now = host_now();

	for (int lane = 0; lane < JOB_LANES; lane++)
		while (start_next(pool, lane, now))
			;
	for (int i = 0; i < POOL_HELPERS; i++)
		fds[i] = (struct pollfd){
			.fd = helper_is_idle(&pool->helpers[i]) ? -1 :
								  pool->helpers[i].child.socket,
			.events = POLLIN,
		};
}

void pool_collect(struct pool *pool, const struct pollfd fds[POOL_HELPERS])
{
	for (int i = 0; i < POOL_HELPERS; i++) {
		struct helper *helper = &pool->helpers[i];
		struct job *job = helper->job;
		struct job_result result;

		if (!fds[i].revents)
			continue;
		if (!helper_receive(helper, &result)) {
			abandon(pool, helper, NSD_MISS_FAILED,
				errno == EMFILE ? strerror(errno) : "its helper process died");
			continue;
		}
		helper->job = NULL;
		helper->began = host_now();
		if (job)
			finish(pool, job, &result);
	}
}

void pool_close(struct pool *pool)
{
	pool->closed = true;
	for (struct helper *it = pool->helpers; it < pool->helpers + POOL_HELPERS; it++)
		helper_retire(it);
	for (struct helper *it = pool->helpers; it < pool->helpers + POOL_HELPERS; it++)
		if (it->child.pid)
			abandon(pool, it, NSD_MISS_UNFINISHED, "");
	for (int lane = 0; lane < JOB_LANES;) {
		struct job *job = TAILQ_FIRST(&pool->queues[lane]);

		lane = job ? 0 : lane + 1;
		if (job) {
			dequeue(pool, job);
			fail(pool, job, NSD_MISS_UNFINISHED, "");
		}
	}
}
