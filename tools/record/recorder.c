// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/recorder.h"

#include <errno.h>
#include <malloc.h>

#include "base/host_clock.h"
#include "elf/extract.h"
#include "record/cgroups/stage.h"
#include "record/intake.h"
#include "record/kernel_symbols.h"
#include "record/processes/process_tracker.h"
#include "record/scope_filter.h"
#include "record/unwinder.h"

#define WAIT_MS 50
#define SHORT_WAIT_MS 4
/* After so much, the kernel's buffers are emptied again. */
#define BYTES_PER_STEP (1 << 20)
#define POLL_PERIOD (250 * NSEC_PER_MSEC)
#define POLLS_PER_FLUSH 2
#define POLLS_PER_SECOND 4

/* How long files are still copied after a stop, and then how long the consumer is waited for. */
#define HURRIED_COPY (600 * NSEC_PER_MSEC)
#define HURRIED_WRITE (200 * NSEC_PER_MSEC)
/* So long before that, samples stop waiting for unwind tables. */
#define UNWINDER_LEAD (200 * NSEC_PER_MSEC)
#define PATIENT_COPY (120 * NSEC_PER_SEC)
/*
 * How long the first sample waits for the runtimes of processes that are already running, and how
 * long while a slow machine's helpers are still at work on their files.
 */
#define RUNTIMES_PATIENCE (5 * NSEC_PER_SEC)
#define RUNTIMES_PATIENCE_BUSY (30 * NSEC_PER_SEC)
/* For how many polls a helper may do nothing at all. */
#define IDLE_POLLS_RUNNING 60
#define IDLE_POLLS_ENDING 12

/* Of the files' memory, after which those that no longer run are forgotten early. */
#define SWEEP_GROWTH ((u64)4 << 20)

struct recorder {
	struct record_context context;
	struct intake intake;
	struct process_tracker tracker; /* this and the next two are unused without perf events */
	struct unwinder_stage unwinder;
	struct kernel_symbols kernel;
	struct recording recording;
	struct source *stream; /* the last stage before the recording */
	enum recorder_phase phase;
	u64 deadline;
	u64 next_poll;
	u64 dump_flushed; /* when, or 0 */
	u64 forget_after, swept;
	u64 not_held; /* as last noted */
	unsigned int polls;
	bool hurried;
	bool was_behind; /* the last step could not take all the records that were there */
};

static struct error *set_up(struct recorder *recorder, const struct record_options *options)
{
	struct record_context *context = &recorder->context;
	struct intake *intake = &recorder->intake;
	struct error *err = intake_init(intake, options, &recorder->recording);

	if (err)
		return err;
	context->save_all = !options->frequency;
	context->no_arguments = options->no_arguments;
	recorder->forget_after = options->forget_after;
	recorder->swept = host_now();
	if (options->unwind)
		context->extract_flags |= EXTRACT_TABLE;
	else if (options->stack_size || context->save_all) /* perf's samples may have stacks too */
		context->extract_flags |= EXTRACT_UNWIND;
	if (options->lines)
		context->extract_flags |= EXTRACT_LINES;
	context->hold = context->pool.hold = intake->hold;
	context->clocks.realtime_offset = intake->start.realtime_offset;
	context->clocks.boottime_offset = intake->start.boottime_offset;
	recorder->kernel.context = context;
	recorder->kernel.source = live_source_of(intake->start.source);
	process_tracker_init(&recorder->tracker, context, intake->stream);
	recorder->tracker.own_pid = options->own_stacks ? 0 : getpid();
	recorder->tracker.omit_host = record_is_narrow(options);
	/* With a scope, it is not known yet whose file it is. */
	intake->held.preview = record_is_narrow(options) ? NULL : process_tracker_preview;
	intake->held.context = &recorder->tracker;
	recorder->stream = intake->sampler ? &recorder->tracker.source : intake->stream;
	/* It also keeps stray words of the stack out of the kernel's chains of frame pointers. */
	if (intake->sampler && (options->unwind || !options->stack_size)) {
		unwinder_init(&recorder->unwinder, &recorder->tracker);
		recorder->stream = &recorder->unwinder.teller.source;
	}
	if (intake->sampler && options->unwind && options->frequency)
		runtimes_enable(&recorder->tracker.runtimes, intake->sampler, intake->waits.inner);
	return NULL;
}

