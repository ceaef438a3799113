// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf_tasks.h"

#include <string.h>

/* The kernel's PID_MAX_LIMIT, which bounds the table. */
#define MAX_ID (1 << 22)
#define KTHREADD "kthreadd"

struct perf_task {
	s32 tid, pid, ppid;
	u32 inums[TASKS_NAMESPACES];
	char name[NSD_COMM_LEN];
	u64 cgroup_id;
	bool exited; /* it is kept, since its last samples follow its exit */
};

static bool is_kernel_thread(const struct tasks *tasks, const struct perf_task *task)
{
	const struct perf_task *second = table_get_ptr(&tasks->by_tid, 2);

	return (task->pid == 2 || task->ppid == 2) && second && !strcmp(second->name, KTHREADD);
}

/* @id is NSD_TASK or an event, and @fixed as for record_put_event(). */
static void put(struct tasks *tasks, enum nsd_record_id id, const void *fixed,
		const struct perf_task *task, u64 time)
{
	const struct perf_task *init = table_get_ptr(&tasks->by_tid, 1);
	struct nsd_level level = {
		.vtid = task->tid,
		.vpid = task->pid,
		.vppid = task->ppid,
		.ns_inum = init ? init->inums[PID_NS_INDEX] : 0,
	};
	struct nsd_task rec = {
		.tid = task->tid,
		.pid = task->pid,
		.ppid = task->ppid,
		.uid = NSD_UID_UNKNOWN,
		.cgroup_id = task->cgroup_id,
		.net_ns = task->inums[NET_NS_INDEX],
		.uts_ns = task->inums[UTS_NS_INDEX],
		.ipc_ns = task->inums[IPC_NS_INDEX],
		.pid_ns = task->inums[PID_NS_INDEX],
		.user_ns = task->inums[USER_NS_INDEX],
		.mnt_ns = task->inums[MNT_NS_INDEX],
		.cgroup_ns = task->inums[CGROUP_NS_INDEX],
		.flags = NSD_TASK_NO_START | NSD_TASK_NO_INNER |
			 (task->exited ? NSD_TASK_EXITING : 0),
		.type = is_kernel_thread(tasks, task) ? NSD_TYPE_KERNEL : NSD_TYPE_USER,
		.nr_levels = 1,
	};

	memcpy(rec.name, task->name, NSD_COMM_LEN);
	if (id == NSD_TASK)
		record_put_task(tasks->out, &rec, &level, time);
	else
		record_put_event(tasks->out, id, fixed, &rec, &level, time);
}

void tasks_flush(struct tasks *tasks)
{
	if (tasks->held)
		put(tasks, tasks->held_as, tasks->held_as == NSD_FORK ? &tasks->held_fork : NULL,
		    tasks->held, tasks->held_time);
	tasks->held = NULL;
}

static void hold(struct tasks *tasks, struct perf_task *task, enum nsd_record_id id, u64 time)
{
	if (tasks->held == task)
		return;
	tasks_flush(tasks);
	tasks->held = task;
	tasks->held_as = id;
	tasks->held_time = time;
}

static bool is_task(struct task_ref ref)
{
	return ref.pid > 0 && ref.tid > 0 && ref.pid <= MAX_ID && ref.tid <= MAX_ID;
}

/* Starts a task that knows nothing but what it shares with its leader. NULL without memory. */
static struct perf_task *start(struct tasks *tasks, struct task_ref ref)
{
	const struct perf_task *leader = table_get_ptr(&tasks->by_tid, (u32)ref.pid);
	struct perf_task *task = table_get_ptr(&tasks->by_tid, (u32)ref.tid);

	tasks_flush(tasks);
	if (!task) {
		task = malloc(sizeof(*task));
		if (!task || !table_put_ptr(&tasks->by_tid, (u32)ref.tid, task)) {
			free(task);
			tasks->out->failed = true;
			return NULL;
		}
	}
	*task = (struct perf_task){ .tid = ref.tid, .pid = ref.pid };
	if (leader && leader != task)
		task->ppid = leader->ppid;
	return task;
}

/* NULL if @ref is no task. One that is new is held as a task record. */
static struct perf_task *obtain(struct tasks *tasks, struct task_ref ref, u64 time)
{
	struct perf_task *task;

	if (!is_task(ref))
		return NULL;
	task = table_get_ptr(&tasks->by_tid, (u32)ref.tid);
	if (task && task->pid == ref.pid)
		return task;
	task = start(tasks, ref);
	if (task)
		hold(tasks, task, NSD_TASK, time);
	return task;
}

