// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the text of perf script. */
#include <errno.h>
#include <string.h>

#include "import/importer.h"
#include "import/perf_script/frames.h"
#include "import/perf_script/header.h"
#include "import/perf_script/sample_line.h"

/* Of lines such as a shell's prompt or perf's warnings, before the first sample. */
#define MAX_PREAMBLE 32
#define SCRIPT_MAX_LINE (256 << 10)

struct perf_script {
	struct importer base;
	struct input *in;
	struct script_header header;
	struct script_frames frames;
	struct tasks tasks;
	struct intern events; /* their names, by number */

	struct nsd_sample sample; /* the open one */
	struct buf own_frame; /* from its heading; frames on later lines replace it */
	struct buf bare_line; /* the last line, if it is a heading should a frame follow */
	bool is_open;
	bool in_chain; /* no blank line has come since the last frame */
	bool has_heading;

	u64 line_number;
	u64 skipped, first_skipped, late;
	bool alone, started, cut;
	bool lacks_pid, lacks_tid;
};

static void start_stream(struct perf_script *ps, u64 time)
{
	struct nsd_stream_start start = { .source = NSD_SOURCE_PERF_SCRIPT,
					  .clock = ps->header.clock };

	if (!ps->started)
		perf_put_start(start, &ps->header.host, time, &ps->base.queue.buf);
	ps->started = true;
	ps->base.time = max(ps->base.time, time);
}

static void close_sample(struct perf_script *ps)
{
	struct script_frames *frames = &ps->frames;
	struct buf *out = &ps->base.queue.buf;
	size_t at;

	if (!ps->is_open)
		return;
	if (!frames->chain.len && ps->own_frame.len)
		script_frames_add(
			frames,
			(struct slice){ .at = ps->own_frame.data, .len = ps->own_frame.len },
			ps->base.time);
	at = record_begin(out, NSD_SAMPLE);
	ps->sample.nr_kernel = (u16)frames->nr_kernel;
	if (frames->chain.len == PERF_MAX_STACK_DEPTH)
		ps->sample.flags |= NSD_SAMPLE_CUT;
	ps->sample.chain =
		record_add_bytes(out, at, frames->chain.at, frames->chain.len * sizeof(u64));
	record_end(out, at, &ps->sample, ps->base.time);
	frames->chain.len = 0;
	frames->nr_kernel = 0;
	ps->is_open = false;
}

/* As in perf report, cycles:u and cycles are two events. */
static struct error *number_event(struct perf_script *ps, struct slice name)
{
	size_t known = ps->events.entries.len;
	u32 number = intern_add(&ps->events, name.at, name.len);

	if (number == PERF_MAX_EVENTS)
		return error_new(E2BIG, "%s: has more than %d events", ps->in->name,
				 PERF_MAX_EVENTS);
	if (number == INTERN_NONE)
		return error_oom();
	ps->sample.number = (u16)number;
	if (number == known)
		perf_put_event(&(struct perf_event){ .number = (u16)number },
			       intern_get(&ps->events, number), ps->base.time, &ps->base.queue.buf);
	return NULL;
}

static struct error *open_sample(struct perf_script *ps, const struct script_heading *heading)
{
	struct slice frame = script_inline_frame(heading);
	struct nsd_sample *sample = &ps->sample;
	char name[NSD_COMM_LEN] = "";

	close_sample(ps);
	ps->late += heading->time < ps->base.time;
	start_stream(ps, heading->time);
	*sample = (struct nsd_sample){
		.tid = heading->tid,
		.pid = heading->pid,
		.period = max(heading->period, 1ULL),
		.cpu = (u16)min((u32)heading->cpu, (u32)UINT16_MAX),
		.flags = NSD_SAMPLE_NAMED,
	};
	if (heading->name.len)
		memcpy(name, heading->name.at, min(heading->name.len, sizeof(name) - 1));
	if (heading->pid < 0 && heading->tid >= 0) {
		sample->pid = tasks_pid_of(&ps->tasks, heading->tid);
		ps->lacks_pid |= sample->pid < 0;
		sample->pid = sample->pid < 0 ? heading->tid : sample->pid;
	}
	ps->lacks_tid |= !heading->has_id;
	/* ":123" is how perf writes a name that it does not know. */
	tasks_sampled(&ps->tasks, ps->base.time,
		      (struct task_ref){ .pid = sample->pid, .tid = sample->tid },
		      *name && !(*name == ':' && atoi(name + 1) == sample->tid) ? name : NULL, 0);
	ps->own_frame.len = 0;
	buf_add(&ps->own_frame, frame.at, frame.len);
	ps->is_open = true;
	return number_event(ps, heading->event.len ? heading->event : slice_of("samples"));
}