struct error *recorder_create(const struct record_options *options, struct consumer *consumer,
			      struct recorder **ret)
{
	struct recorder *recorder = calloc(1, sizeof(*recorder));
	struct error *err;

	if (!recorder)
		return error_oom();
	recorder->deadline = UINT64_MAX;
	recording_init(&recorder->recording, consumer);
	recorder->recording.tell = options->tell;
	recorder->recording.forgets = options->forget_after;
	recorder->context.recording = &recorder->recording;
	pool_init(&recorder->context.pool);
	err = set_up(recorder, options);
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
	recorder->recording.tell = NULL;
	recording_fail(&recorder->recording, error_oom());
	pool_close(&recorder->context.pool);
	unwinder_deinit(&recorder->unwinder);
	process_tracker_deinit(&recorder->tracker);
	kernel_symbols_deinit(&recorder->kernel);
	intake_deinit(&recorder->intake);
	recording_deinit(&recorder->recording);
	free(recorder);
}

static struct error *move_records(struct recorder *recorder, bool *more)
{
	struct recording *recording = &recorder->recording;
	struct error *err = intake_pump(&recorder->intake, more);
	bool late = host_now() >= recorder->deadline;
	size_t moved = 0;

	runtimes_pump(&recorder->tracker.runtimes, recorder->stream->horizon);
	recorder->tracker.hurried = late;
	recorder->unwinder.hurried = host_now() + UNWINDER_LEAD >= recorder->deadline;
	if (err || (recording->consumer->congested && !late))
		return err;
	/* Past the deadline, a backlog of samples is only counted. */
	recording->refuses_samples |= late && recorder->was_behind;
	for (const struct nsd_header *rec; moved < BYTES_PER_STEP; moved += rec->size) {
		err = source_next(recorder->stream, &rec);
		if (err || !rec)
			break;
		if (rec->id == NSD_SAMPLE)
			kernel_symbols_add_sample(&recorder->kernel, record_as(rec, nsd_sample));
		if (rec->id == NSD_KERNEL_SYMBOL)
			kernel_symbols_add_loaded(&recorder->kernel,
						  record_as(rec, nsd_kernel_symbol));
		recording_add(recording, rec);
	}
	recorder->was_behind = moved >= BYTES_PER_STEP;
	/* With no samples and no events, time must pass all the same. */
	if (!recorder->was_behind && recorder->stream->horizon != UINT64_MAX)
		recording->now = max(recording->now, recorder->stream->horizon);
	recording->read_until = recorder->context.now;
	if (recorder->stream->ended)
		recording->now = max(recording->now, recording->read_until);
	*more |= recorder->was_behind;
	*more |= kernel_symbols_write(&recorder->kernel);
	*more |= recording_write_files(recording);
	return err;
}

/* These two tell of those since the last call. */
static void note_shortfalls(struct recorder *recorder)
{
	u64 not_held = recorder->context.hold ? hold_shortfall(recorder->context.hold) : 0;

	if (not_held > recorder->not_held)
		recording_note(
			&recorder->recording,
			"%llu files or roots were not held: too many at once, or not fetched in time",
			not_held - recorder->not_held);
	recorder->not_held = not_held;
}

static void note_degraded(struct recorder *recorder)
{
	if (recorder->unwinder.degraded)
		recording_note(
			&recorder->recording,
			"%llu samples have only frame pointers' callers, because unwind tables were not ready in time",
			recorder->unwinder.degraded);
	recorder->unwinder.degraded = 0;
}

