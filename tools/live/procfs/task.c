// SPDX-License-Identifier: LGPL-2.1-or-later
#include "live/procfs/task.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "base/host_clock.h"
#include "base/proc_file.h"

/* The kernel's, as the stat file shows them. */
#define PF_EXITING 0x4
#define PF_WQ_WORKER 0x20
#define PF_KTHREAD 0x200000

/* Fields of the stat file, numbered as in proc(5). */
enum {
	STAT_PPID = 4,
	STAT_FLAGS = 9,
	STAT_THREADS = 20,
	STAT_START = 22,
};

void proc_reader_init(struct proc_reader *reader, const struct nsd_clocks *clocks)
{
	*reader = (struct proc_reader){ .tick = NSEC_PER_SEC / (u64)sysconf(_SC_CLK_TCK),
					.cgroups.fd = -1,
					.pids_cgroups.fd = -1 };
	reader->suspended = ALIGN_UP((u64)clocks->boottime_offset, reader->tick);
	if (proc_read(AT_FDCWD, "/proc/self/mountinfo", &reader->text))
		return;
	cgroup_mount_init(&reader->cgroups, reader->text.data, NULL);
	cgroup_mount_init(&reader->pids_cgroups, reader->text.data, "pids");
}

void proc_reader_deinit(struct proc_reader *reader)
{
	buf_deinit(&reader->text);
	cgroup_mount_deinit(&reader->cgroups);
	cgroup_mount_deinit(&reader->pids_cgroups);
	buf_deinit(&reader->last_cgroup);
	table_deinit(&reader->time_offsets);
}

void proc_reader_forget(struct proc_reader *reader)
{
	reader->last_cgroup.len = 0;
	table_deinit(&reader->time_offsets);
}

/* /proc appends a worker's current job to its name, except for rescuers ("kworker/R-queue"). */
static void set_name(struct nsd_task *task, char *name, u64 flags)
{
	if (flags & PF_WQ_WORKER && text_skip_prefix(name, "kworker/") &&
	    !text_skip_prefix(name, "kworker/R"))
		name[strcspn(name, "+-")] = '\0';
	memcpy(task->name, name, strnlen(name, NSD_COMM_LEN - 1));
}

/*
 * /proc adds the reader's time namespace's offset. It does not say how long the machine had slept
 * when the task started, so the monotonic start is the earliest that is possible.
 */
static void set_start(const struct proc_reader *reader, struct nsd_task *task, u64 ticks)
{
	s64 start = (s64)(ticks * reader->tick - (u64)clocks_own_offsets().boottime);

	task->start_boottime = (u64)max(start, 0LL);
	task->start_time = (u64)max(start - (s64)reader->suspended, 0LL);
	task->flags |= NSD_TASK_COARSE_START;
}

static int parse_stat(const struct proc_reader *reader, char *text, struct proc_task *task)
{
	char *name = strchr(text, '('), *rest = strrchr(text, ')');
	u64 values[STAT_START + 1];

	if (!name || !rest || strlen(rest) < 3)
		return ESRCH;
	task->fields.state = (u8)rest[2];
	*rest = '\0';
	rest += 3;
	for (int field = STAT_PPID; field <= STAT_START; field++)
		values[field] = strtoull(rest, &rest, 10);
	task->ppid = (s32)values[STAT_PPID];
	task->nr_threads = (u32)values[STAT_THREADS];
	task->fields.type = values[STAT_FLAGS] & PF_KTHREAD ? NSD_TYPE_KERNEL : NSD_TYPE_USER;
	if (values[STAT_FLAGS] & PF_EXITING)
		task->fields.flags |= NSD_TASK_EXITING;
	set_name(&task->fields, name + 1, values[STAT_FLAGS]);
	set_start(reader, &task->fields, values[STAT_START]);
	/* A task that is being reaped shows no threads, and zeros for its other fields. */
	return task->nr_threads ? 0 : ESRCH;
}

/* How many ids the line has; none if the task was reaped meanwhile, which makes them 0. */
static u32 parse_ids(const char *line, s32 *ids)
{
	u32 count = 0;

	while (line && *line == '\t' && count < NSD_MAX_LEVELS) {
		char *rest;

		ids[count] = (s32)strtol(line, &rest, 10);
		if (ids[count++] <= 0)
			return 0;
		line = rest;
	}
	return count;
}

