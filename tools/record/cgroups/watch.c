// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A runtime removes a cgroup soon after its last process has ended, and the counters go with it. So
 * each watch has an alarm for that moment: inotify on cgroup.events, or a pidfd where that file does
 * not tell. A watch that has ended stays as long as its cgroup, which may be used again.
 */
#include "record/cgroups/watch_internal.h"

#include <string.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/pidfd.h>
#include <sys/resource.h>

#include "base/host_clock.h"
#include "base/open.h"

#define SPARE_DESCRIPTORS 64
/* A runtime works in the cgroup for a moment before the container's first task is seen. */
#define SETUP_USEC 100000
/* The stream can tell of a container again after its end, which must not count as another. */
#define LINGERING (5 * NSEC_PER_SEC)

static void put(struct cgroup_watches *watches, struct cgroup_watch *watch, u32 flags)
{
	struct nsd_cgroup_stat rec = watch->next;

	rec.flags |= flags;
	record_put(&watches->out, NSD_CGROUP_STAT, &rec, 0);
	memset(cgroup_counters(&watch->next), 0, CGROUP_COUNTERS * sizeof(u64));
	watch->told_quota = rec.quota_usec;
	watch->ended = flags & NSD_CGROUP_LAST ? host_now() : 0;
}

static bool take_reading(struct cgroup_watches *watches, struct cgroup_watch *watch)
{
	u64 now = host_now(), usage = watch->next.usage_usec;
	bool whole = cgroup_read(&watches->host, watch->places, &watch->totals, &watch->next);

	watch->next.since = watch->next.until;
	if (whole || watch->next.usage_usec != usage)
		watch->next.until = max(now, (u64)watch->next.since);
	return whole;
}

static void remove_entry(struct table *table, u64 key, const struct cgroup_watch *watch)
{
	if (table_get_ptr(table, key) == watch)
		table_remove(table, key);
}

void watch_drop(struct cgroup_watches *watches, struct cgroup_watch *watch)
{
	remove_entry(&watches->by_key, cgroup_stat_key(&watch->next), watch);
	remove_entry(&watches->by_inode, watch_inode_key(watch), watch);
	if (watch->wd >= 0) {
		inotify_rm_watch(watches->inotify, watch->wd);
		table_remove(&watches->by_wd, (u64)watch->wd);
	}
	close_fd(&watch->pidfd);
	watch->wd = -1;
	watch->gone = true;
}

void watch_put_missed(struct cgroup_watches *watches, struct cgroup_watch *watch)
{
	put(watches, watch, NSD_CGROUP_LAST | NSD_CGROUP_MISSED);
	close_fd(&watch->pidfd);
}

void watch_finish(struct cgroup_watches *watches, struct cgroup_watch *watch)
{
	if (watch->ended)
		return;
	if (take_reading(watches, watch))
		put(watches, watch, NSD_CGROUP_LAST);
	else
		watch_put_missed(watches, watch);
}

void watch_flush(struct cgroup_watches *watches, struct cgroup_watch *watch)
{
	if (take_reading(watches, watch))
		put(watches, watch, 0);
	else
		watch_put_missed(watches, watch);
}

static void await_process(struct cgroup_watches *watches, struct cgroup_watch *watch, s32 pid)
{
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = watch };

	watch->pidfd = pidfd_open(pid, 0);
	if (watch->pidfd > watches->most_fd ||
	    epoll_ctl(watches->fd, EPOLL_CTL_ADD, watch->pidfd, &event))
		close_fd(&watch->pidfd);
}

static void await_events(struct cgroup_watches *watches, struct cgroup_watch *watch, int dir)
{
	char path[64];

	snprintf(path, sizeof(path), "%s/cgroup.events", FD_LINK(dir));
	watch->wd = inotify_add_watch(watches->inotify, path, IN_MODIFY);
	if (watch->wd >= 0 && !table_put_ptr(&watches->by_wd, (u64)watch->wd, watch))
		watches->out.failed = true;
}

/* Whether the container runs. If so, its alarm is set as far as the limits allow. */
static bool set_alarm(struct cgroup_watches *watches, struct cgroup_watch *watch)
{
	AUTO_CLOSE int dir = cgroup_open(&watches->host, watch->places, watch->first);
	s32 pid;

	if (dir < 0)
		return false;
	if (watch->first == HIERARCHY_UNIFIED && !watch->init) {
		if (watch->wd < 0)
			await_events(watches, watch, dir);
		return cgroup_is_populated(dir);
	}
	pid = watch->init ?: cgroup_any_process(dir);
	if (pid && watch->pidfd < 0)
		await_process(watches, watch, pid);
	return watch->pidfd >= 0 || (watch->init ? getpgid(pid) >= 0 : pid);
}

static void clear_gain(struct cgroup_watch *watch)
{
	memset(cgroup_counters(&watch->next), 0, CGROUP_COUNTERS * sizeof(u64));
	watch->next.since = watch->next.until;
}