/* For a recorder that is left on, and has no end at which to free, to tell or to start afresh. */
static void tidy_up(struct recorder *recorder, u64 now)
{
	if (!recorder->forget_after || (now - recorder->swept < recorder->forget_after &&
					recorder->tracker.files.growth < SWEEP_GROWTH))
		return;
	recorder->swept = now;
	unwinder_keep_files(&recorder->unwinder);
	process_tracker_sweep(&recorder->tracker);
	malloc_trim(0);
	note_shortfalls(recorder);
	note_degraded(recorder);
	recorder->kernel.failed = false;
}

/* Whether it is time for a flush. */
static bool poll_stages(struct recorder *recorder)
{
	bool each_second = recorder->polls % POLLS_PER_SECOND == 0;
	struct pool *pool = &recorder->context.pool;
	u64 now = host_now();

	if (now < recorder->next_poll)
		return false;
	recorder->next_poll = now + POLL_PERIOD;
	if (each_second)
		pool_renew_holds(pool);
	if (recorder->intake.sampler && recorder->phase == RECORDER_RUNNING) {
		process_tracker_poll(&recorder->tracker);
		tidy_up(recorder, now);
		if (each_second)
			kernel_symbols_poll(&recorder->kernel);
	}
	pool_end_stalled(pool, recorder->phase <= RECORDER_RUNNING ? IDLE_POLLS_RUNNING :
								     IDLE_POLLS_ENDING);
	return recorder->polls++ % POLLS_PER_FLUSH == 0;
}

/* Once the first dump and its processes' mappings have reached the output. */
static struct error *begin_sampling(struct recorder *recorder)
{
	u64 patience = pool_is_working(&recorder->context.pool) ? RUNTIMES_PATIENCE_BUSY :
								  RUNTIMES_PATIENCE;
	struct consumer *consumer = recorder->recording.consumer;
	struct error *err;

	if (!recorder->dump_flushed) {
		if (!recorder->recording.dumps || pool_is_scanning(&recorder->context.pool))
			return NULL;
		recorder->dump_flushed = host_now();
		err = consumer->ops->update(consumer, true);
		if (err || consumer->nearly_full || recorder->recording.overflowed)
			return err   ?:
				       error_new(EFBIG,
						 "the statedump alone fills --max-size; raise it");
	}
	if (!consumer->caught_up || (runtimes_are_starting(&recorder->tracker.runtimes) &&
				     host_now() - recorder->dump_flushed < patience))
		return NULL;
	recorder->phase = RECORDER_RUNNING;
	return intake_start(&recorder->intake);
}

static void begin_copying(struct recorder *recorder)
{
	note_shortfalls(recorder);
	if (recorder->intake.sampler)
		kernel_symbols_poll(&recorder->kernel);
	recorder->phase = RECORDER_COPYING;
}

static struct error *advance_phase(struct recorder *recorder, bool more)
{
	struct recording *recording = &recorder->recording;
	struct consumer *consumer = recording->consumer;
	struct pool *pool = &recorder->context.pool;
	u64 now = host_now();

	if (recorder->phase == RECORDER_STARTING)
		return begin_sampling(recorder);
	if (recorder->phase == RECORDER_RUNNING &&
	    (consumer->nearly_full || recording->overflowed)) {
		recording_note(recording,
			       "stopped early, because the capture has reached --max-size");
		recorder_stop(recorder, false);
	}
	if (recorder->phase == RECORDER_DRAINING && recorder->intake.stream->ended)
		begin_copying(recorder);
	if (recorder->phase == RECORDER_COPYING &&
	    ((recorder->tracker.hurried && !recorder->was_behind &&
	      (recorder->hurried || !recorder->kernel.reading)) ||
	     (recorder->stream->ended && !more && !pool->unfinished[JOB_URGENT]))) {
		pool_close(pool);
		kernel_symbols_end(&recorder->kernel);
		note_degraded(recorder);
		recording_end(recording);
		recorder->phase = RECORDER_WRITING;
		return consumer->ops->update(consumer, true);
	}
	if (recorder->phase == RECORDER_WRITING &&
	    (consumer->caught_up ||
	     (recorder->hurried && now >= recorder->deadline + HURRIED_WRITE)))
		recorder->phase = RECORDER_DONE;
	return NULL;
}

