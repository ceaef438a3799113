// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds a task's end by bisection: each segment begins with the tasks that live then. */
#include "journal/reader.h"
#include "journal/seam.h"
#include "model/ending.h"

/* /proc gives start times in ticks. No id is reused within so few. */
#define SAME_START (20 * NSEC_PER_MSEC)

struct end_search {
	const struct catalog *catalog;
	const struct task *task;
	u64 boot_time; /* of its boot, on the timeline */
	u64 shift; /* from that boot's times to the model's */
};

enum presence {
	PRESENT,
	ABSENT,
	UNREADABLE,
};

static bool is_same_start(const struct task *task, u64 time, u32 flags)
{
	flags |= task->flags;
	return (flags & NSD_TASK_NO_START) ||
	       max(task->start_time, time) - min(task->start_time, time) <=
		       (flags & NSD_TASK_COARSE_START ? SAME_START : 0);
}

static bool is_of_process(const struct end_search *search, const struct nsd_task *told)
{
	return told && told->pid == task_pid(search->task) &&
	       is_same_start(search->task->leader, told->pid_start_time + search->shift,
			     told->flags);
}

/* A leader stands for its process. */
static bool is_of_task(const struct end_search *search, const struct nsd_task *told)
{
	const struct task *task = search->task;

	return is_of_process(search, told) &&
	       (task == task->leader ||
		(told->tid == task_tid(task) &&
		 is_same_start(task, told->start_time + search->shift, told->flags)));
}

static enum presence look_at_start(const struct end_search *search,
				   const struct journal_segment *segment)
{
	CLEANUP(source_cleanup) struct source *source = NULL;
	const struct nsd_header *rec;
	struct error *err;

	if (segment->boot_time != search->boot_time)
		return ABSENT;
	err = segment_open(search->catalog, segment, &source);
	while (!err && !(err = source_read(source, &rec)) && rec) {
		const struct nsd_task *told = record_task(rec);

		if (rec->id == NSD_DUMP_END)
			return ABSENT;
		if (rec->id == NSD_LOST && record_as(rec, nsd_lost)->kind == NSD_LOST_BYTES)
			break;
		if (is_of_task(search, told))
			return PRESENT;
	}
	error_free(err);
	return UNREADABLE;
}

/* The first segment from @first on that begins without the task, or else the count of segments. */
static size_t find_first_without(const struct end_search *search, size_t first, size_t *last_with)
{
	const struct journal_segment *at = search->catalog->segments.at;
	size_t gone = search->catalog->segments.len, end = gone;

	/* Most tasks end at once or never, so those two are tried before the middle. */
	for (size_t step = 0; first < end; step++) {
		size_t probe = !step ? first : step == 1 ? end - 1 : first + (end - first) / 2;
		enum presence presence = UNREADABLE;
		size_t read = probe;

		while (read < end && (presence = look_at_start(search, &at[read])) == UNREADABLE)
			read++;
		if (presence == PRESENT) {
			*last_with = read;
			first = read + 1;
		} else {
			gone = presence == ABSENT ? read : gone;
			end = probe;
		}
	}
	return gone;
}

static bool is_about_process(const struct end_search *search, const struct nsd_header *rec)
{
	if (rec->id == NSD_EARLIER_EXEC)
		return record_as(rec, nsd_earlier_exec)->pid == task_pid(search->task);
	return is_of_process(search, record_task(rec));
}

/* With all its threads: the process lasts as long as they do. */
static struct error *follow_process(const struct end_search *search,
				    const struct journal_segment *segment, struct model *model)
{
	CLEANUP(source_cleanup) struct source *source = NULL;
	const struct nsd_header *rec;
	struct error *unread = segment_open(search->catalog, segment, &source), *err = NULL;

	while (!err && !unread && !(unread = source_read(source, &rec)) && rec)
		if (is_about_process(search, rec) &&
		    record_shift((struct nsd_header *)rec, search->shift))
			err = model_apply(model, rec);
	/* Its end is then guessed. */
	error_free(unread);
	return err;
}

static bool take_end(const struct model *own, struct task *wanted)
{
	model_for_each_holder(task, own, own->root, task_tid(wanted)) {
		if (is_same_start(wanted, task->start_time, task->flags) &&
		    task_held_until(task) != TIME_MAX) {
			task_copy_ending(wanted, task);
			return true;
		}
	}
	return false;
}

static void guess_end(struct task *task, u64 time)
{
	struct process process = *task->process;
	struct task known = { .ended = time, .flags = TASK_END_GUESSED, .process = &process };

	process.ended = time;
	task_copy_ending(task, &known);
}

/* In a model of its own, where ids that were reused later cannot end the caller's other tasks. */
struct error *journal_find_end(const struct catalog *catalog, struct journal_part part,
			       struct model *model, const struct task *task)
{
	const struct journal_segment *at = catalog->segments.at;
	size_t last = catalog_find(catalog, part.until);
	u64 base = journal_base(catalog, part);
	struct end_search search = { .catalog = catalog,
				     .task = task,
				     .boot_time = at[last].boot_time,
				     .shift = at[last].boot_time - base };
	size_t gone = find_first_without(&search, last + 1, &last);
	struct model *own = NULL;
	struct error *err = model_create(&own);

	while (!err && last < gone)
		err = follow_process(&search, &at[last++], own);
	if (!err && !take_end(own, (struct task *)task) && gone < catalog->segments.len)
		guess_end(
			(struct task *)task,
			at[gone].boot_time - base +
				(at[gone].boot_time == search.boot_time ? at[gone].start : -1ULL));
	model_destroy(own);
	return err;
}
