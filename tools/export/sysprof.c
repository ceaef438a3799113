// SPDX-License-Identifier: GPL-2.0-or-later
/* A Sysprof capture, through libsysprof-capture. */
#include <linux/perf_event.h>
#include <string.h>
#include <sys/mman.h>
#include <sysprof-capture.h>
#include <time.h>

#include "base/text.h"
#include "export/export.h"
#include "export/facts.h"
#include "export/lifetimes.h"
#include "export/sysprof_names.h"

/* A record's length has 16 bits, and the library does not check it. */
#define TEXT_MAX 8192
#define FILE_CHUNK ((size_t)32 << 10)

/* Its call graph leaves out a sample with more entries, the marks of contexts included. */
#define DEPTH_MAX 1024

#define COPY_STEP ((size_t)1 << 20)
#define FIRST_SPARE_PID 10000000 /* the kernel's end at 4194304 */
#define NO_CPU (-1)
#define LOG_LEVEL_WARNING 16 /* as GLib numbers it */

struct sysprof {
	const struct profile *profile;
	SysprofCaptureWriter *writer;
	struct lifetimes lifetimes;
	struct sysprof_names names;
	struct table pids; /* a leader -> its pid in the capture, plus 1 */
	struct table taken; /* those pids */
	struct buf text, other_text;
	struct profile_frame cut; /* stands for the frames that do not fit */
	u64 cut_samples;
	s32 spare_pids;
	bool failed;
};

static const char *printable(struct buf *buf, const char *text)
{
	buf->len = 0;
	text_add_printable(buf, text);
	if (buf->len > TEXT_MAX)
		for (buf->len = TEXT_MAX; (buf->data[buf->len] & 0xc0) == 0x80;)
			buf->len--;
	return buf_str(buf);
}

static s64 time_of(const struct sysprof *capture, u64 time)
{
	return (s64)lifetimes_clock(&capture->lifetimes, time);
}

/* Sysprof knows one process for each pid, so later holders of a pid get a spare one. */
static s32 pid_of(struct sysprof *capture, const struct task *task)
{
	u64 known = table_get(&capture->pids, (uintptr_t)task->leader);
	s32 pid = task_pid(task);

	if (known)
		return (s32)(known - 1);
	if (task != capture->profile->model->idle)
		while (pid <= 0 || table_get(&capture->taken, (u64)pid))
			pid = FIRST_SPARE_PID + capture->spare_pids++;
	capture->failed |= !table_put(&capture->taken, (u64)pid, 1) ||
			   !table_put(&capture->pids, (uintptr_t)task->leader, pid + 1ULL);
	return pid;
}

static void add_fact(void *buf, const char *key, const char *text, s64 number)
{
	if (text)
		buf_printf(buf, " %s=%s", key, text);
	else
		buf_printf(buf, " %s=%lld", key, number);
}

/* The name is all that the call graph shows of a process: "spin (host/web, pid 4001/1)". */
static void add_process(struct sysprof *capture, const struct lifetime *life, s32 pid)
{
	CLEANUP(buf_deinit) struct buf name = { 0 };
	const struct task *task = life->task;

	buf_printf(&name, "%s (", facts_name(capture->profile, life->state));
	facts_add_path(&name, capture->profile, life->state);
	for (u32 level = 0; level <= task->ns->level; level++)
		buf_printf(&name, "%s%d", level ? "/" : ", pid ", task->ids[level].vpid);
	buf_add_char(&name, ')');
	capture->failed |= !sysprof_capture_writer_add_process(
		capture->writer, time_of(capture, life->from), NO_CPU, pid,
		printable(&capture->text, buf_str(&name)));
	if (life->ended)
		capture->failed |= !sysprof_capture_writer_add_exit(
			capture->writer, time_of(capture, life->to), NO_CPU, pid);
	capture->failed |= name.failed;
}

