// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/recorder.h"

#include <errno.h>

#include "record/intake.h"
#include "record/router.h"
#include "record/spool.h"
#include "elf/extract.h"
#include "base/host_clock.h"

#define ZSTD_LEVEL 1
#define BEAT_MS 50
#define HASTY_BEAT_MS 4
#define RECORDS_PER_STEP 4096
#define POLL_PERIOD (250 * NSEC_PER_MSEC)
#define POLLS_PER_FLUSH 2
#define POLLS_PER_REVIEW 4
/* Past this many unwritten bytes, records stay with the kernel, which counts what it drops. */
#define BACKLOG_MAX ((u64)64 << 20)

/* How long files are still copied after a stop. */
#define HURRIED_END (600 * NSEC_PER_MSEC)
#define HURRIED_WRITE (200 * NSEC_PER_MSEC)
#define CALM_END (120 * NSEC_PER_SEC)
/* For how many polls a helper may do nothing at all. */
#define PATIENCE_RUNNING 60
#define PATIENCE_ENDING 12

struct recorder {
	struct store store;
	struct intake intake;
	struct router router;
	struct spool spool;
	const struct nsd_header *waiting; /* taken from the stream, and not yet routed */
	const struct record_options *options;
	enum recorder_phase phase;
	u64 dumped_size; /* of the capture up to the end of the first dump, or 0 */
	u64 deadline;
	u64 next_poll;
	u64 next_breath;
	unsigned int polls;
	bool hurried;
	bool write_failed;
	bool was_behind; /* the last step could not take all the records that were there */
};

static void set_deadline(struct recorder *recorder, u64 patience)
{
	recorder->deadline = min(recorder->deadline, host_now() + patience);
}

/* In the midst of long work, this keeps the kernel's buffers from overflowing. */
static bool breathe(struct store *store)
{
	struct recorder *recorder = container_of(store, struct recorder, store);
	u64 now = host_now();
	bool more;

	if (now >= recorder->next_breath) {
		recorder->next_breath = now + BEAT_MS * NSEC_PER_MSEC;
		sink_fail(&store->sink, intake_pump(&recorder->intake, &more));
		if (recorder->options->must_hurry())
			set_deadline(recorder, HURRIED_END);
	}
	return now < recorder->deadline && !store->sink.error;
}

static struct error *set_up(struct recorder *recorder, int fd, const char *name)
{
	const struct record_options *options = recorder->options;
	struct store *store = &recorder->store;
	struct error *err;

	store->breathe = breathe;
	store->everything = !options->frequency;
	/* Samples from elsewhere may come with stacks to unwind. */
	if (options->stack_size || store->everything)
		store->extract_flags |= EXTRACT_UNWIND;
	if (options->lines)
		store->extract_flags |= EXTRACT_LINES;
	store->sink.max_size = options->max_size;
	store->sink.tell = options->tell;
	err = spool_init(&recorder->spool, fd, name) ?:
		      capture_writer_create(recorder->spool.queue, name, ZSTD_LEVEL, &store->sink.writer) ?:
		      intake_init(&recorder->intake, options, &store->sink);
	if (err)
		return err;
	store->hold = store->pool.hold = recorder->intake.hold;
	store->realtime_offset = recorder->intake.start.realtime_offset;
	store->boottime_offset = recorder->intake.start.boottime_offset;
	/* With a scope, it is not known yet whose file it is. */
	recorder->intake.held.preview = options->ns ? NULL : spaces_preview;
	recorder->intake.held.context = &recorder->router.spaces;
	router_init(&recorder->router, store, recorder->intake.sampler);
	recorder->router.spaces.omit_host = options->ns;
	return NULL;
}

struct error *recorder_create(const struct record_options *options, int fd, const char *name,
			      struct recorder **ret)
{
	struct recorder *recorder = calloc(1, sizeof(*recorder));
	struct error *err;

	if (!recorder)
		return error_oom();
	recorder->options = options;
	recorder->deadline = UINT64_MAX;
	pool_init(&recorder->store.pool);
	err = set_up(recorder, fd, name);
	if (err)
		recorder_destroy(recorder);
	else
		*ret = recorder;
	return err;
}

void recorder_destroy(struct recorder *recorder)
{
	if (!recorder)
		return;
	/* Nothing more may be written or told. */
	recorder->store.sink.tell = NULL;
	sink_fail(&recorder->store.sink, error_oom());
	pool_close(&recorder->store.pool);
	router_deinit(&recorder->router);
	intake_deinit(&recorder->intake);
	sink_deinit(&recorder->store.sink);
	spool_deinit(&recorder->spool);
	free(recorder);
}

