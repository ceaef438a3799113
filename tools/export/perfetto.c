// SPDX-License-Identifier: GPL-2.0-or-later
/* A native Perfetto trace: one packet sequence, with stacks interned when first sampled. */
#include "export/perfetto.h"

#include "capture/runtime_frame.h"
#include "export/export.h"

/* clang-format off */
enum {
	TRACE_PACKET = 1,
	SEQUENCE_CLEARED = 1, SEQUENCE_NEEDS_STATE = 2,
	SNAPSHOT_CLOCK = 1, CLOCK_ID = 1, CLOCK_TIMESTAMP = 2,
	BUILTIN_REALTIME = 1, BUILTIN_MONOTONIC = 3, BUILTIN_BOOTTIME = 6,
	SYSTEM_UTSNAME = 1, UTS_SYSNAME = 1, UTS_RELEASE = 3, UTS_MACHINE = 4,
	DEFAULTS_PERF_SAMPLE = 12, PERF_TIMEBASE = 1,
	TIMEBASE_PERIOD = 1, TIMEBASE_FREQUENCY = 2, TIMEBASE_NAME = 10,
	INTERNED_FUNCTION = 5, INTERNED_FRAME = 6, INTERNED_CALLSTACK = 7, INTERNED_BUILD_ID = 16,
	INTERNED_PATH = 17, INTERNED_MAPPING = 19,
	IID = 1, STRING_BYTES = 2,
	MAPPING_BUILD_ID = 2, MAPPING_PATH = 7,
	FRAME_FUNCTION = 2, FRAME_MAPPING = 3, FRAME_REL_PC = 4,
	CALLSTACK_FRAME = 2,
	SAMPLE_CPU = 1, SAMPLE_PID = 2, SAMPLE_TID = 3, SAMPLE_CALLSTACK = 4, SAMPLE_MODE = 5,
	SAMPLE_COUNT = 6, SAMPLE_LOST = 17,
	MODE_KERNEL = 1, MODE_USER = 2,
};
/* clang-format on */

#define CPU_UNKNOWN 0xffff

/* Which of the profile's things the trace already has. Each one's iid is its index plus 1. */
struct interned {
	bool *files, *functions, *frames, *stacks;
	u64 *counts; /* for each CPU, the sum of its periods so far */
};

s64 perfetto_time(const struct perfetto *trace, u64 time)
{
	const struct model *model = trace->profile->model;
	const struct lifetimes *lifetimes = &trace->lifetimes;

	/* The boot clock begins again at a reboot. */
	if (export_follows_wall(model))
		return (s64)(lifetimes_clock(lifetimes, time) +
			     (u64)model_clock_offset(model, NSD_CLOCK_BOOTTIME, lifetimes->first));
	return (s64)model_to_clock(model, NSD_CLOCK_BOOTTIME, time);
}

size_t perfetto_begin_packet(struct perfetto *trace, u64 time)
{
	size_t packet = pb_begin(trace->buf, TRACE_PACKET);

	pb_int(trace->buf, PACKET_TIMESTAMP, perfetto_time(trace, time));
	pb_int(trace->buf, PACKET_SEQUENCE_ID, 1);
	return packet;
}

static void add_clock(struct buf *buf, u32 id, s64 time)
{
	size_t clock = pb_begin(buf, SNAPSHOT_CLOCK);

	pb_int(buf, CLOCK_ID, id);
	pb_int(buf, CLOCK_TIMESTAMP, time);
	pb_end(buf, clock);
}

static void add_clocks(struct perfetto *trace)
{
	const struct stream_info *info = &trace->profile->model->info;
	u64 time = trace->lifetimes.first;
	size_t packet = perfetto_begin_packet(trace, time);
	size_t snapshot = pb_begin(trace->buf, PACKET_CLOCK_SNAPSHOT);

	add_clock(trace->buf, BUILTIN_BOOTTIME, perfetto_time(trace, time));
	if (info->clock == NSD_CLOCK_MONOTONIC)
		add_clock(trace->buf, BUILTIN_MONOTONIC,
			  (s64)model_to_clock(trace->profile->model, NSD_CLOCK_MONOTONIC, time));
	if (info->flags & NSD_STREAM_HAS_REALTIME)
		add_clock(trace->buf, BUILTIN_REALTIME,
			  (s64)model_to_clock(trace->profile->model, NSD_CLOCK_REALTIME, time));
	pb_end(trace->buf, snapshot);
	pb_end(trace->buf, packet);
}

