// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/scope_filter.h"

#include <errno.h>
#include <string.h>

#include "model/scope.h"
#include "live/births.h"

/*
 * A container's first process is born, and maps its program, before the container has a name. So
 * records are judged this much later, by a model that is that far ahead.
 */
#define DELAY (200 * NSEC_PER_MSEC)
#define NO_PID (-1)

enum standing {
	OUTSIDE,
	ANCESTOR,
	INSIDE,
};

/* What the stream has been told of a task. */
struct known_task {
	enum standing standing;
	struct nsd_task last; /* its last record, followed by its levels */
};

struct scope_filter {
	struct source source;
	struct hold *hold;
	struct model *model;
	const struct record_options *options;
	struct scope scope;
	struct task_choice choice; /* its one pid is the one that is awaited, or NO_PID */
	struct record_queue delayed;
	struct record_queue ready;
	struct table told; /* by tid */
	u64 due; /* records up to this time can be judged; 0 until the scope is resolved */
	u32 dumped;
	bool failed;
};

static const struct task *holder(const struct scope_filter *self, s32 id, u64 time)
{
	return model_last_holder(self->model, self->model->root, id, time);
}

static bool is_inside(const struct scope_filter *self, const struct task *task, u64 time)
{
	return task && (scope_contains(self->model, &self->scope, task->state) ||
			scope_contains(self->model, &self->scope, task_state_at(task, time)));
}

/* Passes on a copy of @rec, with the time @time. */
static struct nsd_header *pass(struct scope_filter *self, const struct nsd_header *rec, u64 time)
{
	struct buf *buf = &self->ready.buf;
	struct nsd_header *copy = (void *)buf_reserve(buf, rec->size);

	if (!copy)
		return NULL;
	buf_add(buf, rec, rec->size);
	copy->timestamp = time;
	self->dumped += rec->id == NSD_TASK;
	return copy;
}

static void pass_task(struct scope_filter *self, const struct nsd_header *rec,
		      enum standing standing, u64 time)
{
	struct nsd_header *copy = standing == OUTSIDE ? NULL : pass(self, rec, time);

	if (copy && standing == ANCESTOR)
		record_redact(copy);
}

/* Tells of a task whose records were held back so far, and of those above it. */
static void promote(struct scope_filter *self, s32 tid, enum standing standing, u64 time)
{
	struct known_task *told;

	while ((told = table_get_ptr(&self->told, (u32)tid)) && told->standing < standing) {
		told->standing = standing;
		pass_task(self, &told->last.header, standing, time);
		tid = told->last.tid == told->last.pid ? told->last.ppid : told->last.pid;
		standing = ANCESTOR;
	}
}

static bool admit(struct scope_filter *self, s32 tid, u64 time)
{
	bool inside = is_inside(self, holder(self, tid, time), time);

	if (inside)
		promote(self, tid, INSIDE, time);
	return inside;
}

static void forget(struct scope_filter *self, s32 tid)
{
	free(table_get_ptr(&self->told, (u32)tid));
	table_remove(&self->told, (u32)tid);
}

/* A thread that is promoted later must be told of in the cgroup that its process has moved to. */
static void move_threads(struct scope_filter *self, const struct nsd_cgroup_move *move)
{
	const struct nsd_task *moved = record_task(&move->header);
	u64 time = move->header.timestamp;
	const struct task *task = holder(self, moved->pid, time);

	if (!(move->flags & NSD_MOVE_PROCESS))
		return;
	for (; task; task = task->next_thread) {
		struct known_task *told = table_get_ptr(&self->told, (u32)task_tid(task));

		if (told && holder(self, task_tid(task), time) == task)
			told->last.cgroup_id = moved->cgroup_id;
	}
}

/* The exit that says so need not be the last of its process. */
static bool ends_process(const struct scope_filter *self, const struct nsd_header *rec)
{
	const struct task *leader;

	if (rec->id != NSD_EXIT)
		return false;
	leader = holder(self, record_task(rec)->pid, rec->timestamp);
	return record_as(rec, nsd_exit)->flags & NSD_EXIT_GROUP_DEAD ||
	       (leader && leader->process->dead && leader->process->ended <= rec->timestamp);
}

