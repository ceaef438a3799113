// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A journal as a queue. It is read like any other reader's, a batch of intervals at a time, so the
 * recorder never waits for a store, and memory does not grow with a backlog. All times here are on
 * the journal's timeline.
 */
#include <errno.h>
#include <strings.h>

#include "cmd/common/choose.h"
#include "cmd/common/wait.h"
#include "cmd/push/place.h"
#include "cmd/push/push.h"

#define LONGEST_POLL (5 * NSEC_PER_SEC)
#define SYMBOLS_PATIENCE (20 * NSEC_PER_SEC) /* between two looks for symbols that are late */
#define MOST_WARNINGS 1000
#define TENANT_HEADER "X-Scope-OrgID:"

struct push_queue {
	struct push *push;
	struct catalog catalog;
	struct journal_place place;
	struct place_file file;
	u64 from; /* the place */
	u64 until; /* --until, or TIME_ANY */
	u64 margin; /* that a recording's end must have grown past an interval's */
	bool has_place; /* it is remembered, so no sample may be passed over or sent twice */
	bool has_summary;
	bool has_selected; /* any batch had what is selected */
	struct error *unselected; /* else why the last did not */
	struct table warnings;
};

static struct error *move_to(struct push_queue *queue, u64 time)
{
	queue->from = time;
	queue->place = place_at(&queue->catalog, time);
	return place_file_write(&queue->file, &queue->place, &queue->push->sender.totals);
}

static u64 end_of(const struct journal_segment *segment)
{
	return segment->boot_time + segment->end;
}

/* The segment that has the place, which moves over a gap; or NULL if all has been sent. */
static const struct journal_segment *find_segment(struct push_queue *queue)
{
	const struct catalog *catalog = &queue->catalog;

	for (size_t i = catalog_find(catalog, queue->from); i < catalog->segments.len; i++) {
		const struct journal_segment *segment = &catalog->segments.at[i];

		if (queue->from > end_of(segment))
			continue;
		queue->from = max(queue->from, segment->boot_time + segment->start);
		return queue->from <= queue->until ? segment : NULL;
	}
	return NULL;
}

/* Intervals go by the monotonic clock, so that the machines of a fleet send at different moments. */
static u64 interval_end(const struct push_queue *queue, const struct journal_segment *segment,
			u64 time)
{
	u64 length = queue->push->interval;

	return time + length - 1 - (time - segment->boot_time) % length;
}

/* Passes over what is too old for the store, without reading it. */
static struct error *skip_old(struct push_queue *queue)
{
	struct sender *sender = &queue->push->sender;
	u64 oldest = sender_oldest(sender);
	const struct journal_segment *segment;
	bool has_moved = false;

	while ((segment = find_segment(queue))) {
		u64 wall = place_at(&queue->catalog, queue->from).wall_time, to;

		if (wall >= oldest)
			break;
		to = min(end_of(segment), queue->until);
		if (oldest - wall <= to - queue->from)
			to = min(to,
				 interval_end(queue, segment, queue->from + (oldest - wall) - 1));
		sender->totals.aged_out_time += to + 1 - queue->from;
		queue->from = to + 1;
		has_moved = true;
	}
	return has_moved ? move_to(queue, queue->from) : NULL;
}

struct push_batch {
	const struct journal_segment *segment; /* that it begins in; NULL if nothing is ready */
	struct window window; /* it has no gap */
	u64 written_after; /* how far the recording goes on past it; TIME_MAX if that has ended */
};

static struct push_batch find_batch(struct push_queue *queue)
{
	const struct journal_segment *first = find_segment(queue), *last = first;
	const struct journal_segment *stop =
		queue->catalog.segments.at + queue->catalog.segments.len;
	u64 length = queue->push->interval, from = queue->from, until, end;
	bool grows;

	if (!first)
		return (struct push_batch){ 0 };
	while (last + 1 < stop && last[1].continues)
		last++;
	grows = last + 1 == stop && queue->catalog.is_recording && queue->has_place;
	end = end_of(last) + 1;
	if (grows)
		end -= min(end - first->boot_time, queue->margin);
	if (grows && queue->push->load.follow)
		end -= (end - first->boot_time) % length;
	if (end <= from)
		return (struct push_batch){ 0 };
	until = interval_end(queue, first, from) + (LONGEST_INTERVAL / length - 1) * length;
	until = min(until, end - 1);
	until = min(until, queue->until);
	/* An interval that was begun is finished with the same requests. */
	if (queue->place.requests_done && queue->place.requests_length)
		until = min(end_of(last), from + queue->place.requests_length - 1);
	return (struct push_batch){ .segment = first,
				    .window = { from, until },
				    .written_after = grows ? end_of(last) - until : TIME_MAX };
}

