// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cred.h>
#include <linux/ipc_namespace.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/time_namespace.h>
#include <linux/user_namespace.h>
#include <net/net_namespace.h>

#include "cgroups.h"
#include "mntns.h"
#include "snapshot.h"

/* A parent that is reaped as we look has handed its children on, so looking again finds another. */
#define PARENT_TRIES 4

static_assert(NSD_COMM_LEN == TASK_COMM_LEN);
static_assert(NSD_MAX_LEVELS == MAX_PID_NS_LEVEL + 1);

/* Not ns->child_reaper: that can be a thread, and outlives its own task_struct. */
static u64 init_start_time(struct pid_namespace *ns)
{
	struct task_struct *init = pid_task(find_pid_ns(1, ns), PIDTYPE_PID);

	return init ? init->start_time : 0;
}

void nsd_scope_init(struct nsd_scope *scope, struct pid_namespace *ns)
{
	scope->ns = get_pid_ns(ns);
	scope->level = ns->level;
	rcu_read_lock();
	scope->start_time = init_start_time(ns);
	rcu_read_unlock();
}

void nsd_scope_deinit(struct nsd_scope *scope)
{
	put_pid_ns(scope->ns);
}

static struct pid *tgid_of(const struct task_struct *task)
{
	return READ_ONCE(task->signal->pids[PIDTYPE_TGID]);
}

/* A task's parent process, or zeros if that is out of sight. */
struct parent {
	const struct pid *tgid;
	u64 start_time;
};

/* Call it once the record has its time, or the record could name a parent that was gone by then. */
static __always_inline struct parent find_parent(const struct nsd_snapshot *snapshot)
{
	struct task_struct *parent;
	struct pid *tgid = NULL;
	int i;

	for (i = 0; i < PARENT_TRIES && !tgid; i++) {
		parent = rcu_dereference(snapshot->task->real_parent);
		tgid = tgid_of(parent);
	}
	if (!nsd_scope_id(snapshot->scope, tgid))
		return (struct parent){};
	return (struct parent){ tgid, READ_ONCE(parent->group_leader)->start_time };
}

bool nsd_snapshot_take(struct nsd_snapshot *snapshot, const struct nsd_scope *scope,
		       struct task_struct *task)
{
	struct pid *pid = READ_ONCE(task->thread_pid);

	RCU_LOCKDEP_WARN(!lock_is_held(&rcu_lock_map), "a snapshot needs rcu_read_lock()");
	/* This is pid_alive() too: only then do the leader and the parent outlast the section. */
	if (!nsd_scope_id(scope, pid))
		return false;
	snapshot->tgid = tgid_of(task);
	if (!snapshot->tgid)
		return false;
	snapshot->scope = scope;
	snapshot->task = task;
	snapshot->pid = pid;
	snapshot->pid_start_time = READ_ONCE(task->group_leader)->start_time;
	snapshot->size = sizeof(struct nsd_task) +
			 (pid->level - scope->level + 1) * sizeof(struct nsd_level);
	return true;
}

/* A mask for the bytes of @word that come before its first zero byte. */
static u64 before_zero(u64 word)
{
	u64 zeros = (word - 0x0101010101010101ULL) & ~word & 0x8080808080808080ULL;

	return zeros ? ((zeros - 1) & ~zeros) >> 7 : U64_MAX;
}

static __always_inline void copy_comm(char *to, const char *from)
{
	__le64 words[2];
	u64 head, tail;

	memcpy(words, from, sizeof(words));
	/* Or the compiler could read a changing name a second time. */
	barrier();
	head = le64_to_cpu(words[0]);
	tail = le64_to_cpu(words[1]) & (U64_MAX >> 8);
	words[0] = cpu_to_le64(head & before_zero(head));
	words[1] = cpu_to_le64(before_zero(head) == U64_MAX ? tail & before_zero(tail) : 0);
	memcpy(to, words, sizeof(words));
}

void nsd_comm_copy(char to[NSD_COMM_LEN], const char from[NSD_COMM_LEN])
{
	copy_comm(to, from);
}

void nsd_hostname_copy(char to[__NEW_UTS_LEN + 1])
{
	/* The lock is not exported. */
	data_race(memcpy(to, utsname()->nodename, __NEW_UTS_LEN));
	to[__NEW_UTS_LEN] = '\0';
}

static pid_t id_in(const struct pid *pid, unsigned int level, const struct pid_namespace *ns)
{
	if (!pid || pid->level < level || pid->numbers[level].ns != ns)
		return 0;
	return pid->numbers[level].nr;
}

/* Returns false if a namespace has lost its pid 1, which is the last of its tasks to be reaped. */
static bool write_levels(const struct nsd_snapshot *snapshot, const struct pid *parent_tgid,
			 struct nsd_level *out)
{
	const struct nsd_scope *scope = snapshot->scope;
	const struct pid *pid = snapshot->pid;
	unsigned int level, index = 0;
	u32 parent_inum = 0;
	bool whole = true;