static int timeout_ms(const struct recorder *recorder, u64 until)
{
	u64 now = host_now();

	if (!recorder->recording.dumps || recorder->phase == RECORDER_DRAINING)
		return SHORT_WAIT_MS;
	if (recorder->phase != RECORDER_RUNNING || !intake_is_calm(&recorder->intake) ||
	    runtimes_are_eager(&recorder->tracker.runtimes))
		return WAIT_MS;
	until = min(until, recorder->next_poll);
	return until > now ? (int)((until - now) / NSEC_PER_MSEC) + 1 : 0;
}

static struct error *wait_for_work(struct recorder *recorder, int wake_fd, int timeout)
{
	/* While the recording runs, the consumer's news can wait for the next step. */
	int consumer_fd =
		recorder->phase == RECORDER_RUNNING ? -1 : recorder->recording.consumer->fd;
	struct pollfd fds[2 + POOL_HELPERS + INTAKE_FDS + RUNTIMES_MAX] = {
		{ .fd = wake_fd, .events = POLLIN }, { .fd = consumer_fd, .events = POLLIN }
	};
	struct pool *pool = &recorder->context.pool;

	pool_prepare(pool, fds + 2);
	intake_fds(&recorder->intake, fds + 2 + POOL_HELPERS);
	runtimes_fds(&recorder->tracker.runtimes, fds + 2 + POOL_HELPERS + INTAKE_FDS);
	if (poll(fds, ARRAY_SIZE(fds), timeout) < 0)
		return errno == EINTR ? NULL : error_errno("cannot wait for events");
	pool_collect(pool, fds + 2);
	return NULL;
}

struct error *recorder_step(struct recorder *recorder, int wake_fd, u64 until)
{
	struct recording *recording = &recorder->recording;
	bool starting = recorder->phase == RECORDER_STARTING, more = false;
	struct error *err =
		recorder->phase < RECORDER_WRITING ? move_records(recorder, &more) : NULL;

	if (!err)
		err = recording->consumer->ops->update(recording->consumer, poll_stages(recorder));
	if (!err)
		err = advance_phase(recorder, more);
	/* Whoever waits for the start is told before any helper is. */
	if (!err && recorder->phase != RECORDER_DONE &&
	    starting == (recorder->phase == RECORDER_STARTING))
		err = wait_for_work(recorder, wake_fd, more ? 0 : timeout_ms(recorder, until));
	if (!err && recording->error)
		err = error_new(recording->error->code, "%s", recording->error->message);
	return err;
}

enum recorder_phase recorder_phase(const struct recorder *recorder)
{
	return recorder->phase;
}

void recorder_add_process(struct recorder *recorder, pid_t pid)
{
	scope_filter_await(recorder->intake.filter, pid);
}

void recorder_stop(struct recorder *recorder, bool hurry)
{
	recorder->hurried |= hurry;
	recorder->deadline =
		min(recorder->deadline, host_now() + (hurry ? HURRIED_COPY : PATIENT_COPY));
	if (hurry && recorder->intake.cgroups)
		cgroup_stage_hurry(recorder->intake.cgroups);
	if (recorder->phase > RECORDER_RUNNING)
		return;
	recorder->phase = RECORDER_DRAINING;
	source_stop(recorder->intake.stream);
}

struct recording_totals recorder_totals(const struct recorder *recorder)
{
	return recorder->recording.totals;
}

u64 recorder_missed_files(const struct recorder *recorder)
{
	return files_missed(&recorder->tracker.files);
}