static void add_life(struct sysprof *capture, const struct lifetime *life)
{
	CLEANUP(buf_deinit) struct buf facts = { 0 };
	bool process = life->task == life->task->leader;
	s32 pid = pid_of(capture, life->task);

	if (process)
		add_process(capture, life, pid);
	buf_add_str(&facts, facts_name(capture->profile, life->state));
	capture->failed |= !facts_visit(capture->profile, life->state, add_fact, &facts);
	if (life->task->flags & TASK_END_GUESSED)
		add_fact(&facts, "exit", "unseen", 0);
	capture->failed |= !sysprof_capture_writer_add_mark(
		capture->writer, time_of(capture, life->from), NO_CPU, pid,
		(u64)(time_of(capture, life->to) - time_of(capture, life->from)), "Lifetimes",
		process ? "process" : "thread", printable(&capture->text, buf_str(&facts)));
	capture->failed |= facts.failed;
}

static void add_gap(void *context, const char *key, const char *text, s64 unused)
{
	struct sysprof *capture = context;

	capture->failed |=
		!sysprof_capture_writer_add_log(capture->writer, (s64)capture->lifetimes.first,
						NO_CPU, -1, LOG_LEVEL_WARNING, "nsdump", text);
}

static void add_cut_samples(struct sysprof *capture)
{
	char text[80];

	snprintf(text, sizeof(text), "Samples whose stack was too deep for Sysprof: %llu",
		 capture->cut_samples);
	if (capture->cut_samples)
		add_gap(capture, "gap", text, 0);
}

static void add_map(struct sysprof *capture, const struct profile_map_event *event)
{
	const struct profile_mapping *mapping = &capture->profile->mappings.at[event->mapping];
	const struct profile_file *file = &capture->profile->files.at[mapping->file];

	capture->failed |= !sysprof_capture_writer_add_map(
		capture->writer, time_of(capture, max(event->time, capture->lifetimes.first)),
		NO_CPU, pid_of(capture, event->process), mapping->start,
		mapping->start + mapping->length, mapping->offset, 0,
		printable(&capture->text, file->path));
}

static void add_overlay(struct sysprof *capture, const struct profile_root *root)
{
	const struct lifetime *life = lifetimes_find(&capture->lifetimes, root->process);

	if (life)
		capture->failed |= !sysprof_capture_writer_add_overlay(
			capture->writer, time_of(capture, life->from), NO_CPU,
			pid_of(capture, root->process), root->layer,
			printable(&capture->text, root->source),
			printable(&capture->other_text, root->target));
}

static void add_sample(struct sysprof *capture, const struct profile_sample *sample)
{
	const struct profile_stack *stack = &capture->profile->stacks.at[sample->stack];
	const struct task *task = stack->state->task;
	SysprofCaptureAddress chain[DEPTH_MAX], context = 0;
	s32 pid = pid_of(capture, task);
	unsigned int len = 0;

	for (u32 i = 0; i < stack->nr_frames; i++) {
		const struct profile_frame *frame = &capture->profile->frames.at[stack->frames[i]];
		u64 marker = frame->kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;

		if (len + (marker != context) + (i + 1 < stack->nr_frames) >= DEPTH_MAX) {
			chain[len++] = sysprof_names_add(&capture->names, (u32)pid, &capture->cut);
			capture->cut_samples++;
			break;
		}
		if (marker != context)
			chain[len++] = context = marker;
		chain[len++] = sysprof_names_add(&capture->names, (u32)pid, frame);
	}
	capture->failed |= !sysprof_capture_writer_add_sample(
		capture->writer, time_of(capture, sample->time),
		sample->cpu == 0xffff ? NO_CPU : sample->cpu, pid,
		task == task->leader ? pid : task_tid(task), chain, len);
}

static struct error *add_names(struct sysprof *capture)
{
	CLEANUP(buf_deinit) struct buf file = { 0 };
	struct error *err = sysprof_names_encode(&capture->names, capture->profile, &file);

	for (size_t at = 0; !err && at < file.len; at += FILE_CHUNK)
		capture->failed |= !sysprof_capture_writer_add_file(
			capture->writer, time_of(capture, capture->lifetimes.last), NO_CPU, -1,
			SYSPROF_NAMES_FILE, at + FILE_CHUNK >= file.len, (const u8 *)file.data + at,
			min(FILE_CHUNK, file.len - at));
	return err;
}

