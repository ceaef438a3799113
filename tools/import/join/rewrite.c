// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/join/rewrite.h"

#include <string.h>

#include "model/restate.h"

void join_rewrite_deinit(struct join_rewrite *rw)
{
	table_deinit(&rw->exited);
	table_deinit(&rw->superseded);
}

static size_t count_holders(const struct join_rewrite *rw, s32 id, const struct task **last)
{
	return model_lookup(rw->capture->model, rw->match->ns, id, 0, TIME_MAX, last, 1);
}

static const struct task *find(const struct join_rewrite *rw, s32 id, u64 time)
{
	const struct task *task = NULL;

	if (rw->match->timeless)
		return count_holders(rw, id, &task) == 1 ? task : NULL;
	task = join_holder(rw->capture, rw->match->ns, id, time, false);
	return task != table_get_ptr(&rw->superseded, (u32)id) ? task : NULL;
}

/* Where perf's ids are the capture's, they are good even for tasks that the capture missed. */
static bool keeps_ids(const struct join_rewrite *rw, s32 id)
{
	const struct task *task;

	return !rw->match->ns->level && !(rw->match->timeless && count_holders(rw, id, &task));
}

static void rewrite_sample(struct join_rewrite *rw, const struct nsd_header *rec, u64 time)
{
	struct nsd_sample *sample = record_put_copy(rw->out, rec, time);
	const struct task *task;

	/* Inside a namespace, 0 is also every task outside it. */
	if (!sample || (!sample->tid && !rw->match->ns->level))
		return;
	task = sample->tid > 0 ? find(rw, sample->tid, time) : NULL;
	rw->samples++;
	rw->uncovered += !rw->match->timeless && !join_covers(rw->capture, time);
	if (task) {
		sample->tid = task_tid(task);
		sample->pid = task_pid(task);
		return;
	}
	rw->without_id += sample->tid < 0;
	rw->unknown += sample->tid >= 0;
	if (keeps_ids(rw, sample->tid))
		return;
	rw->ambiguous += rw->match->timeless && count_holders(rw, sample->tid, &task) > 1;
	sample->tid = -1;
	sample->pid = -1;
}

static void rewrite_map(struct join_rewrite *rw, const struct nsd_map *map, u64 time)
{
	bool keep = map->flags & NSD_MAP_KERNEL || keeps_ids(rw, map->pid);
	const struct task *task = keep ? NULL : find(rw, map->pid, time);
	struct nsd_map *to = keep || task ? record_put_copy(rw->out, &map->header, time) : NULL;

	if (to && task)
		to->pid = task_pid(task);
}

/* What perf says of the task now, under the capture's identity. */
static void put_known(struct join_rewrite *rw, enum nsd_record_id id, const void *fixed,
		      const struct task *task, const struct nsd_task *theirs, u64 time)
{
	const struct task_state *state = task_state_at(task, time);
	struct nsd_level levels[NSD_MAX_LEVELS];
	struct nsd_task rec = *theirs;

	task_restate_identity(task, task_parentage_at(task, time), &rec, levels);
	rec.cgroup_id = rec.cgroup_id ? rec.cgroup_id : state->cgroup_id;
	rec.mnt_ns = rec.mnt_ns ? rec.mnt_ns : state->mnt_ns;
	rec.pid_ns = task->ns->inum;
	rec.flags = (theirs->flags & NSD_TASK_EXITING) | (task->flags & TASK_SOURCE_FLAGS);
	if (!*rec.name || task->type == NSD_TYPE_KERNEL)
		memcpy(rec.name, state->name, NSD_COMM_LEN);
	record_put_event(rw->out, id, fixed, &rec, levels, time);
}

static void put_birth(struct join_rewrite *rw, const struct nsd_header *rec,
		      const struct task *task, u64 time)
{
	struct nsd_fork fork = *record_as(rec, nsd_fork);
	const struct task *creator = find(rw, fork.creator_tid, time);

	if (creator || rw->match->ns->level) {
		fork.creator_tid = creator ? task_tid(creator) : 0;
		fork.creator_pid = creator ? task_pid(creator) : 0;
	}
	put_known(rw, NSD_FORK, &fork, task, record_task(rec), time);
}

static void remember(struct join_rewrite *rw, struct table *table, s32 id, const struct task *task)
{
	if (task && !table_put_ptr(table, (u32)id, (void *)task))
		rw->out->failed = true;
}

static void rewrite_birth(struct join_rewrite *rw, const struct nsd_header *rec, u64 time)
{
	s32 id = record_task(rec)->tid;
	const struct task *task = join_holder(rw->capture, rw->match->ns, id, time, true);

	if (task && task != table_get_ptr(&rw->exited, (u32)id)) {
		if (table_get(&rw->capture->births, (u32)task_tid(task)) <
		    max(task->start_time, 1ULL))
			put_birth(rw, rec, task, time);
		return;
	}
	task = find(rw, id, time);
	/* A loaded machine can be slower to report a birth than we allow for. */
	if (task && join_covers(rw->capture, time) && !rw->capture->model->info.lost_events &&
	    task->ended >= time)
		return;
	remember(rw, &rw->superseded, id, task);
	if (keeps_ids(rw, id))
		record_put_copy(rw->out, rec, time);
}

static void rewrite_task(struct join_rewrite *rw, const struct nsd_header *rec, u64 time)
{
	const struct nsd_task *theirs = record_task(rec);
	const struct task *task = find(rw, theirs->tid, time);

	if (!task) {
		if (keeps_ids(rw, theirs->tid))
			record_put_copy(rw->out, rec, time);
		return;
	}
	if (rec->id == NSD_EXIT)
		remember(rw, &rw->exited, theirs->tid, task);
	if (rw->match->timeless || join_covers(rw->capture, time))
		return;
	if (rec->id != NSD_TASK || join_resembles(task, rw->match->ns, theirs)) {
		put_known(rw, rec->id == NSD_TASK ? NSD_REFRESH : rec->id,
			  rec->id == NSD_RENAME ? rec : NULL, task, theirs, time);
		return;
	}
	remember(rw, &rw->superseded, theirs->tid, task);
	/* The capture's holder of the id is gone, which a birth tells the model too. */
	if (keeps_ids(rw, theirs->tid))
		record_put_event(rw->out, NSD_FORK, NULL, theirs, record_level(theirs, 0), time);
}

void join_rewrite(struct join_rewrite *rw, const struct nsd_header *rec, u64 time)
{
	struct nsd_kernel_symbol *symbol;
	struct nsd_lost *lost;

	switch (rec->id) {
	case NSD_SAMPLE:
		rewrite_sample(rw, rec, time);
		break;
	case NSD_MAP:
		rewrite_map(rw, record_as(rec, nsd_map), time);
		break;
	case NSD_FORK:
		rewrite_birth(rw, rec, time);
		break;
	case NSD_LOST:
		lost = record_put_copy(rw->out, rec, time);
		if (lost)
			lost->since = time;
		break;
	case NSD_KERNEL_SYMBOL:
		symbol = record_put_copy(rw->out, rec, time);
		if (symbol)
			symbol->since = time;
		break;
	case NSD_SAMPLE_EVENT:
	case NSD_FRAME:
	case NSD_NOTE:
	case NSD_CONTAINER:
		record_put_copy(rw->out, rec, time);
		break;
	default:
		if (record_task(rec))
			rewrite_task(rw, rec, time);
		break;
	}
}
