// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/intake.h"

#include <errno.h>
#include <string.h>

#include "capture/merge.h"
#include "containers/source.h"
#include "live/births.h"
#include "live/bpf/report_ring.h"
#include "record/cgroups/stage.h"
#include "record/off_cpu/off_cpu.h"
#include "record/scope_filter.h"

static struct error *open_tasks(struct intake *intake, const struct record_options *wanted,
				struct recording *recording)
{
	struct live_options options = {
		.source = wanted->source,
		.follow = true,
		.follow_may_poll = true,
		.caller_beats = true,
		.no_containers = true,
		.dump_period = wanted->dump_period,
	};
	AUTO_FREE struct nsd_stream_start *start = NULL;
	const struct nsd_header *rec;
	struct source *tasks;
	struct error *err;

	/* Some of the recorder's children parse untrusted files. */
	map_keep_from_children();
	err = live_open(&options, &tasks);
	if (err)
		return err;
	prefetch_init(&intake->tasks, tasks);
	err = source_read(tasks, &rec);
	if (err)
		return err;
	start = malloc(rec->size);
	if (!start)
		return error_oom();
	memcpy(start, rec, rec->size);
	start->recorder_pid = getpid();
	intake->start = *start;
	recording_add(recording, &start->header);
	return NULL;
}

static const struct live_source *source_of(const struct intake *intake)
{
	return live_source_of(intake->start.source);
}

static void open_hold(struct intake *intake, struct recording *recording)
{
	struct error *err = hold_create(source_of(intake), &intake->hold);
	const char *off = err ? NULL : hold_silenced_by();

	if (off)
		recording_note(
			recording,
			"short-lived containers may go unnamed, because the kernel's probes are "
			"switched off; run 'echo 1 >%s'",
			off);
	if (err)
		recording_note(
			recording,
			"short-lived containers may go unnamed, because no files are held: %s",
			err->message);
	else
		prefetch_init(&intake->held, hold_source(intake->hold));
	error_free(err);
}

static struct error *open_sampler(struct intake *intake, const struct record_options *options,
				  struct recording *recording)
{
	struct sampler_options wanted = {
		.events = options->events,
		.nr_events = options->nr_events,
		.frequency = options->frequency,
		.stack_size = options->frequency ? options->stack_size : 0,
		.lifecycle = !source_of(intake)->has_events,
	};
	struct error *err = sampler_create(&wanted, &intake->sampler);

	if (!err || (err->code != EACCES && err->code != ENOSYS) || options->must_sample)
		return err;
	recording_note(recording, "recording only tasks: %s", err->message);
	error_free(err);
	return NULL;
}

static struct error *open_waits(struct intake *intake, const struct record_options *options)
{
	struct off_cpu_options wanted = {
		.frequency = options->frequency,
		.stack_size = options->unwind ? NSD_STACK_MAX : options->stack_size,
		.sweep_period = options->wait_period,
		.number = (u16)options->nr_events ?: 1,
	};
	struct source *waits = NULL;
	struct error *err = options->wait_period ? off_cpu_open(&wanted, &waits) : NULL;

	if (waits)
		prefetch_init(&intake->waits, waits);
	return err;
}

static bool samples_a_clock(const struct record_options *options)
{
	for (size_t i = 0; i < options->nr_events; i++)
		if (perf_is_clock(&options->events[i].attr))
			return true;
	return options->frequency && !options->nr_events;
}

/* Returns the sampler's source, or one that wraps it. */
static struct source *open_deep_stacks(struct intake *intake, const struct record_options *options,
				       struct recording *recording)
{
	struct source *samples = sampler_source(intake->sampler);
	struct error *err;

	if (!options->unwind || !samples_a_clock(options) || !source_of(intake)->copy_stacks)
		return samples;
	if (NSEC_PER_SEC / options->frequency < NSD_STACKS_PERIOD_MIN)
		err = error_new(ERANGE, "they are copied only up to -F %d",
				(int)(NSEC_PER_SEC / NSD_STACKS_PERIOD_MIN));
	else
		err = deep_stacks_create(source_of(intake), samples, &intake->deep);
	if (!err)
		return deep_stacks_source(intake->deep);
	recording_note(recording, "deep stacks will be truncated: %s", err->message);
	error_free(err);
	return samples;
}