struct loaded_batch {
	struct loaded_profile lp;
	u64 lost_samples;
};

static void loaded_batch_deinit(struct loaded_batch *loaded)
{
	loaded_profile_deinit(&loaded->lp);
}

static struct error *note_progress(void *context, const struct store_interval *interval)
{
	struct push_queue *queue = context;

	queue->place = place_at(&queue->catalog, queue->from);
	queue->place.requests_done = interval->requests_done;
	queue->place.requests_length = interval->window.until - interval->window.since + 1;
	return place_file_write(&queue->file, &queue->place, &queue->push->sender.totals);
}

static struct error *send_intervals(struct push_queue *queue, const struct push_batch *batch,
				    const struct loaded_batch *loaded)
{
	const struct loaded_profile *lp = &loaded->lp;
	u64 base = batch->window.since - lp->loaded.journal.window.since;
	struct error *err = NULL;

	while (!err && queue->from <= batch->window.until) {
		u64 until = queue->place.requests_done ?
				    batch->window.until :
				    min(interval_end(queue, batch->segment, queue->from),
					batch->window.until);
		struct store_interval interval =
			push_interval(queue->push, lp->profile,
				      (struct window){ queue->from - base, until - base });

		interval.requests_done = queue->place.requests_done;
		interval.note_progress = note_progress;
		interval.context = queue;
		err = interval_send(&interval);
		if (!err && until == batch->window.until)
			queue->push->sender.totals.lost_samples += loaded->lost_samples;
		err = err ?: move_to(queue, until + 1);
	}
	return err;
}

/* A loss belongs to the batch in which it was told. */
static struct error *count_lost(void *context, const struct model *model,
				const struct nsd_header *rec, const struct task_state *state)
{
	struct loaded_batch *loaded = context;
	const struct nsd_lost *lost = record_as(rec, nsd_lost);
	struct window window = loaded->lp.loaded.journal.window;

	if (rec->id == NSD_LOST && lost->kind == NSD_LOST_SAMPLES &&
	    rec->timestamp >= window.since && rec->timestamp <= window.until)
		loaded->lost_samples += lost->count;
	return NULL;
}

/* Each batch reads its segment from the start, and would repeat what that has to say. */
static struct error *load_batch(struct push_queue *queue, const struct push_batch *batch,
				struct loaded_batch *loaded)
{
	struct load_options load = queue->push->load;
	struct error *err;

	load.since = load.until = NULL;
	load.catalog = &queue->catalog;
	load.part = batch->window;
	load.whole_waits = load.any_event = true;
	if (queue->warnings.len > MOST_WARNINGS)
		table_deinit(&queue->warnings);
	cli_warn_once(&queue->warnings);
	loaded->lp.visit = count_lost;
	loaded->lp.context = loaded;
	err = push_load(queue->push, &load, &loaded->lp);
	cli_warn_once(NULL);
	return err;
}

/* The container, the task or the event may come later. Takes @err over. */
static struct error *pass_unselected(struct push_queue *queue, const struct push_batch *batch,
				     struct error *err)
{
	if (queue->push->load.follow && !queue->has_selected && !queue->unselected)
		cli_warn("%s; waiting for it", err->message);
	error_free(queue->unselected);
	queue->unselected = err;
	return move_to(queue, batch->window.until + 1);
}

static struct error *send_batch(struct push_queue *queue, const struct push_batch *batch)
{
	CLEANUP(loaded_batch_deinit) struct loaded_batch loaded = { 0 };
	const struct loaded_profile *lp = &loaded.lp;
	struct error *err = load_batch(queue, batch, &loaded);

	if (err && (err->code == ENOENT || err->code == ESRCH) && lp->loaded.model &&
	    lp->loaded.model->info.has_end)
		return pass_unselected(queue, batch, err);
	if (err)
		return err;
	queue->has_selected = true;
	/* What is sent cannot be named afterwards. */
	if (lp->loaded.journal.awaits_symbols && batch->written_after != TIME_MAX) {
		queue->margin = max(queue->margin, batch->written_after) + SYMBOLS_PATIENCE;
		return NULL;
	}
	queue->margin = JOURNAL_MARGIN;
	/* It says why names are missing. Later batches only add to the totals. */
	if (!queue->has_summary && lp->profile->summary.samples) {
		load_profile_print_summary(lp->profile);
		queue->has_summary = true;
	}
	return send_intervals(queue, batch, &loaded);
}