static int parse_status(const char *text, struct proc_task *task)
{
	const char *uid = proc_value(text, "\nUid:");
	const char *tids = proc_value(text, "\nNSpid:");
	const char *pids = proc_value(text, "\nNStgid:");

	/* A kernel without PID namespaces. */
	if (!tids) {
		tids = proc_value(text, "\nPid:");
		pids = proc_value(text, "\nTgid:");
	}
	task->fields.uid = uid ? (u32)strtoul(uid, NULL, 10) : NSD_UID_UNKNOWN;
	task->nr_ids = parse_ids(tids, task->tids);
	return task->nr_ids && task->nr_ids == parse_ids(pids, task->pids) ? 0 : ESRCH;
}

int proc_task_read(struct proc_reader *reader, int dirfd, struct proc_task *task)
{
	int code = proc_read(dirfd, "stat", &reader->text);

	*task = (struct proc_task){ 0 };
	if (!code)
		code = parse_stat(reader, reader->text.data, task);
	if (!code)
		code = proc_read(dirfd, "status", &reader->text);
	if (!code)
		code = parse_status(reader->text.data, task);
	return code == ENOENT ? ESRCH : code;
}

static void read_namespaces(int dirfd, struct proc_task *task)
{
	struct nsd_task *fields = &task->fields;

	/* One permission covers all the links. A zombie has only its user and PID namespaces. */
	fields->user_ns = proc_ns_inum(dirfd, "ns/user");
	task->lacks_namespaces = !fields->user_ns && (errno == EACCES || errno == EPERM);
	if (task->lacks_namespaces)
		return;
	fields->mnt_ns = proc_ns_inum(dirfd, "ns/mnt");
	fields->net_ns = proc_ns_inum(dirfd, "ns/net");
	fields->uts_ns = proc_ns_inum(dirfd, "ns/uts");
	fields->ipc_ns = proc_ns_inum(dirfd, "ns/ipc");
	fields->cgroup_ns = proc_ns_inum(dirfd, "ns/cgroup");
	fields->time_ns = proc_ns_inum(dirfd, "ns/time");
}

static void read_time_offset(struct proc_reader *reader, int process, struct proc_task *task)
{
	struct nsd_task *fields = &task->fields;
	struct time_offsets offsets;

	fields->monotonic_offset = (s64)table_get(&reader->time_offsets, fields->time_ns);
	if (!fields->time_ns || fields->monotonic_offset)
		return;
	if (!clocks_offsets_at(process, fields->time_ns, &offsets)) {
		task->lacks_namespaces = true;
		return;
	}
	fields->monotonic_offset = offsets.monotonic;
	if (offsets.monotonic &&
	    !table_put(&reader->time_offsets, fields->time_ns, (u64)offsets.monotonic))
		reader->text.failed = true;
}

/* @text is that of /proc/PID/cgroup. Without a v2 hierarchy, nothing is lacking where it is 0. */
static void find_cgroup(struct proc_reader *reader, const char *text)
{
	const char *v2 = cgroup_path_in(text, NULL), *pids = cgroup_path_in(text, "pids");
	u64 inode = 0;

	if (pids && !text_skip_prefix(pids, "/\n") && (!v2 || text_skip_prefix(v2, "/\n")))
		inode = cgroup_mount_inode(&reader->pids_cgroups, pids);
	if (inode)
		reader->last_cgroup_id = inode | NSD_CGROUP_V1;
	else
		reader->last_cgroup_id = v2 ? cgroup_mount_inode(&reader->cgroups, v2) : 0;
	reader->last_lacks_cgroup = v2 && !reader->last_cgroup_id;
}

static void read_cgroup(struct proc_reader *reader, int dirfd, struct proc_task *task)
{
	if (proc_read(dirfd, "cgroup", &reader->text) || !reader->text.len)
		return;
	if (strcmp(reader->text.data, buf_str(&reader->last_cgroup)) != 0) {
		reader->last_cgroup.len = 0;
		buf_add_str(&reader->last_cgroup, reader->text.data);
		find_cgroup(reader, reader->text.data);
	}
	task->fields.cgroup_id = reader->last_cgroup_id;
	task->lacks_cgroup = reader->last_lacks_cgroup;
}

void proc_task_read_more(struct proc_reader *reader, int dirfd, int process, struct proc_task *task)
{
	read_namespaces(dirfd, task);
	read_time_offset(reader, process, task);
	read_cgroup(reader, dirfd, task);
}
