// SPDX-License-Identifier: LGPL-2.1-or-later
#include "live/orphans.h"

#define FIRST_DELAY (2 * NSEC_PER_MSEC)
#define LONGEST_DELAY (2 * NSEC_PER_SEC)
#define TID_BITS 22 /* PID_MAX_LIMIT */

struct watched {
	struct watched *parent;
	struct watched *children;
	struct watched *sibling;
	struct watched **link; /* the pointer to this one among its parent's children */
	u64 start_time;
	u64 due;
	u64 delay;
	s32 tid;
	u32 seen_in; /* the last dump that had begun when a record showed it */
	bool present; /* false once it has ended, and while only its children have named it */
	bool exiting;
	bool pending;
};

static u64 key_of(s32 tid, u64 start_time)
{
	return start_time << TID_BITS ^ (u32)tid;
}

static struct watched *find(const struct watch *watch, s32 tid, u64 start_time)
{
	return table_get_ptr(&watch->tasks, key_of(tid, start_time));
}

static struct watched *find_or_add(struct watch *watch, s32 tid, u64 start_time)
{
	struct watched *task = find(watch, tid, start_time);

	if (task)
		return task;
	task = calloc(1, sizeof(*task));
	if (!task || !table_put_ptr(&watch->tasks, key_of(tid, start_time), task)) {
		free(task);
		watch->failed = true;
		return NULL;
	}
	task->tid = tid;
	task->start_time = start_time;
	return task;
}

static bool is_running(const struct watched *task)
{
	return task->present && !task->exiting;
}

static bool is_in_question(const struct watched *task)
{
	return task->present && (task->exiting || (task->parent && !is_running(task->parent)));
}

static void make_pending(struct watch *watch, struct watched *task)
{
	task->due = 0;
	task->delay = FIRST_DELAY;
	watch->due = 0;
	watch->urgent |= is_in_question(task);
	if (!task->pending && !vec_push(&watch->pending, task))
		watch->failed = true;
	task->pending = true;
}

static void set_parent(struct watch *watch, struct watched *task, struct watched *parent)
{
	struct watched *old = task->parent;

	if (old == parent)
		return;
	if (old) {
		*task->link = task->sibling;
		if (task->sibling)
			task->sibling->link = task->link;
		if (!old->present && !old->children)
			make_pending(watch, old);
	}
	task->parent = parent;
	if (!parent)
		return;
	task->link = &parent->children;
	task->sibling = parent->children;
	if (task->sibling)
		task->sibling->link = &task->sibling;
	parent->children = task;
	if (!is_running(parent))
		make_pending(watch, task);
}

static void question_family(struct watch *watch, struct watched *task)
{
	make_pending(watch, task);
	for (struct watched *child = task->children; child; child = child->sibling)
		make_pending(watch, child);
}

static void end(struct watch *watch, struct watched *task)
{
	if (!task || !task->present)
		return;
	task->present = false;
	set_parent(watch, task, NULL);
	question_family(watch, task);
}

static void see(struct watch *watch, const struct nsd_task *seen)
{
	bool exiting = seen->flags & NSD_TASK_EXITING, leads = seen->tid == seen->pid, was_exiting;
	struct watched *task, *parent = NULL;

	if (!leads && !exiting)
		return;
	task = find_or_add(watch, seen->tid, seen->start_time);
	if (!task)
		return;
	was_exiting = task->present && task->exiting;
	task->present = true;
	task->exiting = exiting;
	task->seen_in = watch->dumps;
	if (leads && seen->ppid)
		parent = find_or_add(watch, seen->ppid, seen->ppid_start_time);
	set_parent(watch, task, parent);
	if (exiting && !was_exiting)
		question_family(watch, task);
}

/* Whoever a whole dump and the events beside it did not show has ended unseen. */
static void end_the_missing(struct watch *watch)
{
	table_for_each(slot, &watch->tasks) {
		struct watched *task = slot->pointer;

		if (task->seen_in != watch->dumps)
			end(watch, task);
	}
}

void watch_add(struct watch *watch, const struct nsd_header *rec)
{
	const struct nsd_task *task = record_task(rec);

	if (rec->id == NSD_DUMP_START)
		watch->dumps++;
	else if (rec->id == NSD_DUMP_END)
		end_the_missing(watch);
	else if (task && (rec->id == NSD_TASK || rec->id == NSD_FORK || rec->id == NSD_EXEC))
		see(watch, task);
	else if (task && rec->id == NSD_EXIT &&
		 record_as(rec, nsd_exit)->flags & NSD_EXIT_GROUP_DEAD)
		end(watch, find(watch, task->pid, task->pid_start_time));
}

/* Whether the answer tells anything new. */
static bool learn(struct watch *watch, struct watched *task, const struct nsd_task *answer)
{
	const struct watched *parent = task->parent;
	bool exiting = task->exiting;

	if (!answer || answer->start_time != task->start_time)
		end(watch, task);
	if (answer)
		see(watch, answer);
	return !task->present || task->parent != parent || task->exiting != exiting;
}

static struct error *ask(struct watch *watch, struct watched *task, struct live_session *session,
			 struct buf *out)
{
	const struct nsd_header *answer;
	size_t before = out->len;
	struct error *err = session->source->query(session, task->tid, out, &answer);

	if (err)
		return err;
	task->due = answer->timestamp + task->delay;
	task->delay = min(2 * task->delay, LONGEST_DELAY);
	if (!learn(watch, task, record_task(answer)))
		out->len = before;
	return NULL;
}

/* Leaves only the open questions pending. */
static void tidy(struct watch *watch)
{
	size_t kept = 0;

	watch->due = UINT64_MAX;
	vec_for_each(it, &watch->pending) {
		struct watched *task = *it;

		task->pending = is_in_question(task);
		if (task->pending) {
			watch->pending.at[kept++] = task;
			watch->due = min(watch->due, task->due);
		} else if (!task->present && !task->children) {
			table_remove(&watch->tasks, key_of(task->tid, task->start_time));
			free(task);
		}
	}
	watch->pending.len = kept;
}

struct error *watch_ask(struct watch *watch, u64 now, struct live_session *session, struct buf *out)
{
	struct error *err = NULL;

	if (now >= watch->due) {
		/* By index: an answer can add questions. */
		for (size_t i = 0; !err && i < watch->pending.len; i++) {
			struct watched *task = watch->pending.at[i];

			if (task->due <= now && is_in_question(task))
				err = ask(watch, task, session, out);
		}
		tidy(watch);
	}
	watch->urgent = false;
	return !err && watch->failed ? error_oom() : err;
}

void watch_deinit(struct watch *watch)
{
	table_for_each(slot, &watch->tasks)
		free(slot->pointer);
	table_deinit(&watch->tasks);
	vec_deinit(&watch->pending);
}