static void judge_task(struct scope_filter *self, const struct nsd_header *rec)
{
	const struct nsd_task *task = record_task(rec);
	const struct known_task *old = table_get_ptr(&self->told, (u32)task->tid);
	struct known_task *told = malloc(offsetof(struct known_task, last) + task->header.size);
	bool is_last = ends_process(self, rec);
	u64 time = rec->timestamp;

	if (!told) {
		self->failed = true;
		return;
	}
	memcpy(&told->last, task, task->header.size);
	told->standing = OUTSIDE;
	if (is_inside(self, holder(self, task->tid, time), time))
		told->standing = INSIDE;
	else if (old && old->standing && old->last.start_time == task->start_time)
		told->standing = ANCESTOR;
	if (told->standing)
		promote(self, task->tid == task->pid ? task->ppid : task->pid, ANCESTOR, time);
	pass_task(self, rec, told->standing, time);
	forget(self, task->tid);
	if (is_last)
		forget(self, task->pid);
	/* A leader stands for its process until that ends. */
	if (is_last || (rec->id == NSD_EXIT && task->tid != task->pid)) {
		free(told);
	} else if (!table_put_ptr(&self->told, (u32)task->tid, told)) {
		free(told);
		self->failed = true;
	}
}

static bool is_named_by(const struct task *task, const struct nsd_container *rec)
{
	if (rec->cgroup_id)
		return task->state->cgroup_id == rec->cgroup_id;
	for (const struct pidns *ns = task->ns; ns; ns = ns->parent)
		if (ns->inum == rec->ns_inum && ns->start_time == rec->ns_start_time)
			return true;
	return false;
}

/* A name that comes late can bring in tasks whose records have long gone by. */
static bool admit_container(struct scope_filter *self, const struct nsd_container *rec)
{
	u64 time = rec->header.timestamp;
	bool any = false;

	vec_for_each(task, &self->model->tasks) {
		if (!is_named_by(*task, rec) || !is_inside(self, *task, time))
			continue;
		any = true;
		if (holder(self, task_tid(*task), time) == *task)
			promote(self, task_tid(*task), INSIDE, time);
	}
	return any;
}

static void drop_holds(struct scope_filter *self, const struct nsd_mapped *rec)
{
	hold_release(self->hold, rec->flags & NSD_HOLD_NEW_FILE ? rec->file_id : rec->root_id,
		     true);
}

static bool is_kept(struct scope_filter *self, const struct nsd_header *rec)
{
	const struct nsd_program *program = record_as(rec, nsd_program);
	const struct nsd_map *map = record_as(rec, nsd_map);
	const struct known_task *told;
	u64 time = rec->timestamp;

	switch (rec->id) {
	case NSD_SAMPLE:
		return admit(self, record_as(rec, nsd_sample)->tid, time);
	case NSD_MAP:
		return map->flags & NSD_MAP_KERNEL || admit(self, map->pid, time);
	case NSD_MAPPED:
		return admit(self, record_as(rec, nsd_mapped)->pid, time);
	case NSD_PROGRAM:
		return admit(self, record_as(record_bytes(rec, program->task), nsd_task)->pid,
			     time);
	case NSD_CONTAINER:
		return admit_container(self, record_as(rec, nsd_container));
	case NSD_PID_NS:
		/* Its first task is born a moment later. */
		return is_inside(self,
				 holder(self, record_as(rec, nsd_pid_ns)->init_tid, time + DELAY),
				 time);
	case NSD_REFRESH:
		told = table_get_ptr(&self->told, (u32)record_as(rec, nsd_refresh)->tid);
		return told && told->standing;
	default:
		return true;
	}
}

static void judge(struct scope_filter *self, const struct nsd_header *rec)
{
	struct nsd_header *copy = NULL;

	if (rec->id == NSD_CGROUP_MOVE)
		move_threads(self, record_as(rec, nsd_cgroup_move));
	if (record_task(rec))
		judge_task(self, rec);
	else if (is_kept(self, rec))
		copy = pass(self, rec, rec->timestamp);
	else if (rec->id == NSD_MAPPED)
		drop_holds(self, record_as(rec, nsd_mapped));
	if (copy && rec->id == NSD_DUMP_END)
		((struct nsd_dump_end *)copy)->nr_tasks = self->dumped;
	if (rec->id == NSD_DUMP_START)
		self->dumped = 0;
}