/* Another namespace's /proc would show other processes' mappings under our ids. */
static struct error *check_proc(void)
{
	char self[16] = "";

	if (readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	    strtol(self, NULL, 10) == getpid())
		return NULL;
	return error_new(
		ENOENT,
		"/proc is missing or belongs to another PID namespace; run under: unshare --mount-proc");
}

struct error *intake_init(struct intake *intake, const struct record_options *options,
			  struct recording *recording)
{
	/* BPF is slow to load, so it comes before anything that fills a buffer meanwhile. */
	struct error *err = check_proc()			?:
				    open_waits(intake, options) ?:
				    open_tasks(intake, options, recording);
	struct source *sources[INTAKE_FDS] = { &intake->tasks.source };
	struct source *stream;
	size_t count = 1;

	if (!err)
		err = open_sampler(intake, options, recording);
	if (err)
		return err;
	if (intake->sampler && source_of(intake)->hold && !options->no_hold)
		open_hold(intake, recording);
	/* perf tells who has ended, which a last slow walk of /proc is otherwise for. */
	intake->tasks.abrupt = intake->sampler && !source_of(intake)->has_events;
	if (intake->hold)
		sources[count++] = &intake->held.source;
	if (intake->sampler)
		sources[count++] = open_deep_stacks(intake, options, recording);
	if (intake->waits.inner)
		sources[count++] = &intake->waits.source;
	err = merge_create(sources, count, &stream);
	if (!err && !source_of(intake)->has_events)
		err = births_wrap(stream, &intake->start, &stream);
	if (!err)
		err = containers_wrap(stream, namer_start_child, &stream);
	if (!err && record_is_narrow(options))
		err = scope_filter_wrap(stream, &intake->start, options, intake->hold, &stream);
	intake->filter = !err && record_is_narrow(options) ? stream : NULL;
	if (!err && options->cgroup_period)
		err = cgroup_stage_wrap(stream, options->cgroup_period, &stream);
	intake->cgroups = !err && options->cgroup_period ? stream : NULL;
	intake->stream = err ? NULL : stream;
	return err;
}

void intake_deinit(struct intake *intake)
{
	source_cleanup(&intake->stream);
	prefetch_deinit(&intake->tasks);
	prefetch_deinit(&intake->held);
	prefetch_deinit(&intake->waits);
}

struct error *intake_start(struct intake *intake)
{
	struct error *err = intake->waits.inner ? off_cpu_start(intake->waits.inner) : NULL;

	return err ?: intake->sampler ? sampler_start(intake->sampler) : NULL;
}

struct error *intake_pump(struct intake *intake, bool *more)
{
	struct error *err;

	if (intake->sampler)
		sampler_pump(intake->sampler);
	err = intake->deep ? deep_stacks_pump(intake->deep) : NULL;
	err = err ?: prefetch_pump(&intake->waits, more);
	return err ?: prefetch_pump(&intake->tasks, more) ?: prefetch_pump(&intake->held, more);
}

bool intake_is_calm(const struct intake *intake)
{
	return intake->hold &&
	       max(intake->tasks.last_time, intake->held.last_time) <= intake->stream->horizon;
}

void intake_fds(const struct intake *intake, struct pollfd fds[INTAKE_FDS])
{
	fds[0] = (struct pollfd){ .fd = prefetch_fd(&intake->tasks), .events = POLLIN };
	fds[1] = (struct pollfd){ .fd = prefetch_fd(&intake->held), .events = POLLIN };
	fds[2] = (struct pollfd){ .fd = intake->sampler ? sampler_fd(intake->sampler) : -1,
				  .events = POLLIN };
	fds[3] = (struct pollfd){ .fd = intake->deep ? deep_stacks_fd(intake->deep) : -1,
				  .events = POLLIN };
	fds[4] = (struct pollfd){ .fd = prefetch_fd(&intake->waits), .events = POLLIN };
}