void watch_begin(struct cgroup_watches *watches, struct cgroup_watch *watch, u64 born)
{
	struct nsd_cgroup_stat *next = &watch->next;
	bool runs = set_alarm(watches, watch), counts = watch->totals.known;

	watch->totals.idle = false;
	next->until = max((u64)next->until, born);
	if (!take_reading(watches, watch))
		return watch_put_missed(watches, watch);
	counts &= next->usage_usec <=
		  (next->until - next->since) / NSEC_PER_USEC * watches->nr_cpus + SETUP_USEC;
	if (!counts)
		clear_gain(watch);
	put(watches, watch, runs ? 0 : NSD_CGROUP_LAST | (counts ? 0 : NSD_CGROUP_MISSED));
}

void watch_check_end(struct cgroup_watches *watches, struct cgroup_watch *watch)
{
	bool runs = !(watch->ended && watch->init) && set_alarm(watches, watch);

	if (!runs) {
		watch_finish(watches, watch);
	} else if (watch->ended) {
		/* How long it has run again is not known, so its gain goes to the next reading. */
		watch->next.since = watch->next.until = host_now();
		put(watches, watch, 0);
	}
}

static void take_notifications(struct cgroup_watches *watches)
{
	/* The event of a file has no name. */
	char bytes[64 * sizeof(struct inotify_event)] __attribute__((aligned(8)));
	ssize_t got = read(watches->inotify, bytes, sizeof(bytes));

	for (ssize_t at = 0; at < got; at += sizeof(struct inotify_event)) {
		const struct inotify_event *event = (const void *)(bytes + at);
		struct cgroup_watch *watch = table_get_ptr(&watches->by_wd, (u64)event->wd);

		if (watch)
			watch_check_end(watches, watch);
	}
}

void cgroup_watches_check_ends(struct cgroup_watches *watches)
{
	struct epoll_event events[64];
	int count = epoll_wait(watches->fd, events, ARRAY_SIZE(events), 0);

	for (int i = 0; i < count; i++) {
		struct cgroup_watch *watch = events[i].data.ptr;

		if (!watch) {
			take_notifications(watches);
			continue;
		}
		close_fd(&watch->pidfd);
		if (watch->init)
			watch_finish(watches, watch);
		else
			watch_check_end(watches, watch);
	}
}

static bool is_worth_telling(const struct cgroup_watches *watches, const struct cgroup_watch *watch)
{
	const u64 *gains = cgroup_counters(&watch->next);

	for (int i = 0; i < CGROUP_COUNTERS; i++)
		if (gains[i] >
		    (i <= COUNTER_PERIODS && i != COUNTER_THROTTLED ? watches->least_usec : 0))
			return true;
	return watch->next.quota_usec != watch->told_quota;
}

void cgroup_watch_read(struct cgroup_watches *watches, struct cgroup_watch *watch)
{
	if (!watch->gone && watch->wd < 0 && watch->pidfd < 0)
		watch_check_end(watches, watch);
	if (watch->gone)
		return;
	if (watch->ended) {
		AUTO_CLOSE int dir = cgroup_open(&watches->host, watch->places, watch->first);

		if (dir < 0 && host_now() - watch->ended > LINGERING)
			watch_drop(watches, watch);
	} else if (!take_reading(watches, watch)) {
		watch_put_missed(watches, watch);
	} else if (is_worth_telling(watches, watch)) {
		put(watches, watch, 0);
	}
}

void watch_free(struct cgroup_watch *watch)
{
	cgroup_places_deinit(watch->places);
	close_fd(&watch->pidfd);
	free(watch);
}

void cgroup_watches_sweep(struct cgroup_watches *watches)
{
	size_t kept = 0;

	vec_for_each(watch, &watches->all) {
		if ((*watch)->gone)
			watch_free(*watch);
		else
			watches->all.at[kept++] = *watch;
	}
	watches->all.len = kept;
}

bool cgroup_watches_init(struct cgroup_watches *watches)
{
	struct epoll_event event = { .events = EPOLLIN };
	struct rlimit files = { 0 };

	getrlimit(RLIMIT_NOFILE, &files);
	watches->most_fd = (int)min(files.rlim_cur, (rlim_t)INT_MAX) - SPARE_DESCRIPTORS;
	watches->nr_cpus = (u64)sysconf(_SC_NPROCESSORS_CONF);
	watches->fd = epoll_create1(EPOLL_CLOEXEC);
	/* Without it, each round looks for the ends. */
	watches->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	epoll_ctl(watches->fd, EPOLL_CTL_ADD, watches->inotify, &event);
	return watches->fd >= 0;
}

void cgroup_watches_deinit(struct cgroup_watches *watches)
{
	vec_for_each(watch, &watches->all)
		watch_free(*watch);
	vec_deinit(&watches->all);
	table_deinit(&watches->by_key);
	table_deinit(&watches->by_inode);
	table_deinit(&watches->by_wd);
	buf_deinit(&watches->out);
	close_fd(&watches->inotify);
	close_fd(&watches->fd);
}
