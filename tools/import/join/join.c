// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The samples' first records are held while the capture is read up to their time; the two are then
 * matched, and merged. The capture always runs a little ahead, through a model of its own, so that
 * a record of perf's can be compared with what the capture is about to say.
 */
#include "import/join/join.h"

#include <errno.h>
#include <string.h>

#include "import/join/notes.h"
#include "live/live.h"

#define OPENING_TIME (3 * NSEC_PER_SEC)
#define OPENING_BYTES ((size_t)8 << 20)

struct join_source {
	struct source source;
	struct source *samples;
	char *name;

	struct join_capture capture;
	struct join_match match;
	struct join_rewrite rewrite;
	struct join_summary summary;

	struct buf opening; /* the samples' first records, from their start record on */
	size_t opening_used;
	u64 opening_end;
	const struct nsd_header *head; /* the samples' next record */
	struct record_queue out;
	u64 time; /* of the last record that went out */
	bool started, matched, samples_whole, finished;
};

static struct error *read_opening(struct join_source *join)
{
	const struct nsd_header *rec;
	u64 first = 0;

	do {
		struct error *err = source_read(join->samples, &rec);

		if (err || !rec)
			return err;
		if (!join->opening.len)
			first = rec->timestamp;
		join->opening_end = max(join->opening_end, rec->timestamp);
		buf_add(&join->opening, rec, rec->size);
	} while (join->opening_end - first < OPENING_TIME && join->opening.len < OPENING_BYTES &&
		 !join->opening.failed);
	return join->opening.failed ? error_oom() : NULL;
}

static bool is_perf(u32 source)
{
	return source == NSD_SOURCE_PERF_DATA || source == NSD_SOURCE_PERF_SCRIPT;
}

static struct error *begin(struct join_source *join, bool piped)
{
	struct error *err = join_capture_read(&join->capture);
	const struct nsd_stream_start *start;

	if (!err && join->capture.model->info.source == NSD_SOURCE_UNKNOWN)
		return error_new(ENODATA, "the capture given with -i is empty or cut short at its "
					  "start, so there is nothing to join samples to");
	if (!err && is_perf(join->capture.model->info.source))
		return error_new(EINVAL, "-i names samples, which cannot take more; give a capture "
					 "with -i, and the samples with --samples");
	if (!err)
		err = read_opening(join);
	if (err)
		return err;
	start = (const void *)join->opening.data;
	if (!join->opening.len || start->header.id != NSD_STREAM_START ||
	    live_source_of(start->source))
		return error_new(EINVAL,
				 "%s: is a capture, which has ids of its own; give it with "
				 "-i, and perf's output with --samples",
				 join->name);
	join->summary.start = start;
	join->match.timeless = !join->opening_end;
	if (start->clock == NSD_CLOCK_UNKNOWN &&
	    start->flags & join->capture.model->info.flags & NSD_STREAM_HAS_REALTIME)
		join->capture.other_offset =
			(s64)(model_to_clock(join->capture.model, NSD_CLOCK_REALTIME, 0) -
			      (u64)start->realtime_offset);
	if (piped && !join->match.timeless)
		join_capture_keep_up(&join->capture, join_map_time(&join->capture, start->clock,
								   join->opening_end));
	return NULL;
}

/* The least or the most that a time of the samples can be on the capture's clock. */
static u64 bound(const struct join_source *join, u64 time, bool most)
{
	u32 clock = join->summary.start->clock;
	u64 mapped = join_map_time(&join->capture, clock, time);
	bool in_doubt = clock == NSD_CLOCK_UNKNOWN && !join->capture.other_offset;
	u64 other = in_doubt ? join_map_time(&join->capture, NSD_CLOCK_LOCAL, time) : mapped;

	if (join->match.timeless)
		return TIME_MAX;
	return most ? max(mapped, other) : min(mapped, other);
}

static u64 time_of(const struct join_source *join, const struct nsd_header *rec)
{
	if (join->match.timeless)
		return join->capture.model->info.last_time;
	return join_map_time(&join->capture, join->match.clock, rec->timestamp);
}

static void pass_capture_record(struct join_source *join, u64 no_later_than)
{
	const struct nsd_header *rec = record_queue_pop(&join->capture.ahead);
	size_t at = join->out.buf.len;

	join->time = max(join->time, min(rec->timestamp, no_later_than));
	join->started = true;
	buf_add(&join->out.buf, rec, rec->size);
	if (!join->out.buf.failed)
		((struct nsd_header *)(void *)(join->out.buf.data + at))->timestamp = join->time;
}