/* The sequence's first packet. */
static void add_defaults(struct perfetto *trace)
{
	const struct profile *profile = trace->profile;
	struct buf *buf = trace->buf;
	size_t packet = perfetto_begin_packet(trace, trace->lifetimes.first);
	size_t defaults = pb_begin(buf, PACKET_DEFAULTS);
	size_t perf = pb_begin(buf, DEFAULTS_PERF_SAMPLE);
	size_t timebase = pb_begin(buf, PERF_TIMEBASE);

	if (profile->frequency)
		pb_int(buf, TIMEBASE_FREQUENCY, (s64)profile->frequency);
	else if (profile->event_period)
		pb_int(buf, TIMEBASE_PERIOD, (s64)profile->event_period);
	pb_text(buf, TIMEBASE_NAME, *profile->event ? profile->event : "samples");
	pb_end(buf, timebase);
	pb_end(buf, perf);
	pb_end(buf, defaults);
	pb_int(buf, PACKET_SEQUENCE_FLAGS, SEQUENCE_CLEARED);
	pb_end(buf, packet);
}

static void add_system(struct perfetto *trace)
{
	const struct stream_info *info = &trace->profile->model->info;
	struct buf *buf = trace->buf;
	size_t packet = perfetto_begin_packet(trace, trace->lifetimes.first);
	size_t system = pb_begin(buf, PACKET_SYSTEM_INFO);
	size_t uts = pb_begin(buf, SYSTEM_UTSNAME);

	pb_text(buf, UTS_SYSNAME, "Linux");
	pb_text(buf, UTS_RELEASE, info->kernel_release);
	pb_text(buf, UTS_MACHINE, info->arch);
	pb_end(buf, uts);
	pb_end(buf, system);
	pb_end(buf, packet);
}

/* Perfetto shows this count among the trace's data losses. */
static void add_losses(struct perfetto *trace, u64 lost)
{
	size_t packet = perfetto_begin_packet(trace, trace->lifetimes.last);
	size_t sample = pb_begin(trace->buf, PACKET_PERF_SAMPLE);

	pb_int(trace->buf, SAMPLE_LOST, (s64)lost);
	pb_end(trace->buf, sample);
	pb_end(trace->buf, packet);
}

static bool first_use(bool *seen)
{
	bool first = !*seen;

	*seen = true;
	return first;
}

static size_t begin_entry(struct buf *buf, u32 field, u32 index)
{
	size_t entry = pb_begin(buf, field);

	pb_int(buf, IID, index + 1LL);
	return entry;
}

static void intern_text(struct buf *buf, u32 field, u32 index, const char *text)
{
	size_t entry = begin_entry(buf, field, index);

	pb_text(buf, STRING_BYTES, text);
	pb_end(buf, entry);
}

/* One mapping without a range serves every process: frames give their offset in the file. */
static void intern_file(struct buf *buf, const struct profile_file *file, u32 index, u8 language)
{
	CLEANUP(buf_deinit) struct buf path = { 0 };
	size_t entry = begin_entry(buf, INTERNED_BUILD_ID, index);
	size_t bytes = pb_begin(buf, STRING_BYTES);

	for (const char *hex = file->build_id; hex[0] && hex[1]; hex += 2)
		buf_add_char(buf, (char)strtoul((char[]){ hex[0], hex[1], 0 }, NULL, 16));
	pb_end(buf, bytes);
	pb_end(buf, entry);
	/* The importer puts a slash before each part of a path. */
	if (language)
		buf_printf(&path, "[%s]/", language_name(language));
	buf_add_str(&path, file->path + (file->path[0] == '/'));
	intern_text(buf, INTERNED_PATH, index, buf_str(&path));
	buf->failed |= path.failed;
	entry = begin_entry(buf, INTERNED_MAPPING, index);
	pb_int(buf, MAPPING_BUILD_ID, index + 1LL);
	pb_int(buf, MAPPING_PATH, index + 1LL);
	pb_end(buf, entry);
}

static void intern_frame(struct perfetto *trace, struct interned *has, u32 index)
{
	const struct profile *profile = trace->profile;
	const struct profile_frame *frame = &profile->frames.at[index];
	struct buf *buf = trace->buf;
	u64 offset = frame->address;
	size_t entry;

	if (first_use(&has->files[frame->file]))
		intern_file(buf, &profile->files.at[frame->file], frame->file, frame->language);
	if (first_use(&has->functions[frame->function_id]))
		intern_text(buf, INTERNED_FUNCTION, frame->function_id, frame->function);
	if (frame->mapping != PROFILE_NONE)
		offset += profile->mappings.at[frame->mapping].offset -
			  profile->mappings.at[frame->mapping].start;
	entry = begin_entry(buf, INTERNED_FRAME, index);
	pb_int(buf, FRAME_FUNCTION, frame->function_id + 1LL);
	pb_int(buf, FRAME_MAPPING, frame->file + 1LL);
	pb_int(buf, FRAME_REL_PC, (s64)offset);
	pb_end(buf, entry);
}

static void intern_stack(struct perfetto *trace, struct interned *has, u32 index)
{
	const struct profile_stack *stack = &trace->profile->stacks.at[index];
	size_t data = pb_begin(trace->buf, PACKET_INTERNED_DATA), entry;

	for (u32 i = 0; i < stack->nr_frames; i++)
		if (first_use(&has->frames[stack->frames[i]]))
			intern_frame(trace, has, stack->frames[i]);
	entry = begin_entry(trace->buf, INTERNED_CALLSTACK, index);
	for (u32 i = stack->nr_frames; i--;)
		pb_int(trace->buf, CALLSTACK_FRAME, stack->frames[i] + 1LL);
	pb_end(trace->buf, entry);
	pb_end(trace->buf, data);
}

