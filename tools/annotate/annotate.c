// SPDX-License-Identifier: GPL-2.0-or-later
/* Copies the rows in their order, and holds one back while a live capture may still know more. */
#include "annotate/annotate.h"

#include <errno.h>
#include <poll.h>

#include "annotate/resolver.h"
#include "annotate/cell_cache.h"
#include "base/host_clock.h"

/* Twice as long as an event may take to come out of nsdump-read. */
#define PIPE_DELAY (400 * NSEC_PER_MSEC)
/* Rows are read on while one waits, so that their waits overlap and their writer is not stopped. */
#define READ_AHEAD ((size_t)32 << 20)

struct annotate_job {
	const struct annotate_options *options;
	struct output *out;
	struct annotate_counts *counts;
	struct model_tracker tracker;
	struct resolver resolver;
	struct rows rows;
	struct format *format;
	struct cached_cells *cache;
	bool warned_of_limit;
};

/* Takes in what has come on both inputs. If that is no text, waits a little for either first. */
static struct error *read_inputs(struct annotate_job *job, bool wants_text, u64 deadline)
{
	struct source *source = job->tracker.source;
	struct pollfd fds[] = { { .fd = source->ended ? -1 : source->fd, .events = POLLIN },
				{ .fd = wants_text && !job->rows.ended ? job->rows.in->fd : -1,
				  .events = POLLIN } };
	u64 now = host_now(), left = deadline - min(deadline, now);
	struct error *err = NULL;
	bool got = false;

	if (wants_text)
		err = rows_fill(&job->rows, now, &got);
	if (!err && !got) {
		err = output_flush(job->out);
		if (!err &&
		    poll(fds, 2, (int)min(left / NSEC_PER_MSEC + 1, (u64)TRACKER_TICK_MS)) < 0 &&
		    errno != EINTR)
			err = error_errno("cannot wait for rows");
	}
	return err ? err : tracker_update(&job->tracker);
}

/* When to stop waiting for a better result; 0 if nothing that is still to come can change it. */
static u64 wait_deadline(const struct annotate_job *job, const struct row_result *result,
			 u64 arrival)
{
	const struct model_tracker *tracker = &job->tracker;
	u64 wait = job->options->wait;

	if (result->status == ROW_AMBIGUOUS || result->time <= tracker->known_until)
		return 0;
	/* The module tells how far it has come, and a row is written after its task is born. */
	if (job->options->is_this_machine && tracker->model->info.flags & NSD_STREAM_FOLLOW)
		return tracker->known_until >= arrival ? 0 : TIME_MAX;
	/* A capture that runs ahead of the clock is a saved one, and its end is worth waiting for. */
	return max(arrival + (result->state ? min(wait, PIPE_DELAY) : wait),
		   tracker->ran_ahead ? tracker->ran_ahead + wait : 0);
}

static struct error *resolve_row(struct annotate_job *job, size_t size, struct row_result *result)
{
	struct error *err = resolver_run(&job->resolver, result);

	while (!err && !job->tracker.source->ended && !*job->options->stop) {
		u64 deadline = wait_deadline(job, result, rows_arrival(&job->rows, size));

		/* The capture must have been looked at since then, however late we are. */
		if (deadline <= job->tracker.updated)
			break;
		err = read_inputs(job, rows_pending(&job->rows).len < READ_AHEAD, deadline);
		err = err ?: resolver_run(&job->resolver, result);
	}
	return err;
}

/* Waiting may have moved the row's text, so it is parsed anew. */
static void note_first(struct annotate_job *job, enum row_status status)
{
	struct first_row *first = &job->counts->first[status];
	struct slice value;
	struct parsed_row row;

	job->format->parse(job->format, &job->rows, &row);
	value = row.fields[status == ROW_BAD_TIME ? FIELD_OF_TIME : FIELD_OF_ID];
	first->line = job->rows.line + 1;
	if (status != ROW_BAD_ROW && value.len)
		memcpy(first->value, value.at, min(value.len, sizeof(first->value) - 1));
}

static struct error *emit_warning(struct annotate_job *job)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };

	buf_printf(&text, "%s: line %llu: %s", job->rows.in->name, job->rows.line + 1,
		   buf_str(&job->resolver.warning));
	job->resolver.warning.len = 0;
	if (text.failed)
		return error_oom();
	job->options->warn(buf_str(&text));
	return NULL;
}

static struct error *classify_row(struct annotate_job *job, const struct parsed_row *row,
				  struct row_result *result)
{
	struct error *err = NULL;