/* What the capture has before the samples goes straight out, however much it is. */
static struct error *read_up_to_samples(struct join_source *join)
{
	const struct nsd_header *start = &join->summary.start->header;
	const struct nsd_header *rec = record_queue_peek(&join->capture.ahead);
	struct error *err;

	if (!rec && !join->capture.ended && !join->capture.caught_up)
		return join_capture_read(&join->capture);
	if (rec &&
	    (join->match.timeless || rec->timestamp < bound(join, start->timestamp, false))) {
		pass_capture_record(join, TIME_MAX);
		return NULL;
	}
	err = join_capture_reach(&join->capture, bound(join, join->opening_end, true));
	if (!err)
		err = error_wrap(join_match(&join->capture, &join->opening, &join->match), "%s",
				 join->name);
	if (err)
		return err;
	join->matched = true;
	join->summary.first_time = time_of(join, start);
	if (!join->started && record_queue_peek(&join->capture.ahead))
		pass_capture_record(join, join->summary.first_time);
	return NULL;
}

static struct error *read_samples(struct join_source *join)
{
	if (join->opening_used == join->opening.len)
		return source_read(join->samples, &join->head);
	join->head = (const void *)(join->opening.data + join->opening_used);
	join->opening_used += join->head->size;
	return NULL;
}

static void finish(struct join_source *join)
{
	join->time = max(join->time, join->capture.model->info.last_time);
	join->summary.name = join->name;
	join_put_notes(&join->rewrite, &join->summary, join->time);
	if (join->samples_whole && join->capture.model->info.has_end)
		record_put(&join->out.buf, NSD_STREAM_END, &(struct nsd_stream_end){ 0 },
			   join->time);
	join->finished = true;
}

static struct error *merge_one(struct join_source *join)
{
	struct error *err = join->head ? NULL : read_samples(join);
	u64 time = join->head ? time_of(join, join->head) : TIME_MAX;
	const struct nsd_header *ours;

	if (!join->head)
		join_capture_let_end(&join->capture);
	if (!err && join->head)
		err = join_capture_reach(&join->capture, time);
	else if (!err && !record_queue_peek(&join->capture.ahead) && !join->capture.ended)
		return join_capture_read(&join->capture);
	if (err)
		return err;
	/* What has just been read may tell of a step of the samples' clock. */
	if (join->head && !join->match.timeless)
		time = time_of(join, join->head);
	ours = record_queue_peek(&join->capture.ahead);
	if (ours && ours->timestamp <= time) {
		pass_capture_record(join, TIME_MAX);
	} else if (join->head) {
		join->time = max(join->time, time);
		join->summary.last_time = time;
		join->samples_whole |= join->head->id == NSD_STREAM_END;
		join_rewrite(&join->rewrite, join->head, join->time);
		join->head = NULL;
	} else {
		finish(join);
	}
	return NULL;
}

static struct error *join_next(struct source *source, const struct nsd_header **rec)
{
	struct join_source *join = container_of(source, struct join_source, source);

	while (!record_queue_peek(&join->out) && !join->finished) {
		struct error *err = join->matched ? merge_one(join) : read_up_to_samples(join);

		if (err || join->out.buf.failed)
			return err ? err : error_oom();
	}
	*rec = record_queue_pop(&join->out);
	source->ended = !*rec;
	return NULL;
}

static void join_stop(struct source *source)
{
	source_stop(container_of(source, struct join_source, source)->capture.source);
}

static void join_destroy(struct source *source)
{
	struct join_source *join = container_of(source, struct join_source, source);

	source_destroy(join->samples);
	join_capture_deinit(&join->capture);
	join_rewrite_deinit(&join->rewrite);
	buf_deinit(&join->opening);
	buf_deinit(&join->out.buf);
	free(join->name);
	free(join);
}

static const struct source_ops join_ops = { .next = join_next,
					    .stop = join_stop,
					    .destroy = join_destroy };

struct error *join_create(struct source *capture, struct source *samples, const char *name,
			  bool piped, struct source **ret)
{
	struct join_source *join = calloc(1, sizeof(*join));
	struct error *err;

	if (!join) {
		source_destroy(capture);
		source_destroy(samples);
		return error_oom();
	}
	*join = (struct join_source){ .source = { .ops = &join_ops, .fd = -1 },
				      .samples = samples,
				      .name = strdup(name),
				      .capture = { .source = capture } };
	join->rewrite = (struct join_rewrite){ .capture = &join->capture,
					       .match = &join->match,
					       .out = &join->out.buf };
	err = join->name ? model_create(&join->capture.model) : error_oom();
	if (!err)
		err = begin(join, piped);
	if (err)
		join_destroy(&join->source);
	else
		*ret = &join->source;
	return err;
}