static void skip_line(struct perf_script *ps, u64 line_number)
{
	if (!ps->skipped++)
		ps->first_skipped = line_number;
}

static struct error *take_frame(struct perf_script *ps, struct slice line)
{
	struct script_heading heading = { .pid = -1, .tid = -1, .cpu = -1 };
	struct error *err = NULL;

	if (ps->bare_line.len) {
		script_classify(
			(struct slice){ .at = ps->bare_line.data, .len = ps->bare_line.len },
			&heading);
		ps->has_heading = true;
	}
	/* Without headings, a chain of tabbed lines or else each line is a sample. */
	if (ps->bare_line.len || (!ps->has_heading && (!ps->is_open || *line.at != '\t')))
		err = open_sample(ps, &heading);
	ps->bare_line.len = 0;
	ps->in_chain = true;
	if (!ps->is_open)
		skip_line(ps, ps->line_number);
	else if (!err && !script_frames_add(&ps->frames, slice_trim(line), ps->base.time))
		err = error_new(E2BIG, "%s: line %llu: a call chain has more than %d frames",
				ps->in->name, ps->line_number, SCRIPT_MAX_FRAMES);
	return err;
}

/* The lines of -F +srcline and of a NAMESPACES record say nothing that is needed. */
static bool is_continuation(const struct perf_script *ps, struct slice line)
{
	return slice_starts(line, "\t\t") || (ps->in_chain && slice_starts(line, "  "));
}

static struct error *take_content(struct perf_script *ps, struct slice line)
{
	struct script_heading heading;
	enum script_line kind = script_classify(line, &heading);
	bool is_heading = kind == SCRIPT_HEADING || kind == SCRIPT_BARE_HEADING;
	const char *sideband = is_heading ? slice_find(line, "PERF_RECORD_") : NULL;

	if (kind == SCRIPT_FRAME)
		return take_frame(ps, line);
	if (kind == SCRIPT_HEADING && heading.is_latency)
		return error_new(ENOTSUP,
				 "%s: line %llu is in the layout of 'perf script -L', which cuts "
				 "names short; run it without -L",
				 ps->in->name, ps->line_number);
	if (ps->bare_line.len)
		skip_line(ps, ps->line_number - 1);
	ps->bare_line.len = 0;
	if (sideband && (sideband == line.at || sideband[-1] == ' ')) {
		close_sample(ps);
		start_stream(ps, heading.time);
		ps->has_heading = true;
		script_add_sideband(&ps->tasks, slice_between(sideband, slice_end(line)),
				    ps->base.time);
	} else if (kind == SCRIPT_HEADING || (is_heading && script_inline_frame(&heading).len)) {
		ps->has_heading = true;
		return open_sample(ps, &heading);
	} else if (is_continuation(ps, line)) {
		return NULL;
	} else if (is_heading) {
		buf_add(&ps->bare_line, line.at, line.len);
	} else {
		skip_line(ps, ps->line_number);
	}
	return NULL;
}

static struct error *take_line(struct perf_script *ps, struct slice line)
{
	struct slice trimmed;

	if (!ps->line_number++)
		line = slice_without(line, BYTE_ORDER_MARK);
	trimmed = slice_trim(line);
	if (!trimmed.len) {
		ps->in_chain = false;
		if (!ps->has_heading)
			close_sample(ps);
		return NULL;
	}
	line.len = (size_t)(trimmed.at + trimmed.len - line.at);
	if (ps->line_number == 1 && ps->in->eof && !input_len(ps->in) &&
	    memchr(line.at, '\r', line.len))
		return error_new(EINVAL,
				 "%s: its lines end in a bare CR; pipe it through tr '\\r' '\\n'",
				 ps->in->name);
	if (memchr(line.at, 0, line.len))
		skip_line(ps, ps->line_number);
	else if (slice_starts(line, "# ") || slice_is(line, "#"))
		script_header_add(&ps->header, line);
	else
		return take_content(ps, line);
	return NULL;
}