	for (level = scope->level; level <= pid->level; level++, index++, out++) {
		struct pid_namespace *ns = pid->numbers[level].ns;

		out->vtid = pid->numbers[level].nr;
		out->vpid = snapshot->tgid->numbers[level].nr;
		out->vppid = id_in(parent_tgid, level, ns);
		out->level = index;
		out->ns_inum = ns->ns.inum;
		out->parent_ns_inum = parent_inum;
		parent_inum = ns->ns.inum;

		if (!index) {
			out->ns_start_time = scope->start_time;
		} else if (out->vpid == 1) {
			out->ns_start_time = snapshot->pid_start_time;
		} else {
			out->ns_start_time = init_start_time(ns);
			whole &= out->ns_start_time != 0;
		}
	}
	return whole;
}

/* The threads of a process differ only in their own ids. */
static void copy_levels(const struct nsd_snapshot *snapshot, struct nsd_level *out,
			const struct nsd_level *sibling)
{
	const struct upid *id = &snapshot->pid->numbers[snapshot->scope->level];
	const struct upid *last = &snapshot->pid->numbers[snapshot->pid->level];

	for (; id <= last; id++, out++, sibling++) {
		*out = *sibling;
		out->vtid = id->nr;
	}
}

static struct nsd_level *levels_of(struct nsd_task *record)
{
	return (struct nsd_level *)(record + 1);
}

/* The levels have been written. */
static __always_inline void write_task(const struct nsd_snapshot *snapshot, struct nsd_task *record,
				       u64 timestamp, u64 ppid_start_time)
{
	const struct nsd_level *levels = levels_of(record);
	unsigned int last = snapshot->pid->level - snapshot->scope->level;
	struct task_struct *task = snapshot->task;
	const struct cred *cred = __task_cred(task);
	unsigned int flags = READ_ONCE(task->flags);

	nsd_header_set(&record->header, NSD_TASK, sizeof(*record), snapshot->size, timestamp);
	record->tid = levels->vtid;
	record->pid = levels->vpid;
	record->ppid = levels->vppid;
	/* Every reader is in the initial user namespace. */
	record->uid = __kuid_val(cred->uid);
	copy_comm(record->name, task->comm);
	record->start_time = task->start_time;
	record->start_boottime = task->start_boottime;
	record->pid_start_time = snapshot->pid_start_time;
	record->ppid_start_time = ppid_start_time;
	record->cgroup_id = nsd_cgroup_id(nsd_task_cgroup(task));
	record->pid_ns = levels[last].ns_inum;
	record->user_ns = cred->user_ns->ns.inum;
	record->flags = flags & PF_EXITING ? NSD_TASK_EXITING : 0;
	record->state = task_state_to_char(task);
	record->type = flags & PF_KTHREAD ? NSD_TYPE_KERNEL : NSD_TYPE_USER;
	record->nr_levels = last + 1;
	record->levels.offset = sizeof(*record);
	record->levels.size = snapshot->size - sizeof(*record);
}

/* A kind of namespace that the kernel was built without has a NULL pointer, or an inode of 0. */
#define INUM(namespace) ((namespace) ? (namespace)->ns.inum : 0)

static __always_inline void write_namespaces(struct nsd_task *record, const struct nsproxy *nsproxy)
{
	static const struct nsproxy none;
	const struct ns_common *mnt = nsproxy ? nsd_mntns_of(nsproxy) : NULL;
	const struct nsproxy *set = nsproxy ?: &none;

	record->mnt_ns = mnt ? mnt->inum : 0;
	record->net_ns = INUM(set->net_ns);
	record->uts_ns = INUM(set->uts_ns);
	record->ipc_ns = INUM(set->ipc_ns);
	record->cgroup_ns = INUM(set->cgroup_ns);
	record->time_ns = INUM(set->time_ns);
	record->monotonic_offset = 0;
	if (set->time_ns) {
		const struct timespec64 *offset = &set->time_ns->offsets.monotonic;

		record->monotonic_offset = offset->tv_sec * NSEC_PER_SEC + offset->tv_nsec;
	}
}

void nsd_snapshot_write(const struct nsd_snapshot *snapshot, struct nsd_task *record, u64 timestamp,
			const struct nsproxy *nsproxy)
{
	struct parent parent = find_parent(snapshot);

	write_levels(snapshot, parent.tgid, levels_of(record));
	write_task(snapshot, record, timestamp, parent.start_time);
	write_namespaces(record, nsproxy);
}

bool nsd_snapshot_write_other(const struct nsd_snapshot *snapshot, struct nsd_task *record,
			      u64 timestamp, struct nsd_snapshot_cache *cache)
{
	struct parent parent = find_parent(snapshot);
	struct task_struct *task = snapshot->task;

	if (cache->tgid == snapshot->tgid && cache->parent_tgid == parent.tgid)
		copy_levels(snapshot, levels_of(record), cache->levels);
	else if (write_levels(snapshot, parent.tgid, levels_of(record)))
		*cache = (struct nsd_snapshot_cache){ snapshot->tgid, parent.tgid,
						      levels_of(record) };
	else if (!pid_alive(task))
		return false;
	write_task(snapshot, record, timestamp, parent.start_time);

	/* Our own cannot go away, and most tasks share it. */
	if (READ_ONCE(task->nsproxy) == current->nsproxy) {
		write_namespaces(record, current->nsproxy);
	} else {
		task_lock(task);
		write_namespaces(record, task->nsproxy);
		task_unlock(task);
	}
	return true;
}