static struct error *add_all(struct sysprof *capture, const struct export_job *job)
{
	const struct profile *profile = capture->profile;
	struct error *err = lifetimes_collect(&capture->lifetimes, profile);
	double carry = 0;

	if (err)
		return err;
	vec_for_each(life, &capture->lifetimes.list)
		add_life(capture, life);
	vec_for_each(root, &profile->roots)
		add_overlay(capture, root);
	vec_for_each(event, &profile->map_events)
		if (lifetimes_find(&capture->lifetimes, event->process))
			add_map(capture, event);
	for (size_t i = 0; i < profile->samples.len && !capture->failed; i++) {
		job->progress(i, profile->samples.len);
		for (u64 n = profile_even_samples(profile, &profile->samples.at[i], &carry); n; n--)
			add_sample(capture, &profile->samples.at[i]);
	}
	facts_visit_gaps(profile, add_gap, capture);
	add_cut_samples(capture);
	err = add_names(capture);
	if (!err && (capture->failed || !sysprof_capture_writer_flush(capture->writer)))
		return error_errno("cannot build the Sysprof capture");
	return err ?: capture->text.failed || capture->other_text.failed ? error_oom() : NULL;
}

/* The library stamps the header with the present. */
static void set_times(const struct sysprof *capture, SysprofCaptureFileHeader *header)
{
	const struct stream_info *info = &capture->profile->model->info;
	time_t start = (time_t)(model_to_clock(capture->profile->model, NSD_CLOCK_REALTIME,
					       capture->lifetimes.first) /
				NSEC_PER_SEC);
	struct tm tm;

	header->time = (s64)capture->lifetimes.first;
	header->end_time = time_of(capture, capture->lifetimes.last);
	if ((info->flags & NSD_STREAM_HAS_REALTIME) && gmtime_r(&start, &tm))
		strftime(header->capture_time, sizeof(header->capture_time), "%FT%TZ", &tm);
}

static struct error *copy_out(const struct sysprof *capture, int fd, struct output *out)
{
	struct error *err = NULL;
	ssize_t got = 1;

	for (off_t at = 0; !err && got; at += got) {
		char *room = buf_reserve(&out->buf, COPY_STEP);

		if (!room)
			return error_oom();
		got = pread(fd, room, COPY_STEP, at);
		if (got < 0)
			return error_errno("cannot build the Sysprof capture");
		if (!at)
			set_times(capture, (SysprofCaptureFileHeader *)room);
		out->buf.len += (size_t)got;
		err = output_drain(out);
	}
	return err;
}

/* The library truncates and seeks in its file, which a pipe or an appending shell cannot take. */
static struct error *write_sysprof(const struct export_job *job, struct output *out)
{
	struct sysprof capture = { .profile = job->profile,
				   .cut = { .function = "[truncated]",
					    .function_id = job->profile->nr_functions,
					    .file = PROFILE_NONE } };
	int fd = memfd_create("sysprof", MFD_CLOEXEC);
	struct error *err;

	capture.writer = sysprof_capture_writer_new_from_fd(fd, 0); /* takes fd over */
	if (!capture.writer)
		return error_errno("cannot build the Sysprof capture");
	err = add_all(&capture, job);
	err = err ?: copy_out(&capture, fd, out);
	sysprof_capture_writer_unref(capture.writer);
	lifetimes_deinit(&capture.lifetimes);
	sysprof_names_deinit(&capture.names);
	table_deinit(&capture.pids);
	table_deinit(&capture.taken);
	buf_deinit(&capture.text);
	buf_deinit(&capture.other_text);
	return err;
}

const struct exporter sysprof_exporter = {
	.name = "sysprof",
	.suffix = ".syscap",
	.flags = EXPORT_BINARY | EXPORT_TIMED | EXPORT_HIDES_IDLE,
	.write = write_sysprof,
};