/* A task never leaves its PID namespace, so the holds of most outsiders need not wait. */
static bool stays_outside(const struct scope_filter *self, const struct nsd_mapped *rec)
{
	const struct task *task = holder(self, rec->pid, rec->header.timestamp);

	return task && !self->scope.shares_ns && task->ns->level < self->scope.level;
}

/* From here on the chosen are known by their start too, and their pids may go to others. */
static void fix_choice(struct scope_filter *self)
{
	scope_before_prune(self->model, &self->scope);
	self->choice.pids.at[0] = NO_PID;
	self->choice.pids.len = 1;
}

static struct error *resolve(struct scope_filter *self, u64 time)
{
	const struct task_choice *wanted = self->options->processes;
	struct error *err = scope_resolve(self->model, self->options->ns, time, &self->scope);

	if (err || !wanted)
		return err;
	vec_for_each(pid, &wanted->pids) {
		if (!holder(self, *pid, time))
			return error_new(ESRCH, "process %d has ended", *pid);
		if (!vec_push(&self->choice.pids, *pid))
			return error_oom();
	}
	if (!vec_push(&self->choice.pids, NO_PID))
		return error_oom();
	self->scope.choice = &self->choice;
	fix_choice(self);
	return NULL;
}

void scope_filter_await(struct source *filter, s32 pid)
{
	container_of(filter, struct scope_filter, source)->choice.pids.at[0] = pid;
}

static struct error *take(struct scope_filter *self, const struct nsd_header *rec)
{
	struct error *err;

	if (live_model_will_prune(self->model, rec))
		scope_before_prune(self->model, &self->scope);
	err = live_model_apply(self->model, rec);
	if (self->scope.choice && rec->id == NSD_FORK &&
	    record_task(rec)->tid == self->choice.pids.at[0])
		fix_choice(self);
	if (rec->id == NSD_MAPPED && stays_outside(self, record_as(rec, nsd_mapped)))
		drop_holds(self, record_as(rec, nsd_mapped));
	else
		buf_add(&self->delayed.buf, rec, rec->size);
	if (self->due) {
		self->due = max(self->due, rec->timestamp - min(rec->timestamp, DELAY));
	} else if (!err && rec->id == NSD_DUMP_END) {
		self->due = rec->timestamp;
		err = resolve(self, rec->timestamp);
	}
	return err;
}

static struct error *filter_next(struct source *source, const struct nsd_header **rec)
{
	struct scope_filter *self = container_of(source, struct scope_filter, source);
	struct source *inner = self->source.inner;
	const struct nsd_header *next;
	struct error *err = NULL;

	for (bool dry = false; !err && !record_queue_peek(&self->ready);) {
		next = record_queue_peek(&self->delayed);
		if (next && self->due && (next->timestamp <= self->due || inner->ended)) {
			judge(self, record_queue_pop(&self->delayed));
			continue;
		}
		if (dry) {
			source->horizon = next ? next->timestamp : inner->horizon;
			source->ended = inner->ended;
			break;
		}
		err = source_next(inner, &next);
		dry = !next;
		if (!err && next)
			err = take(self, next);
		else if (self->due && inner->horizon > DELAY)
			self->due = max(self->due, inner->horizon - DELAY);
	}
	*rec = record_queue_pop(&self->ready);
	self->failed |= self->delayed.buf.failed || self->ready.buf.failed;
	return err ?: self->failed ? error_oom() : NULL;
}

static void filter_destroy(struct source *source)
{
	struct scope_filter *self = container_of(source, struct scope_filter, source);

	model_destroy(self->model);
	table_for_each(slot, &self->told)
		free(slot->pointer);
	table_deinit(&self->told);
	task_choice_deinit(&self->choice);
	buf_deinit(&self->delayed.buf);
	buf_deinit(&self->ready.buf);
	free(self);
}

struct error *scope_filter_wrap(struct source *inner, const struct nsd_stream_start *start,
				const struct record_options *options, struct hold *hold,
				struct source **ret)
{
	static const struct source_ops ops = { .next = filter_next, .destroy = filter_destroy };
	struct scope_filter *self = source_wrap(inner, &ops, sizeof(*self));

	if (!self)
		return error_oom();
	self->options = options;
	self->hold = hold;
	return source_give(&self->source, live_model_create(start, &self->model), ret);
}