/* --since matters only while no place is remembered. */
static struct error *choose_start(struct push_queue *queue)
{
	struct model *outline = NULL;
	struct window window;
	struct error *err = model_create(&outline) ?: catalog_outline(&queue->catalog, outline);

	err = err ?: choose_in_outline(&queue->push->load, outline, &window);
	model_destroy(outline);
	if (err)
		return err;
	queue->until = window.until;
	return queue->place.segment_wall ? NULL : move_to(queue, window.since);
}

/* A journal has a place for each store, tenant and selection. */
static struct error *open_state(struct push_queue *queue)
{
	const struct push *push = queue->push;
	const struct load_options *load = &push->load;
	const struct intern *headers = &push->sender.credentials->headers;
	AUTO_FREE char *journal = realpath(load->input, NULL);
	CLEANUP(buf_deinit) struct buf key = { 0 }, path = { 0 };
	struct error *err = NULL;

	buf_printf(&key, "%s\n%s\n%s\n%s\n%s\n%s\n%s", journal ?: load->input,
		   http_endpoint(push->sender.http), load->event ?: "", push->waits ?: "",
		   load->ns ?: "", load->pid ?: "", load->name ?: "");
	for (u32 i = 0; i < headers->entries.len; i++)
		if (!strncasecmp(intern_get(headers, i), TENANT_HEADER, strlen(TENANT_HEADER)))
			buf_printf(&key, "\n%s", (const char *)intern_get(headers, i));
	if (!push->state)
		err = key.failed ? error_oom() : place_default_path(key.data, &path);
	return err ?: place_file_open(&queue->file, push->state ?: buf_str(&path), &queue->place);
}

/* Leaves the catalog empty while a follower waits for its journal to begin. */
static struct error *look_again(struct push_queue *queue, bool is_first)
{
	const struct load_options *load = &queue->push->load;
	struct error *err;
	u64 lost;

	catalog_deinit(&queue->catalog);
	if (load->follow && !is_journal(load->input))
		return NULL;
	err = catalog_open(&queue->catalog, load->input);
	if (err || !queue->catalog.segments.len)
		return err;
	if (is_first)
		err = (queue->has_place ? open_state(queue) : NULL) ?: choose_start(queue);
	queue->from = place_find(&queue->place, &queue->catalog, &lost);
	queue->push->sender.totals.aged_out_time += lost;
	if (!err &&
	    place_at(&queue->catalog, queue->from).segment_wall != queue->place.segment_wall)
		err = move_to(queue, queue->from);
	return err;
}

/* Sends one batch, and sets *@is_idle if none is ready. */
static struct error *step(struct push_queue *queue, bool *is_idle)
{
	struct error *err = skip_old(queue);
	struct push_batch batch = find_batch(queue);

	sender_report_aged_out(&queue->push->sender);
	*is_idle = !batch.segment;
	if (err || *is_idle)
		return err;
	err = send_batch(queue, &batch);
	return error_first(err, place_file_sync(&queue->file));
}

static struct error *follow(struct push_queue *queue)
{
	bool has_begun = false, has_waited = false;
	struct error *err = NULL;

	while (!err) {
		bool is_idle = true;

		err = look_again(queue, !has_begun);
		has_begun |= queue->catalog.segments.len;
		if (!err && queue->catalog.segments.len)
			err = step(queue, &is_idle);
		else if (!err && !has_waited)
			cli_warn("waiting for a journal in %s", queue->push->load.input);
		has_waited = true;
		if (!err &&
		    !sleep_unless_stopped(is_idle ? min(queue->push->interval, LONGEST_POLL) : 0))
			err = error_new(EINTR, "interrupted");
	}
	return err;
}

static struct error *drain(struct push_queue *queue)
{
	struct error *err = look_again(queue, true);
	bool is_idle = !queue->catalog.segments.len;

	while (!err && !is_idle)
		err = stop_is_asked() ? error_new(EINTR, "interrupted") : step(queue, &is_idle);
	if (err || queue->has_selected)
		return err;
	err = queue->unselected;
	queue->unselected = NULL;
	return err;
}

struct error *push_journal(struct push *push)
{
	const struct load_options *load = &push->load;
	struct push_queue queue = {
		.push = push,
		.file = PLACE_FILE_NONE,
		.margin = JOURNAL_MARGIN,
		.has_place = load->follow || push->state || (!load->since && !load->until),
	};
	struct error *err;

	stop_on_signal();
	err = load->follow ? follow(&queue) : drain(&queue);
	place_file_close(&queue.file);
	catalog_deinit(&queue.catalog);
	table_deinit(&queue.warnings);
	error_free(queue.unselected);
	return err;
}
