/* SPDX-License-Identifier: GPL-2.0-only */
/* Turning a task into an NSD_TASK record, as one PID namespace sees it. */
#ifndef NSD_SNAPSHOT_H
#define NSD_SNAPSHOT_H

#include <linux/nsproxy.h>
#include <linux/pid_namespace.h>
#include <linux/sched.h>
#include <linux/utsname.h>

#include "record.h"

#define NSD_TASK_SIZE_MAX (sizeof(struct nsd_task) + NSD_MAX_LEVELS * sizeof(struct nsd_level))

/* What a session may see: a PID namespace, which it calls level 0, and all below it. */
struct nsd_scope {
	struct pid_namespace *ns;
	unsigned int level; /* the kernel's */
	u64 start_time;
};

/* Takes a reference to @ns. */
void nsd_scope_init(struct nsd_scope *scope, struct pid_namespace *ns);
void nsd_scope_deinit(struct nsd_scope *scope);

/* The number of @pid, which may be NULL, at level 0. 0 if it is out of sight. */
static inline pid_t nsd_scope_id(const struct nsd_scope *scope, const struct pid *pid)
{
	if (!pid || pid->level < scope->level || pid->numbers[scope->level].ns != scope->ns)
		return 0;
	return pid->numbers[scope->level].nr;
}

/*
 * The pointers that a reaped task loses, each read once, so that a record has all of its levels
 * or is not written. Valid until the end of the RCU section.
 */
struct nsd_snapshot {
	const struct nsd_scope *scope;
	struct task_struct *task;
	struct pid *pid;
	struct pid *tgid;
	u64 pid_start_time;
	u32 size; /* of the record */
};

/* The last process written in this RCU section, for its other threads. Zero it first. */
struct nsd_snapshot_cache {
	const struct pid *tgid;
	const struct pid *parent_tgid;
	const struct nsd_level *levels;
};

/* The rest needs rcu_read_lock(). */

/* Returns false if @task is out of sight or has been reaped. */
bool nsd_snapshot_take(struct nsd_snapshot *snapshot, const struct nsd_scope *scope,
		       struct task_struct *task);

/*
 * Fills snapshot->size bytes, and takes no lock. The parent is the one that the task has now.
 * @nsproxy is the task's, which the caller keeps from being freed, or NULL to leave those
 * namespaces unknown.
 */
void nsd_snapshot_write(const struct nsd_snapshot *snapshot, struct nsd_task *record, u64 timestamp,
			const struct nsproxy *nsproxy);

/*
 * The same for any task, at the price of task_lock(). Returns false if the task was reaped
 * meanwhile and the record is not whole.
 */
bool nsd_snapshot_write_other(const struct nsd_snapshot *snapshot, struct nsd_task *record,
			      u64 timestamp, struct nsd_snapshot_cache *cache);

/* Copies a task's name, which may be changing, and clears what follows its end. */
void nsd_comm_copy(char to[NSD_COMM_LEN], const char from[NSD_COMM_LEN]);
/* The same for the current task's host name. Only a zero at its end is certain. */
void nsd_hostname_copy(char to[__NEW_UTS_LEN + 1]);

#endif
