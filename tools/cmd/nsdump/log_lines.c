// SPDX-License-Identifier: GPL-2.0-or-later
/* Which records make a line of nsdump log, and what the line says. */
#include <string.h>

#include "base/text.h"
#include "cmd/common/task_facts.h"
#include "cmd/nsdump/log.h"

/* An exit's outcome follows its command, and should stay in sight. */
#define EXIT_COMMAND_MAX 100
#define COLUMN_MAX 32

static const char *event_name(const struct log_entry *entry)
{
	if (entry->id == NSD_RESUME)
		return "gap";
	return entry->id == NSD_FORK ? "start" : entry->id == NSD_EXEC ? "exec" : "exit";
}

/* The process whose start, exec or end @rec is, or NULL. */
static const struct task *subject_of(const struct model *model, const struct nsd_header *rec)
{
	const struct nsd_task *told = record_task(rec);
	const struct task *task;

	if ((rec->id != NSD_FORK && rec->id != NSD_EXEC && rec->id != NSD_EXIT) || !told ||
	    told->type == NSD_TYPE_KERNEL || (rec->id == NSD_FORK && told->tid != told->pid))
		return NULL;
	task = model_last_holder(model, model->root, told->pid, rec->timestamp);
	if (!task || (rec->id == NSD_EXIT && task->process->end_reports != 1))
		return NULL;
	return task->leader;
}

struct error *log_add(void *context, const struct model *model, const struct nsd_header *rec,
		      const struct task_state *state)
{
	struct log_entry entry = { .time = rec->timestamp, .id = rec->id };
	const struct nsd_lost *lost = record_as(rec, nsd_lost);
	struct task_log *log = context;

	if (rec->id == NSD_LOST && lost->kind == NSD_LOST_EVENTS) {
		entry.lost = lost->count;
		entry.lost_since = lost->since;
	} else if (log->gaps_queued < model->gaps.len) {
		entry.id = NSD_RESUME;
		entry.gap = log->gaps_queued++;
	} else {
		entry.leader = subject_of(model, rec);
		if (!entry.leader || (log->only_failed && rec->id != NSD_EXIT))
			return NULL;
	}
	return vec_push(&log->queue, entry) ? NULL : error_oom();
}

/* On standard error, but in its place among the lines. */
static struct error *print_loss(struct task_log *log, const struct log_entry *entry)
{
	const struct scope *scope = &log->loaded.scope;
	struct buf *text = &log->label;
	struct error *err;

	if (entry->time < scope->since || entry->lost_since > scope_end(scope))
		return NULL;
	err = output_flush(&log->out);
	text->len = 0;
	if (entry->lost)
		buf_printf(text, "%llu ", entry->lost);
	buf_add_str(text, "events were lost before ");
	moment_add_text(text, log->loaded.model, entry->time);
	cli_warn("%s: lines are missing here", buf_str(text));
	return err;
}

/* Fills the column that began at @start, which widens for the lines to come if it must. */
static void end_column(struct buf *buf, size_t start, size_t *width)
{
	size_t len = buf->len - start;

	*width = max(*width, min(len, (size_t)COLUMN_MAX));
	buf_printf(buf, "%*s", (int)(*width - min(len, *width) + 2), "");
}

static void add_place(struct task_log *log, const struct task *leader, u64 time)
{
	const struct model *model = log->loaded.model;
	const struct container *container = model_container(model, task_state_at(leader, time));
	struct buf *buf = &log->out.buf;
	size_t start = buf->len;

	log->label.len = 0;
	if (container)
		container_add_label(&log->label, container);
	else
		pidns_add_label(&log->label, model, leader->ns);
	text_add_printable(buf, buf_str(&log->label));
	end_column(buf, start, &log->label_width);
	start = buf->len;
	task_add_ids(buf, leader);
	end_column(buf, start, &log->ids_width);
}

static void add_outcome(struct buf *buf, const struct task *leader, const struct ending *ending)
{
	buf_add_str(buf, "  -> ");
	ending_add_text(buf, ending);
	if (!(leader->flags & NSD_TASK_NO_START) && ending->time >= leader->start_time) {
		buf_add_str(buf, ending->core_dumped ? ", after " : " after ");
		ending_add_duration(buf, ending->time - leader->start_time);
	}
	if (ending_has_usage(ending)) {
		buf_add_str(buf, " (");
		ending_add_usage(buf, ending);
		buf_add_char(buf, ')');
	}
}

