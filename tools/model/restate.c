// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/restate.h"

#include <string.h>

#include "model/internal.h"

void task_restate_identity(const struct task *task, const struct parentage *parentage,
			   struct nsd_task *rec, struct nsd_level levels[NSD_MAX_LEVELS])
{
	rec->tid = task_tid(task);
	rec->pid = task_pid(task);
	rec->ppid = parentage->vppid[0];
	rec->start_time = task->start_time;
	rec->start_boottime = task->start_boottime;
	rec->pid_start_time = task->leader->start_time;
	rec->ppid_start_time = parentage->start_time == TIME_MAX ? 0 : parentage->start_time;
	rec->type = task->type;
	rec->nr_levels = (u16)(task->ns->level + 1);
	for (const struct pidns *ns = task->ns; ns; ns = ns->parent)
		levels[ns->level] = (struct nsd_level){
			.ns_start_time = ns->start_time,
			.vtid = task->ids[ns->level].vtid,
			.vpid = task->ids[ns->level].vpid,
			.vppid = parentage->vppid[ns->level],
			.level = ns->level,
			.ns_inum = ns->inum,
			.parent_ns_inum = ns->parent ? ns->parent->inum : 0,
		};
}

static void put_task(struct buf *out, const struct task *task, u64 time)
{
	const struct task_state *state = task->state;
	struct nsd_level levels[NSD_MAX_LEVELS];
	struct nsd_task rec = {
		.uid = state->uid,
		.cgroup_id = state->cgroup_id,
		.monotonic_offset = state->monotonic_offset,
		.pid_ns = state->pid_ns,
		.mnt_ns = state->mnt_ns,
		.net_ns = state->net_ns,
		.uts_ns = state->uts_ns,
		.ipc_ns = state->ipc_ns,
		.user_ns = state->user_ns,
		.cgroup_ns = state->cgroup_ns,
		.time_ns = state->time_ns,
		.flags = task->flags & TASK_SOURCE_FLAGS,
		.state = task->ended == TIME_MAX ? (u8)state->state : 'Z',
	};

	memcpy(rec.name, state->name, NSD_COMM_LEN);
	task_restate_identity(task, task->process->parentage, &rec, levels);
	record_put_task(out, &rec, levels, time);
}

static void put_program(struct buf *out, const struct task *leader, u64 time)
{
	struct nsd_earlier_exec rec = { .time = leader->process->last_exec,
					.earlier_peak = leader->process->earlier_peak,
					.pid = task_pid(leader) };
	const struct task_state *state = leader->state;

	if (rec.time || rec.earlier_peak != UINT64_MAX) {
		size_t at = record_begin(out, NSD_EARLIER_EXEC);

		rec.filename = record_add_text(out, at, state->filename);
		record_end(out, at, &rec, time);
	}
	if (state->cmdline)
		record_put_cmdline(out, rec.pid, state->cmdline, strlen(state->cmdline) + 1, time);
}

const struct nsd_header *container_restate(struct buf *out, const struct container *container,
					   struct nsd_container where)
{
	size_t at = record_begin(out, NSD_CONTAINER);

	where.runtime = record_add_text(out, at, container->runtime);
	where.id = record_add_text(out, at, container->id);
	where.name = record_add_text(out, at, container->name);
	where.image = record_add_text(out, at, container->image);
	return record_end(out, at, &where, where.header.timestamp);
}

/* Once for each cgroup and namespace: @told has the cgroups' ids, and the namespaces' negated. */
static void put_container(struct buf *out, struct table *told, u64 key, struct nsd_container rec,
			  const struct container *container)
{
	if (!container || table_get(told, key))
		return;
	out->failed |= !table_put(told, key, 1);
	container_restate(out, container, rec);
}

static void put_containers(struct buf *out, struct table *told, const struct model *model,
			   const struct task *task, u64 time)
{
	u64 cgroup = task->state->cgroup_id;

	put_container(out, told, cgroup,
		      (struct nsd_container){ .header.timestamp = time, .cgroup_id = cgroup },
		      container_of_cgroup(model, task->state));
	for (const struct pidns *ns = task->ns; ns; ns = ns->parent)
		put_container(out, told, -(u64)ns->id,
			      (struct nsd_container){ .header.timestamp = time,
						      .ns_start_time = ns->start_time,
						      .ns_inum = ns->inum },
			      ns->label);
}

struct error *model_restate(const struct model *model, u64 time,
			    void (*put)(void *context, const struct nsd_header *rec), void *context,
			    u32 *nr_tasks)
{
	CLEANUP(table_deinit) struct table told = { 0 };
	struct record_queue made = { 0 };
	bool failed;

	*nr_tasks = 0;
	vec_for_each(it, &model->tasks) {
		const struct task *task = *it;

		if (task_held_until(task) != TIME_MAX || task->flags & TASK_INFERRED)
			continue;
		++*nr_tasks;
		put_task(&made.buf, task, time);
		put_containers(&made.buf, &told, model, task, time);
		if (task == task->leader)
			put_program(&made.buf, task, time);
		while (made.buf.len)
			put(context, record_queue_pop(&made));
	}
	failed = made.buf.failed;
	buf_deinit(&made.buf);
	return failed ? error_oom() : NULL;
}