static void explain(struct perf_script *ps)
{
	if (ps->alone)
		importer_note(&ps->base, TASKS_LACK_NOTE);
	if (ps->alone && ps->lacks_pid)
		importer_note(&ps->base,
			      "gives no pids, so each thread counts as a process; run 'perf "
			      "script -F +pid'");
	if (ps->frames.has_user_names)
		importer_note(&ps->base,
			      "its function names are perf's, which may be another file's "
			      "where a container ran; give perf.data to have them checked");
	if (ps->skipped)
		importer_note(&ps->base,
			      "lines that are no part of a sample were skipped: %llu, from "
			      "line %llu",
			      ps->skipped, ps->first_skipped);
	if (ps->late)
		importer_note(&ps->base,
			      "samples out of order, which were given a later time: %llu",
			      ps->late);
	if (ps->lacks_tid)
		importer_note(&ps->base,
			      "gives no tids, so its samples belong to no task; run 'perf "
			      "script -F +pid,+tid'");
}

static void finish(struct perf_script *ps)
{
	struct buf *out = &ps->base.queue.buf;

	ps->base.finished = true;
	/* That is all that perf script prints for no samples, and all that a failed writer leaves. */
	if (!ps->line_number) {
		record_put(out, NSD_STREAM_START, NULL, 0);
		importer_note(&ps->base, "is empty; did the command that wrote it fail?");
		ps->started = true;
		return;
	}
	if (ps->bare_line.len)
		skip_line(ps, ps->line_number);
	start_stream(ps, 0);
	close_sample(ps);
	tasks_flush(&ps->tasks);
	explain(ps);
	if (ps->cut)
		importer_note(&ps->base, "line %llu has no end, and may be cut short",
			      ps->line_number);
	else
		record_put(out, NSD_STREAM_END, NULL, ps->base.time);
}

static struct error *advance(struct importer *importer)
{
	struct perf_script *ps = container_of(importer, struct perf_script, base);
	struct slice line;
	struct error *err = input_line(ps->in, SCRIPT_MAX_LINE, &line.at, &line.len);

	if (err)
		return err;
	if (line.at) {
		ps->cut = !slice_ends(line, "\n") && !slice_ends(slice_trim(line), ")") &&
			  slice_trim(line).len;
		err = take_line(ps, line);
	} else {
		finish(ps);
	}
	if (!err && (ps->own_frame.failed || ps->bare_line.failed))
		return error_oom();
	return err;
}

static void deinit(struct importer *importer)
{
	struct perf_script *ps = container_of(importer, struct perf_script, base);

	script_frames_deinit(&ps->frames);
	tasks_deinit(&ps->tasks);
	intern_deinit(&ps->events);
	buf_deinit(&ps->own_frame);
	buf_deinit(&ps->bare_line);
	input_close(ps->in);
}

static const struct importer_ops perf_script_ops = { .advance = advance, .deinit = deinit };

/* The text has no magic number: it is perf script's if a sample comes soon, or only a header. */
static struct error *recognize(struct perf_script *ps)
{
	while (!ps->started && ps->skipped <= MAX_PREAMBLE) {
		struct error *err = advance(&ps->base);

		if (err && err->code != E2BIG)
			return err;
		if (err) {
			error_free(err);
			break;
		}
	}
	if (ps->started && (!ps->base.finished || !ps->skipped))
		return NULL;
	return error_new(EMEDIUMTYPE, "%s: is not the text of perf script", ps->in->name);
}

struct error *perf_script_open(struct input *in, bool alone, struct source **ret)
{
	struct perf_script *ps = importer_create(&perf_script_ops, sizeof(*ps), in->name);

	if (!ps) {
		input_close(in);
		return error_oom();
	}
	ps->in = in;
	ps->alone = alone;
	ps->header.clock = NSD_CLOCK_UNKNOWN;
	ps->frames.out = &ps->base.queue.buf;
	ps->tasks.out = &ps->base.queue.buf;
	return source_give(&ps->base.source, recognize(ps), ret);
}