	*result = (struct row_result){ .status = ROW_BAD_ROW };
	if (row->limit && !job->warned_of_limit)
		buf_printf(&job->resolver.warning,
			   "%s; such rows are copied, and counted as bad-row", row->limit);
	job->warned_of_limit |= !!row->limit;
	if (row->kind == KIND_ANNOTATED)
		err = error_new(EEXIST, ANNOTATED_ALREADY);
	if (row->kind == KIND_DATA)
		err = resolver_set_row(&job->resolver, job->format, row, &result->status);
	if (!err && result->status == ROW_OK)
		err = resolve_row(job, row->size, result);
	if (err)
		return error_wrap(err, "%s: line %llu", job->rows.in->name, job->rows.line + 1);
	if (!job->counts->rows[result->status]++)
		note_first(job, result->status);
	return job->resolver.warning.len ? emit_warning(job) : NULL;
}

static void add_header(const struct format *format, struct buf *out)
{
	for (size_t i = 0; i < CELLS; i++)
		buf_printf(out, "%c%s%s", format->pad, format->options->prefix, cell_names[i]);
}

/* Such as a line of a stack trace. A row that is past a limit, or has its fields shifted, is not. */
static bool has_no_id(const struct annotate_job *job, const struct parsed_row *row)
{
	if (row->limit)
		return false;
	if (row->kind == KIND_DATA)
		return !slice_trim(row->fields[FIELD_OF_ID]).len;
	return row->kind == KIND_FOREIGN || (row->kind == KIND_BAD && !job->format->has_columns);
}

static struct error *copy_row(struct annotate_job *job, const struct parsed_row *row)
{
	bool is_left = job->options->leave_others && has_no_id(job, row);
	bool is_annotated = !is_left && row->kind != KIND_BLANK && row->kind != KIND_FOREIGN;
	size_t padding = is_annotated ? row->padding : 0;
	struct buf *out = &job->out->buf;
	struct row_result result = { .status = ROW_BAD_ROW };
	const char *text;

	if (is_left) {
		job->counts->others++;
		padding = job->format->has_columns ? row->padding + CELLS : 0;
	} else if (row->kind != KIND_BLANK && row->kind != KIND_HEADER) {
		struct error *err = classify_row(job, row, &result);

		if (err)
			return err;
	}
	text = rows_pending(&job->rows).at;
	buf_add(out, text, row->insert_at);
	for (size_t i = 0; i < padding; i++)
		buf_add_char(out, job->format->pad);
	if (row->kind == KIND_HEADER)
		add_header(job->format, out);
	else if (is_annotated)
		cell_cache_add(&job->cache, &job->tracker, job->format, &result, out);
	buf_add(out, text + row->insert_at, row->size - row->insert_at);
	rows_consume(&job->rows, row->size, row->lines);
	return output_drain(job->out);
}

static struct error *find_format(struct annotate_job *job)
{
	struct error *err = format_detect(job->options, &job->rows, &job->format);

	if (err || !job->format)
		return error_wrap(err, "%s", job->rows.in->name);
	buf_add(&job->out->buf, rows_pending(&job->rows).at, job->format->preamble);
	rows_consume(&job->rows, job->format->preamble, job->format->preamble_lines);
	return NULL;
}

static struct error *too_long(const struct annotate_job *job)
{
	return error_new(
		E2BIG,
		"%s: line %llu: a row is longer than the limit of %zu MiB; shorten it, or close its quote",
		job->rows.in->name, job->rows.line + 1, ROW_MAX >> 20);
}

/* Copies every row that is complete. */
static struct error *copy_rows(struct annotate_job *job)
{
	struct error *err = job->format ? NULL : find_format(job);

	while (!err && job->format && rows_pending(&job->rows).len) {
		struct parsed_row row;

		job->format->parse(job->format, &job->rows, &row);
		if (row.kind == KIND_INCOMPLETE)
			break;
		err = row.size > ROW_MAX ? too_long(job) : copy_row(job, &row);
	}
	return !err && rows_pending(&job->rows).len > ROW_MAX ? too_long(job) : err;
}

static struct error *run(struct annotate_job *job)
{
	struct error *err = tracker_start(&job->tracker);
	struct slice rest;

	if (!err && !*job->options->stop)
		err = resolver_init(&job->resolver, &job->tracker);
	while (!err && !job->rows.ended && !*job->options->stop) {
		err = read_inputs(job, true, TIME_MAX);
		err = err ?: copy_rows(job);
	}
	/* What is left is blank, or the row in the middle of which we were stopped. */
	rest = rows_pending(&job->rows);
	if (!err)
		buf_add(&job->out->buf, rest.at, rest.len);
	return err;
}

struct error *annotate(const struct annotate_options *options, struct source *source,
		       struct input *in, struct output *out, struct annotate_counts *counts)
{
	struct annotate_job job = { .options = options,
				    .out = out,
				    .counts = counts,
				    .tracker = { .options = options, .source = source },
				    .rows = { .in = in } };
	struct error *err = run(&job);

	if (job.tracker.model)
		counts->lost_events = job.tracker.model->info.lost_events;
	if (job.format)
		job.format->destroy(job.format);
	free(job.cache);
	rows_deinit(&job.rows);
	resolver_deinit(&job.resolver);
	model_destroy(job.tracker.model);
	return err;
}