void tasks_found(struct tasks *tasks, u64 time, struct task_ref ref, struct task_ref parent)
{
	struct perf_task *task = obtain(tasks, ref, time);

	if (!task || parent.pid == ref.pid || parent.pid <= 0 || task->ppid == parent.pid)
		return;
	hold(tasks, task, NSD_REFRESH, time);
	task->ppid = parent.pid;
}

void tasks_fork(struct tasks *tasks, u64 time, struct task_ref ref, struct task_ref creator)
{
	const struct perf_task *from = table_get_ptr(&tasks->by_tid, (u32)creator.tid);
	struct perf_task *task = is_task(ref) ? start(tasks, ref) : NULL;
	struct nsd_fork *fork = &tasks->held_fork;

	if (!task)
		return;
	hold(tasks, task, NSD_FORK, time);
	*fork = (struct nsd_fork){ .creator_tid = max(creator.tid, 0),
				   .creator_pid = max(creator.pid, 0) };
	if (creator.pid != ref.pid)
		task->ppid = fork->creator_pid;
	if (!from || from == task || from->pid != creator.pid)
		return;
	memcpy(task->name, from->name, NSD_COMM_LEN);
	memcpy(fork->creator_name, from->name, NSD_COMM_LEN);
	fork->creator_ns = from->inums[PID_NS_INDEX];
	task->cgroup_id = from->cgroup_id;
}

static void copy_name(char *to, const char *name)
{
	memset(to, 0, NSD_COMM_LEN);
	memcpy(to, name, strnlen(name, NSD_COMM_LEN - 1));
}

static void set_name(struct tasks *tasks, struct perf_task *task, const char *name, u64 time)
{
	struct nsd_rename rename = { 0 };

	if (!strncmp(task->name, name, NSD_COMM_LEN - 1))
		return;
	/* Learning a name is not a change of name. */
	if (!*task->name) {
		hold(tasks, task, NSD_REFRESH, time);
		copy_name(task->name, name);
		return;
	}
	tasks_flush(tasks);
	memcpy(rename.old_name, task->name, NSD_COMM_LEN);
	copy_name(task->name, name);
	put(tasks, NSD_RENAME, &rename, task, time);
}

void tasks_name(struct tasks *tasks, u64 time, struct task_ref ref, const char *name, bool exec)
{
	struct perf_task *task = obtain(tasks, ref, time);

	if (task && !exec)
		set_name(tasks, task, name, time);
	if (!task || !exec)
		return;
	if (tasks->held == task && tasks->held_as == NSD_TASK)
		tasks->held = NULL;
	tasks_flush(tasks);
	copy_name(task->name, name);
	/* After an exec by another thread the leader has exited, and yet is the same task. */
	put(tasks, NSD_EXEC, NULL, task, time);
	task->exited = false;
}

void tasks_namespaces(struct tasks *tasks, u64 time, struct task_ref ref, const u32 *inums)
{
	struct perf_task *task = obtain(tasks, ref, time);

	if (!task || !memcmp(task->inums, inums, sizeof(task->inums)))
		return;
	hold(tasks, task, NSD_REFRESH, time);
	memcpy(task->inums, inums, sizeof(task->inums));
}

void tasks_exit(struct tasks *tasks, u64 time, struct task_ref ref)
{
	struct perf_task *task = obtain(tasks, ref, time);

	/* perf reports an exit once for each event that watches the task. */
	if (!task || task->exited)
		return;
	tasks_flush(tasks);
	task->exited = true;
	put(tasks, NSD_EXIT, NULL, task, time);
}

void tasks_sampled(struct tasks *tasks, u64 time, struct task_ref ref, const char *name,
		   u64 cgroup_id)
{
	struct perf_task *task = obtain(tasks, ref, time);

	if (task && name)
		set_name(tasks, task, name, time);
	if (task && cgroup_id && task->cgroup_id != cgroup_id) {
		hold(tasks, task, NSD_REFRESH, time);
		task->cgroup_id = cgroup_id;
	}
	tasks_flush(tasks);
}

void tasks_put_lost(struct tasks *tasks, u64 time, enum nsd_loss kind, u64 count)
{
	struct nsd_lost lost = { .count = count, .since = time, .kind = kind, .cpu = -1 };

	tasks_flush(tasks);
	record_put(tasks->out, NSD_LOST, &lost, time);
}

s32 tasks_pid_of(const struct tasks *tasks, s32 tid)
{
	const struct perf_task *task = table_get_ptr(&tasks->by_tid, (u32)tid);

	return task ? task->pid : -1;
}

void tasks_deinit(struct tasks *tasks)
{
	table_for_each(slot, &tasks->by_tid)
		free(slot->pointer);
	table_deinit(&tasks->by_tid);
}