static u64 unwritten(const struct recorder *recorder)
{
	return capture_writer_size(recorder->store.sink.writer) - recorder->spool.written;
}

/* Once the first dump and its processes' mappings are in the file. */
static struct error *begin_sampling(struct recorder *recorder)
{
	struct sink *sink = &recorder->store.sink;

	if (!recorder->dumped_size && !pool_is_scanning(&recorder->store.pool)) {
		sink_flush(sink);
		recorder->dumped_size = capture_writer_size(sink->writer);
		if (sink_nearly_full(sink))
			return error_new(EFBIG, "the statedump alone fills --max-size; raise it");
	}
	if (!recorder->dumped_size || recorder->spool.written < recorder->dumped_size)
		return NULL;
	recorder->phase = RECORDER_RUNNING;
	return recorder->intake.sampler ? sampler_start(recorder->intake.sampler) : NULL;
}

static bool must_wait(struct recorder *recorder, const struct nsd_header *rec)
{
	struct router *router = &recorder->router;
	bool blocked = unwritten(recorder) > BACKLOG_MAX ||
		       (router->has_mappings && !spaces_can_take(&router->spaces, rec));

	return blocked && host_now() < recorder->deadline;
}

static struct error *take_records(struct recorder *recorder, bool *more)
{
	struct error *err = intake_pump(&recorder->intake, more);
	struct source *stream = recorder->intake.stream;
	bool too_late = recorder->phase == RECORDER_DRAINING && host_now() >= recorder->deadline &&
			recorder->was_behind;

	recorder->was_behind = false;
	for (int count = 0; !err; count++) {
		const struct nsd_header *rec = recorder->waiting;

		if (count == RECORDS_PER_STEP) {
			*more = recorder->was_behind = true;
			break;
		}
		err = rec ? NULL : source_next(stream, &rec);
		recorder->waiting = rec && must_wait(recorder, rec) ? rec : NULL;
		if (err || !rec || recorder->waiting)
			break;
		if (too_late && rec->id == NSD_SAMPLE) {
			recorder->store.sink.dropped_samples++;
			continue;
		}
		err = router_add(&recorder->router, rec);
	}
	/* With no samples and no events, time must pass all the same. */
	if (!*more && !recorder->waiting && stream->horizon != UINT64_MAX)
		recorder->store.sink.now = max(recorder->store.sink.now, stream->horizon);
	return err;
}

static void do_chores(struct recorder *recorder)
{
	struct sink *sink = &recorder->store.sink;
	u64 now = host_now();

	if (recorder->phase == RECORDER_RUNNING && sink_nearly_full(sink)) {
		sink_note(sink, "stopped early, because the capture has reached --max-size");
		recorder_stop(recorder, false);
	}
	if (now < recorder->next_poll || recorder->phase > RECORDER_COPYING)
		return;
	recorder->next_poll = now + POLL_PERIOD;
	if (recorder->polls % POLLS_PER_REVIEW == 0)
		pool_renew_holds(&recorder->store.pool);
	if (recorder->phase != RECORDER_STARTING && recorder->phase != RECORDER_COPYING)
		router_poll(&recorder->router, recorder->polls % POLLS_PER_REVIEW == 0);
	pool_end_stalled(&recorder->store.pool,
			 recorder->phase <= RECORDER_RUNNING ? PATIENCE_RUNNING : PATIENCE_ENDING);
	if (recorder->polls++ % POLLS_PER_FLUSH == 0)
		sink_flush(sink);
}

static void put_loss(struct recorder *recorder, enum nsd_loss kind, u64 count)
{
	struct sink *sink = &recorder->store.sink;

	if (!count)
		return;
	sink_begin(sink, NSD_LOST);
	sink_end(sink,
		 &(struct nsd_lost){ .count = count, .since = sink->now, .kind = kind, .cpu = -1 });
}

static void finish(struct recorder *recorder)
{
	struct store *store = &recorder->store;
	struct sink *sink = &store->sink;

	pool_close(&store->pool);
	sink->closing = true;
	put_loss(recorder, NSD_LOST_SAMPLES, sink->dropped_samples);
	put_loss(recorder, NSD_LOST_EVENTS, sink->dropped_events);
	sink_begin(sink, NSD_STREAM_END);
	sink_end(sink, NULL);
	sink_flush(sink);
	spool_finish(&recorder->spool);
	recorder->phase = RECORDER_WRITING;
}

