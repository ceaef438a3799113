// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The samples' first records are held while the capture is read up to their time; the two are then
 * matched, and merged. The capture always runs a little ahead, through a model of its own, so that
 * a record of perf's can be compared with what the capture is about to say.
 */
#include <errno.h>
#include <string.h>

#include "import/importer.h"
#include "import/join/rewrite.h"
#include "live/live.h"

#define OPENING_TIME (3 * NSEC_PER_SEC)
#define OPENING_BYTES ((size_t)8 << 20)

#define FOLLOW_ADVICE "keep 'nsdump-read --follow' running for as long as perf does"

struct join_source {
	struct importer base;
	struct source *samples;

	struct join_capture capture;
	struct join_match match;
	struct join_rewrite rewrite;
	const struct nsd_stream_start *start; /* the samples' */
	u64 first_time, last_time; /* theirs, on the capture's clock */

	struct buf opening; /* the samples' first records, from their start record on */
	size_t opening_used;
	u64 opening_end;
	const struct nsd_header *head; /* the samples' next record */
	bool started, matched, samples_whole;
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
				 join->base.name);
	join->start = start;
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
	u32 clock = join->start->clock;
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

	join->base.time = max(join->base.time, min(rec->timestamp, no_later_than));
	join->started = true;
	record_put_copy(&join->base.queue.buf, rec, join->base.time);
}

/* What the capture has before the samples goes straight out, however much it is. */
static struct error *read_up_to_samples(struct join_source *join)
{
	const struct nsd_header *start = &join->start->header;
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
				 join->base.name);
	if (err)
		return err;
	join->matched = true;
	join->first_time = time_of(join, start);
	if (!join->started && record_queue_peek(&join->capture.ahead))
		pass_capture_record(join, join->first_time);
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

static double seconds(u64 ns)
{
	return (double)ns / NSEC_PER_SEC;
}

static const char *unmapped_clock(const struct join_capture *capture, u32 clock)
{
	if (model_maps_clock(capture->model, clock))
		return NULL;
	if (clock == NSD_CLOCK_LOCAL)
		return "perf's default clock, the scheduler's, which only the module or BPF can map";
	if (clock == NSD_CLOCK_BOOTTIME)
		return "CLOCK_BOOTTIME, which the capture cannot map";
	if (clock == NSD_CLOCK_REALTIME)
		return "CLOCK_REALTIME, which the capture cannot map";
	if (clock == NSD_CLOCK_UNKNOWN && !capture->other_offset)
		return "a clock, such as CLOCK_MONOTONIC_RAW or CLOCK_TAI, that cannot be mapped";
	return NULL;
}

static void explain_clock(struct join_source *join)
{
	const char *clock = unmapped_clock(&join->capture, join->match.clock);
	u64 local = (u64)model_clock_offset(join->capture.model, NSD_CLOCK_LOCAL, join->base.time);

	if (join->match.timeless)
		importer_note(&join->base,
			      "has no times, so its samples count under each task's last name; "
			      "those of reused ids were left unjoined: %llu",
			      join->rewrite.ambiguous);
	else if (clock && join->match.clock_assumed)
		importer_note(
			&join->base,
			"does not name its clock, and only the module or BPF can map perf's default "
			"one; its times were taken for CLOCK_MONOTONIC, as from 'perf record -k mono'");
	else if (clock)
		importer_note(&join->base,
			      "its times are on %s; they were taken for CLOCK_MONOTONIC, so "
			      "short-lived tasks may be confused; use 'perf record -k mono'",
			      clock);
	else if (join->match.clock_assumed && min(local, -local) > NSEC_PER_MSEC)
		importer_note(&join->base,
			      "does not name its clock; it was taken for perf's default, which "
			      "is %.3f s from CLOCK_MONOTONIC; use 'perf script --header'",
			      seconds(min(local, -local)));
}

