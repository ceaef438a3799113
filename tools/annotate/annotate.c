// SPDX-License-Identifier: GPL-2.0-or-later
/* Copies the rows in their order, and holds one back while a live capture may still know more. */
#include "annotate/annotate.h"

#include <errno.h>
#include <poll.h>

#include "annotate/asker.h"
#include "annotate/marks.h"
#include "base/host_clock.h"

/* Twice as long as an event may take to come out of nsdump-read. */
#define PIPE_DELAY (400 * NSEC_PER_MSEC)
/* Rows are read on while one waits, so that their waits overlap and their writer is not stopped. */
#define READ_AHEAD ((size_t)32 << 20)

struct job {
	const struct annotate_options *options;
	struct output *out;
	struct annotate_counts *counts;
	struct feed feed;
	struct asker asker;
	struct rows rows;
	struct format *format;
	struct marks marks;
	bool told_limit;
};

/* Takes in what has come on both inputs. If that is no text, waits a little for either first. */
static struct error *pump(struct job *job, bool wants_text, u64 deadline)
{
	struct source *source = job->feed.source;
	struct pollfd fds[] = { { source->ended ? -1 : source->fd, POLLIN },
				{ wants_text && !job->rows.ended ? job->rows.in->fd : -1,
				  POLLIN } };
	u64 now = host_now(), left = deadline - min(deadline, now);
	struct error *err = NULL;
	bool got = false;

	if (wants_text)
		err = rows_fill(&job->rows, now, &got);
	if (!err && !got) {
		err = output_flush(job->out);
		if (!err &&
		    poll(fds, 2, (int)min(left / NSEC_PER_MSEC + 1, (u64)FEED_TICK_MS)) < 0 &&
		    errno != EINTR)
			err = error_errno("cannot wait for rows");
	}
	return err ? err : feed_update(&job->feed);
}

/* When an answer may be given up on; 0 if nothing that is still to come can change it. */
static u64 settles_at(const struct job *job, const struct answer *answer, u64 arrival)
{
	const struct feed *feed = &job->feed;
	u64 wait = job->options->wait;

	if (answer->status == ROW_AMBIGUOUS || answer->time <= feed->known_until)
		return 0;
	/* The module tells how far it has come, and a row is written after its task is born. */
	if (job->options->is_this_machine && feed->model->info.flags & NSD_STREAM_FOLLOW)
		return feed->known_until >= arrival ? 0 : TIME_MAX;
	/* A capture that runs ahead of the clock is a saved one, and its end is worth waiting for. */
	return max(arrival + (answer->state ? min(wait, PIPE_DELAY) : wait),
		   feed->ran_ahead ? feed->ran_ahead + wait : 0);
}

static struct error *answer_row(struct job *job, size_t size, struct answer *answer)
{
	struct error *err = asker_ask(&job->asker, answer);

	while (!err && !job->feed.source->ended && !*job->options->stop) {
		u64 deadline = settles_at(job, answer, rows_arrival(&job->rows, size));

		/* The capture must have been looked at since then, however late we are. */
		if (deadline <= job->feed.updated)
			break;
		err = pump(job, rows_pending(&job->rows).len < READ_AHEAD, deadline);
		if (!err)
			err = asker_ask(&job->asker, answer);
	}
	return err;
}

/* Waiting may have moved the row's text, so it is parsed anew. */
static void note_first(struct job *job, enum row_status status)
{
	struct first_row *first = &job->counts->first[status];
	struct slice value;
	struct row row;

	job->format->ops->parse(job->format, &job->rows, &row);
	value = row.fields[status == ROW_BAD_TIME ? FIELD_OF_TIME : FIELD_OF_ID];
	first->line = job->rows.line + 1;
	if (status != ROW_BAD_ROW && value.len)
		memcpy(first->value, value.at, min(value.len, sizeof(first->value) - 1));
}

static struct error *tell_doubt(struct job *job)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };

	buf_printf(&text, "%s: line %llu: %s", job->rows.in->name, job->rows.line + 1,
		   buf_str(&job->asker.doubt));
	job->asker.doubt.len = 0;
	if (text.failed)
		return error_oom();
	job->options->warn(buf_str(&text));
	return NULL;
}

