// SPDX-License-Identifier: LGPL-2.1-or-later
/* Events for the running tasks of a user who may not watch whole CPUs. */
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "perf/events.h"
#include "base/proc_file.h"

/* False if the task is gone or another user's. */
static bool attach(struct perf_set *set, s32 tid)
{
	for (size_t i = 0; i < set->cpus.len; i++) {
		int fd;

		if (set->cpus.at[i].fd < 0)
			continue;
		fd = perf_open(&set->attr, tid, (int)i);
		if (fd < 0)
			return false;
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, set->cpus.at[i].fd) ||
		    !vec_push(&set->extras, (struct perf_extra){ i, fd })) {
			close(fd);
			return false;
		}
	}
	return true;
}

struct tids {
	s32 *at;
	size_t len, cap;
};

static void list_threads(s32 pid, struct tids *tids)
{
	char path[32];
	DIR *dir;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	dir = opendir(path);
	if (!dir)
		return;
	for (s32 tid; (tid = proc_next_id(dir)) && vec_push(tids, tid);)
		;
	closedir(dir);
}

/* The list is made first: a task that is born later inherits its events, and must not get two. */
void perf_events_attach_own_tasks(struct perf_events *events, struct buf *notes)
{
	size_t left_out = 0;
	struct rlimit limit = { 0 };
	DIR *proc = opendir("/proc");
	struct tids tids = { 0 };

	for (s32 pid; proc && (pid = proc_next_id(proc));) {
		char path[32];

		snprintf(path, sizeof(path), "%d/ns/pid", pid);
		if (pid != getpid() && proc_ns_inum(dirfd(proc), path))
			list_threads(pid, &tids);
	}
	if (proc)
		closedir(proc);
	getrlimit(RLIMIT_NOFILE, &limit);
	vec_for_each(tid, &tids) {
		if ((events->tracking.extras.len + events->tracking.cpus.len) * events->nr_sets >
		    limit.rlim_cur / 4) {
			left_out++;
			continue;
		}
		for_each_set(set, events)
			if (!attach(set, *tid))
				break;
	}
	vec_deinit(&tids);
	if (left_out)
		record_put_note(
			notes, 0,
			"%zu running threads are not sampled, for want of descriptors; raise 'ulimit -n'",
			left_out);
}