static void advance(struct recorder *recorder)
{
	struct store *store = &recorder->store;
	const size_t *unfinished = store->pool.unfinished;
	u64 short_by;

	if (recorder->phase == RECORDER_DRAINING && recorder->intake.stream->ended &&
	    !recorder->waiting) {
		short_by = store->hold ? hold_shortfall(store->hold) : 0;
		if (short_by)
			sink_note(
				&store->sink,
				"%llu files or roots were not held: too many at once, or not fetched in time",
				short_by);
		router_finish(&recorder->router);
		recorder->phase = RECORDER_COPYING;
	}
	if (recorder->phase == RECORDER_COPYING &&
	    (host_now() >= recorder->deadline || !(unfinished[JOB_QUICK] + unfinished[JOB_URGENT])))
		finish(recorder);
	if (recorder->phase == RECORDER_WRITING &&
	    (recorder->spool.closed ||
	     (recorder->hurried && host_now() >= recorder->deadline + HURRIED_WRITE)))
		recorder->phase = RECORDER_DONE;
}

static int beat_ms(const struct recorder *recorder, u64 until)
{
	u64 now = host_now();

	if (!recorder->waiting && !recorder->dumped_size)
		return HASTY_BEAT_MS;
	if (!recorder->waiting && recorder->phase == RECORDER_DRAINING)
		return HASTY_BEAT_MS;
	if (recorder->phase != RECORDER_RUNNING || !intake_is_calm(&recorder->intake))
		return BEAT_MS;
	until = min(until, recorder->next_poll);
	return until > now ? (int)((until - now) / NSEC_PER_MSEC) + 1 : 0;
}

static struct error *wait_for_work(struct recorder *recorder, int hurry_fd, int timeout_ms)
{
	struct pollfd fds[POOL_HELPERS + INTAKE_FDS + 2];
	struct pool *pool = &recorder->store.pool;

	pool_prepare(pool, fds);
	intake_fds(&recorder->intake, fds + POOL_HELPERS);
	/* While the recording runs, the writer's reports can wait for the next beat. */
	fds[ARRAY_SIZE(fds) - 2] = (struct pollfd){
		.fd = recorder->phase == RECORDER_RUNNING ? -1 : recorder->spool.writer.socket,
		.events = POLLIN,
	};
	fds[ARRAY_SIZE(fds) - 1] = (struct pollfd){ .fd = hurry_fd, .events = POLLIN };
	if (poll(fds, ARRAY_SIZE(fds), timeout_ms) < 0)
		return errno == EINTR ? NULL : error_errno("cannot wait for events");
	pool_collect(pool, fds);
	return NULL;
}

struct error *recorder_step(struct recorder *recorder, int hurry_fd, u64 until)
{
	struct sink *sink = &recorder->store.sink;
	bool starting = recorder->phase == RECORDER_STARTING, more = false;
	struct error *err = take_records(recorder, &more);

	if (!err) {
		err = spool_update(&recorder->spool);
		recorder->write_failed = err;
	}
	if (!err && starting && recorder->router.dumps)
		err = begin_sampling(recorder);
	if (!err) {
		do_chores(recorder);
		advance(recorder);
		spool_announce(&recorder->spool, capture_writer_size(sink->writer));
	}
	/* Whoever waits for the start is told before any helper is. */
	if (!err && recorder->phase != RECORDER_DONE &&
	    starting == (recorder->phase == RECORDER_STARTING))
		err = wait_for_work(recorder, hurry_fd, more ? 0 : beat_ms(recorder, until));
	if (!err && sink->error)
		err = error_new(sink->error->code, "%s", sink->error->message);
	return err;
}

enum recorder_phase recorder_phase(const struct recorder *recorder)
{
	return recorder->phase;
}

void recorder_stop(struct recorder *recorder, bool hurry)
{
	recorder->hurried |= hurry;
	set_deadline(recorder, hurry ? HURRIED_END : CALM_END);
	if (recorder->phase > RECORDER_RUNNING)
		return;
	recorder->phase = RECORDER_DRAINING;
	source_stop(recorder->intake.stream);
}

struct recorder_totals recorder_totals(const struct recorder *recorder)
{
	const struct sink *sink = &recorder->store.sink;
	const struct router *router = &recorder->router;

	return (struct recorder_totals){
		.samples = router->samples,
		.tasks = router->tasks,
		.lost_samples = router->lost_samples + sink->dropped_samples,
		.lost_events = router->lost_events + sink->dropped_events,
		.missed_files = router->spaces.files.missed,
		.unwritten = recorder->write_failed ? 0 : unwritten(recorder),
		.size = recorder->spool.written,
	};
}