static void add_sample(struct perfetto *trace, struct interned *has,
		       const struct profile_sample *sample)
{
	const struct profile_stack *stack = &trace->profile->stacks.at[sample->stack];
	bool kernel = trace->profile->frames.at[stack->frames[0]].kernel;
	u16 cpu = sample->cpu == CPU_UNKNOWN ? 0 : sample->cpu;
	size_t packet = perfetto_begin_packet(trace, sample->time), begun;
	struct buf *buf = trace->buf;

	pb_int(buf, PACKET_SEQUENCE_FLAGS, SEQUENCE_NEEDS_STATE);
	if (first_use(&has->stacks[sample->stack]))
		intern_stack(trace, has, sample->stack);
	begun = pb_begin(buf, PACKET_PERF_SAMPLE);
	if (sample->cpu != CPU_UNKNOWN)
		pb_int(buf, SAMPLE_CPU, cpu);
	/* Where the process is not known, the thread stands for it rather than the idle task. */
	pb_int(buf, SAMPLE_PID,
	       (u32)(task_pid(stack->state->task) ?: task_tid(stack->state->task)));
	pb_int(buf, SAMPLE_TID, (u32)task_tid(stack->state->task));
	pb_int(buf, SAMPLE_CALLSTACK, sample->stack + 1LL);
	pb_int(buf, SAMPLE_MODE, kernel ? MODE_KERNEL : MODE_USER);
	pb_int(buf, SAMPLE_COUNT, (s64)has->counts[cpu]);
	pb_end(buf, begun);
	pb_end(buf, packet);
}

/* Perfetto's flame graph counts samples. The event's count grows by the periods all the same. */
static void add_even_samples(struct perfetto *trace, struct interned *has,
			     const struct profile_sample *sample, double *carry)
{
	has->counts[sample->cpu == CPU_UNKNOWN ? 0 : sample->cpu] += sample->period;
	for (u64 n = profile_even_samples(trace->profile, sample, carry); n; n--)
		add_sample(trace, has, sample);
}

/* The importer sorts by time and keeps the order of equal times: births go before samples. */
static struct error *add_timeline(struct perfetto *trace, struct interned *has,
				  const struct export_job *job, struct output *out)
{
	const struct profile *profile = trace->profile;
	size_t lifetimes = trace->lifetimes.list.len, samples = profile->samples.len;
	struct error *err = NULL;
	double carry = 0;

	for (size_t born = 0, sampled = 0; !err && born + sampled < lifetimes + samples;) {
		job->progress(born + sampled, lifetimes + samples);
		if (sampled == samples ||
		    (born < lifetimes &&
		     trace->lifetimes.list.at[born].from <= profile->samples.at[sampled].time))
			perfetto_add_birth(trace, &trace->lifetimes.list.at[born++]);
		else
			add_even_samples(trace, has, &profile->samples.at[sampled++], &carry);
		err = output_drain(out);
	}
	for (size_t i = 0; !err && i < lifetimes; i++) {
		perfetto_add_end(trace, &trace->lifetimes.list.at[i]);
		err = output_drain(out);
	}
	return err;
}

static struct error *write_perfetto(const struct export_job *job, struct output *out)
{
	const struct profile *profile = job->profile;
	struct perfetto trace = { .profile = profile, .buf = &out->buf };
	size_t things = profile->files.len + profile->nr_functions + profile->frames.len +
			profile->stacks.len;
	AUTO_FREE bool *seen = calloc(things + 1, sizeof(*seen));
	AUTO_FREE u64 *counts = calloc(CPU_UNKNOWN, sizeof(*counts));
	struct interned has = { .files = seen, .counts = counts };
	struct error *err;

	if (!seen || !counts)
		return error_oom();
	has.functions = has.files + profile->files.len;
	has.frames = has.functions + profile->nr_functions;
	has.stacks = has.frames + profile->frames.len;
	err = lifetimes_collect(&trace.lifetimes, profile);
	if (!err) {
		add_defaults(&trace);
		add_clocks(&trace);
		add_system(&trace);
		perfetto_add_namespaces(&trace);
		err = add_timeline(&trace, &has, job, out);
	}
	if (!err && job->model->info.lost_samples)
		add_losses(&trace, job->model->info.lost_samples);
	lifetimes_deinit(&trace.lifetimes);
	return err;
}

const struct exporter perfetto_exporter = {
	.name = "perfetto",
	.suffix = ".pftrace",
	.flags = EXPORT_BINARY | EXPORT_TIMED | EXPORT_HIDES_IDLE,
	.write = write_perfetto,
};