static void explain_times(struct join_source *join)
{
	const struct stream_info *info = &join->capture.model->info;
	bool after = join->first_time > info->last_time;

	if (join->match.timeless || !join->rewrite.uncovered)
		return;
	if (after || join->last_time < info->first_time)
		importer_note(
			&join->base,
			"its times do not overlap the capture's: they lie %.3f s %s it, so "
			"the join holds only if this is the same boot and no id was reused; " FOLLOW_ADVICE,
			seconds(after ? join->first_time - info->last_time :
					info->first_time - join->last_time),
			after ? "after" : "before");
	else
		importer_note(&join->base,
			      "%llu of %llu samples were taken while the capture was not "
			      "following births and exits; " FOLLOW_ADVICE,
			      join->rewrite.uncovered, join->rewrite.samples);
}

/* Tells the user what the join assumed, and what it could not do. */
static void put_notes(struct join_source *join)
{
	const char *hostname = record_text(join->start, join->start->hostname);
	const struct stream_info *info = &join->capture.model->info;
	const struct pidns *ns = join->match.ns;

	if (ns->level)
		importer_note(&join->base,
			      "perf ran inside pid:[%u], at level %u, and its ids were "
			      "translated from there",
			      ns->inum, ns->level);
	else if (*hostname && *info->hostname && strcmp(hostname, info->hostname) != 0)
		importer_note(&join->base,
			      "is from the host '%s' and the capture from '%s'; the join holds "
			      "only if these are one machine",
			      hostname, info->hostname);
	explain_clock(join);
	explain_times(join);
	if (join->capture.own_samples)
		record_put_note(&join->base.queue.buf, join->base.time,
				"the capture's own %llu samples were left out in favour of %s",
				join->capture.own_samples, join->base.name);
	if (join->rewrite.without_id)
		importer_note(&join->base,
			      "%llu of %llu samples name no task, as when it had been reaped",
			      join->rewrite.without_id, join->rewrite.samples);
	if (join->rewrite.unknown)
		importer_note(&join->base, "%llu of %llu samples (%.1f%%) are of tasks %s",
			      join->rewrite.unknown, join->rewrite.samples,
			      100.0 * (double)join->rewrite.unknown / (double)join->rewrite.samples,
			      ns->level ? "outside that namespace or unknown to the capture, or of "
					  "idle CPUs" :
					  "that the capture does not know, so their inner ids "
					  "and namespaces are missing");
}

static void finish(struct join_source *join)
{
	join->base.time = max(join->base.time, join->capture.model->info.last_time);
	put_notes(join);
	if (join->samples_whole && join->capture.model->info.has_end)
		record_put(&join->base.queue.buf, NSD_STREAM_END, NULL, join->base.time);
	join->base.finished = true;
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
		join->base.time = max(join->base.time, time);
		join->last_time = time;
		join->samples_whole |= join->head->id == NSD_STREAM_END;
		join_rewrite(&join->rewrite, join->head, join->base.time);
		join->head = NULL;
	} else {
		finish(join);
	}
	return NULL;
}

static struct error *advance(struct importer *importer)
{
	struct join_source *join = container_of(importer, struct join_source, base);

	return join->matched ? merge_one(join) : read_up_to_samples(join);
}

static void deinit(struct importer *importer)
{
	struct join_source *join = container_of(importer, struct join_source, base);

	source_destroy(join->samples);
	join_capture_deinit(&join->capture);
	join_rewrite_deinit(&join->rewrite);
	buf_deinit(&join->opening);
}

static const struct importer_ops join_ops = { .advance = advance, .deinit = deinit };

struct error *join_create(struct source *capture, struct source *samples, const char *name,
			  bool piped, struct source **ret)
{
	struct join_source *join = importer_create(&join_ops, sizeof(*join), name);
	struct error *err;

	if (!join) {
		source_destroy(capture);
		source_destroy(samples);
		return error_oom();
	}
	join->samples = samples;
	join->base.source.inner = join->capture.source = capture;
	join->rewrite = (struct join_rewrite){ .capture = &join->capture,
					       .match = &join->match,
					       .out = &join->base.queue.buf };
	err = model_create(&join->capture.model) ?: begin(join, piped);
	return source_give(&join->base.source, err, ret);
}