/* Its time and its event. */
static void begin_line(struct task_log *log, const struct log_entry *entry)
{
	struct buf *buf = &log->out.buf;

	if (log->needs_heading) {
		log->label.len = 0;
		moment_add_text(&log->label, log->loaded.model, entry->time);
		buf_printf(buf, "%-*s  EVENT  %-*s  %-*s  COMMAND\n", (int)log->label.len, "TIME",
			   (int)log->label_width, "CONTAINER", (int)log->ids_width, "PID");
		log->needs_heading = false;
	}
	moment_add_text(buf, log->loaded.model, entry->time);
	buf_printf(buf, "  %-5s  ", event_name(entry));
}

static void add_text(struct task_log *log, const struct log_entry *entry,
		     const struct ending *ending)
{
	struct buf *buf = &log->out.buf;
	bool is_exit = entry->id == NSD_EXIT;

	begin_line(log, entry);
	add_place(log, entry->leader, entry->time);
	task_add_command(buf, entry->leader, entry->time, is_exit ? EXIT_COMMAND_MAX : SIZE_MAX);
	if (is_exit)
		add_outcome(buf, entry->leader, ending);
	buf_add_char(buf, '\n');
}

static void begin_json(struct json *json, const struct model *model, const struct log_entry *entry)
{
	json_open(json, NULL, '{');
	json_cell(json, "time", cell_monotonic(model, entry->time, entry->time));
	moment_add_json(json, "wall_time", model, entry->time);
	json_text(json, "event", event_name(entry));
}

static void add_json(struct task_log *log, const struct log_entry *entry,
		     const struct ending *ending)
{
	struct json *json = &(struct json){ .buf = &log->out.buf };

	begin_json(json, log->loaded.model, entry);
	task_add_json(json, log->loaded.model, entry->leader, entry->time, ending);
	json_finish(json);
}

static struct error *warn_of_gap(struct task_log *log, const struct gap *gap)
{
	struct error *err = output_flush(&log->out);

	log->label.len = 0;
	gap_add_text(&log->label, log->loaded.model, gap);
	cli_warn("nothing was recorded %s", buf_str(&log->label));
	return err;
}

/* With --failed every line is a failure, and standard error alone tells of gaps. */
static struct error *print_gap(struct task_log *log, const struct log_entry *entry)
{
	const struct model *model = log->loaded.model;
	const struct gap *gap = &model->gaps.at[entry->gap];
	const struct scope *scope = &log->loaded.scope;
	struct log_entry line = { .time = gap->from, .id = entry->id };
	struct json json = { .buf = &log->out.buf };

	if (!gap_is_in(gap, (struct window){ scope->since, scope_end(scope) }))
		return NULL;
	if (log->only_failed)
		return log->follows ? warn_of_gap(log, gap) : NULL;
	if (log->as_json) {
		begin_json(&json, model, &line);
		gap_add_json(&json, model, gap);
		json_finish(&json);
	} else {
		begin_line(log, &line);
		buf_add_str(json.buf, "nothing was recorded ");
		gap_add_text(json.buf, model, gap);
		buf_add_char(json.buf, '\n');
	}
	return output_drain(&log->out);
}

static struct error *print_entry(struct task_log *log, const struct log_entry *entry)
{
	struct ending ending = { .kind = ENDING_NONE, .time = TIME_MAX };
	const struct model *model = log->loaded.model;

	if (!entry->leader)
		return entry->id == NSD_LOST ? print_loss(log, entry) : print_gap(log, entry);
	if (!scope_holds(model, &log->loaded.scope, entry->leader, entry->time) ||
	    model_recorder_of(model, entry->leader))
		return NULL;
	if (entry->id == NSD_EXIT) {
		ending = task_ending(entry->leader, TIME_ANY);
		/* It goes on: a thread that its source never told of has turned up. */
		if (ending.kind == ENDING_NONE)
			return NULL;
	}
	if (log->only_failed && !ending_failed(&ending)) {
		log->unknown_ends += ending.kind == ENDING_UNKNOWN;
		return NULL;
	}
	if (log->as_json)
		add_json(log, entry, &ending);
	else
		add_text(log, entry, &ending);
	return output_drain(&log->out);
}

struct error *log_print(struct task_log *log, u64 time)
{
	struct error *err = NULL;
	size_t done = 0;

	while (!err && done < log->queue.len && log->queue.at[done].time < time)
		err = print_entry(log, &log->queue.at[done++]);
	if (!done)
		return NULL;
	log->queue.len -= done;
	memmove(log->queue.at, log->queue.at + done, log->queue.len * sizeof(*log->queue.at));
	return err;
}