static struct error *judge_row(struct job *job, const struct row *row, struct answer *answer)
{
	struct error *err = NULL;

	*answer = (struct answer){ .status = ROW_BAD_ROW };
	if (row->limit && !job->told_limit)
		buf_printf(&job->asker.doubt, "%s; such rows are copied, and counted as bad-row",
			   row->limit);
	job->told_limit |= !!row->limit;
	if (row->kind == KIND_ANNOTATED)
		err = error_new(EEXIST, ANNOTATED_ALREADY);
	if (row->kind == KIND_DATA)
		err = asker_take(&job->asker, job->format, row, &answer->status);
	if (!err && answer->status == ROW_OK)
		err = answer_row(job, row->size, answer);
	if (err)
		return error_wrap(err, "%s: line %llu", job->rows.in->name, job->rows.line + 1);
	if (!job->counts->rows[answer->status]++)
		note_first(job, answer->status);
	return job->asker.doubt.len ? tell_doubt(job) : NULL;
}

static struct error *copy_row(struct job *job, const struct row *row)
{
	bool is_marked = row->kind != KIND_BLANK && row->kind != KIND_FOREIGN;
	struct buf *out = &job->out->buf;
	struct answer answer = { .status = ROW_BAD_ROW };
	const char *text;

	if (row->kind != KIND_BLANK && row->kind != KIND_HEADER) {
		struct error *err = judge_row(job, row, &answer);

		if (err)
			return err;
	}
	text = rows_pending(&job->rows).at;
	buf_add(out, text, row->insert_at);
	for (size_t i = 0; is_marked && i < row->padding; i++)
		buf_add_char(out, job->format->pad);
	if (row->kind == KIND_HEADER)
		marks_add_header(job->format, out);
	else if (is_marked)
		marks_add(&job->marks, &job->feed, job->format, &answer, out);
	buf_add(out, text + row->insert_at, row->size - row->insert_at);
	rows_consume(&job->rows, row->size, row->lines);
	return output_drain(job->out);
}

static struct error *find_format(struct job *job)
{
	struct error *err = format_detect(job->options, &job->rows, &job->format);

	if (err || !job->format)
		return error_wrap(err, "%s", job->rows.in->name);
	buf_add(&job->out->buf, rows_pending(&job->rows).at, job->format->preamble);
	rows_consume(&job->rows, job->format->preamble, job->format->preamble_lines);
	return NULL;
}

static struct error *too_long(const struct job *job)
{
	return error_new(
		E2BIG,
		"%s: line %llu: a row is longer than the limit of %zu MiB; shorten it, or close its quote",
		job->rows.in->name, job->rows.line + 1, ROW_MAX >> 20);
}

/* Copies every row that is complete. */
static struct error *copy_rows(struct job *job)
{
	struct error *err = job->format ? NULL : find_format(job);

	while (!err && job->format && rows_pending(&job->rows).len) {
		struct row row;

		job->format->ops->parse(job->format, &job->rows, &row);
		if (row.kind == KIND_INCOMPLETE)
			break;
		err = row.size > ROW_MAX ? too_long(job) : copy_row(job, &row);
	}
	return !err && rows_pending(&job->rows).len > ROW_MAX ? too_long(job) : err;
}

static struct error *run(struct job *job)
{
	struct error *err = feed_start(&job->feed);
	struct slice rest;

	if (!err && !*job->options->stop)
		err = asker_init(&job->asker, &job->feed);
	while (!err && !job->rows.ended && !*job->options->stop) {
		err = pump(job, true, TIME_MAX);
		if (!err)
			err = copy_rows(job);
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
	struct job job = { .options = options,
			   .out = out,
			   .counts = counts,
			   .feed = { .options = options, .source = source },
			   .rows = { .in = in } };
	struct error *err = run(&job);

	if (job.feed.model)
		counts->lost_events = job.feed.model->info.lost_events;
	if (job.format)
		job.format->ops->destroy(job.format);
	marks_deinit(&job.marks);
	rows_deinit(&job.rows);
	asker_deinit(&job.asker);
	feed_deinit(&job.feed);
	return err;
}
