// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds a task's end by bisection: each segment begins with the tasks that live then. */
#include "journal/reader.h"
#include "journal/seam.h"

/* /proc gives start times in ticks. No id is reused within so few. */
#define SAME_START (20 * NSEC_PER_MSEC)

struct end_search {
	const struct catalog *catalog;
	const struct task *task;
	u64 boot_time; /* of its boot, on the timeline */
	u64 shift; /* from that boot's times to the model's */
};

static bool is_of_process(const struct end_search *search, const struct nsd_task *told)
{
	u64 ours = search->task->leader->start_time, its;

	if (!told || told->pid != task_pid(search->task))
		return false;
	its = told->pid_start_time + search->shift;
	return ((told->flags | search->task->flags) & NSD_TASK_NO_START) ||
	       max(ours, its) - min(ours, its) <= SAME_START;
}

/* True also where that cannot be told: an end is then looked for later on. */
static bool lives_at_start(const struct end_search *search, const struct journal_segment *segment)
{
	CLEANUP(source_cleanup) struct source *source = NULL;
	const struct nsd_header *rec;
	struct error *err;

	if (segment->boot_time != search->boot_time)
		return false;
	err = segment_open(search->catalog, segment, &source);
	while (!err && !(err = source_read(source, &rec)) && rec) {
		const struct nsd_task *told = record_task(rec);

		if (rec->id == NSD_DUMP_END)
			return false;
		if (rec->id == NSD_LOST ||
		    (is_of_process(search, told) &&
		     (told->tid == task_tid(search->task) || search->task == search->task->leader)))
			break;
	}
	error_free(err);
	return true;
}

static struct error *apply_exits(const struct end_search *search,
				 const struct journal_segment *segment, struct model *model)
{
	CLEANUP(source_cleanup) struct source *source = NULL;
	u64 known = search->task->leader->seen;
	const struct nsd_header *rec;
	struct error *err = segment_open(search->catalog, segment, &source);

	/* Its end is then guessed. */
	if (err) {
		error_free(err);
		return NULL;
	}
	while (!err && !(err = source_read(source, &rec)) && rec) {
		if ((rec->id != NSD_EXIT && rec->id != NSD_EXEC) ||
		    rec->timestamp + search->shift <= known ||
		    !is_of_process(search, record_task(rec)))
			continue;
		record_shift((struct nsd_header *)rec, search->shift);
		err = model_apply(model, rec);
	}
	return err;
}

struct error *journal_find_end(const struct catalog *catalog, struct journal_part part,
			       struct model *model, const struct task *task)
{
	const struct journal_segment *at = catalog->segments.at;
	size_t last = catalog_find(catalog, part.until), count = catalog->segments.len;
	u64 base = journal_base(catalog, part);
	struct end_search search = { .catalog = catalog,
				     .task = task,
				     .boot_time = at[last].boot_time,
				     .shift = at[last].boot_time - base };
	size_t gone = partition_point(i, last + 1, count, lives_at_start(&search, &at[i]));
	struct error *err = apply_exits(&search, &at[gone - 1], model);
	struct nsd_refresh refresh = { .header.id = NSD_REFRESH, .tid = task_tid(task) };

	if (err || gone == count || task_held_until(task) != TIME_MAX)
		return err;
	refresh.header.timestamp = at[gone].boot_time - base +
				   (at[gone].boot_time == search.boot_time ? at[gone].start : 0);
	return model_apply(model, &refresh.header);
}
