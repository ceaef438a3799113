// SPDX-License-Identifier: GPL-2.0-or-later
/* The process ends with the conversion, so nothing is released. */
#include "import/lttng/lttng.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "import/lttng/changes.h"
#include "import/lttng/dump.h"

/* LTTng dumps its state as a session starts. */
#define DUMP_DUE_NS NSEC_PER_SEC

enum role {
	ROLE_OTHER,
	ROLE_DUMP_START,
	ROLE_DUMP_STATE,
	ROLE_DUMP_NAMESPACE,
	ROLE_DUMP_END,
	ROLE_SAMPLE,
};

struct kind {
	enum role role;
	change_decoder decode;
	u16 number; /* of its sample event */
};

struct converter {
	const char *name;
	const struct trace_list *traces;
	struct output *out;
	struct trace_tasks tasks;
	struct trace_dump dump;
	struct table kinds; /* by event class */
	u64 first_time;
	u64 last_time;
	u64 events;
	u64 early_losses;
	u32 dumps;
	u32 sample_events;
	bool started;
	bool in_dump;
	bool from_perf;
	bool from_us;
};

static void put_loss(struct converter *conv, u64 count, u64 since)
{
	struct nsd_lost lost = {
		.count = count,
		.since = since,
		.kind = conv->from_perf ? NSD_LOST_SAMPLES : NSD_LOST_EVENTS,
		.cpu = -1,
	};

	record_put(&conv->out->buf, NSD_LOST, &lost, conv->last_time);
}

static void put_start(struct converter *conv, const struct ctf_event *event)
{
	struct nsd_stream_start start = { .source = NSD_SOURCE_LTTNG };
	const char *tracer = ctf_env(event, "tracer_name");
	struct buf *out = &conv->out->buf;
	size_t at = record_begin(out, NSD_STREAM_START);
	bool perf = !strcmp(tracer, "perf");
	struct ctf_clock clock;

	conv->from_perf = perf;
	conv->from_us = !strcmp(tracer, "nsstatedump");
	conv->started = true;
	conv->first_time = event->time;
	ctf_clock(event, conv->traces->has_ctf2, &clock);
	start.clock = strcmp(clock.name, "monotonic") ? NSD_CLOCK_UNKNOWN : NSD_CLOCK_MONOTONIC;
	if (ctf_declares(event, "sched_process_fork") && ctf_declares(event, "sched_process_exit"))
		start.flags |= NSD_STREAM_FOLLOW;
	if (clock.from_epoch) {
		start.flags |= NSD_STREAM_HAS_REALTIME;
		start.realtime_offset = clock.offset;
	}
	/* LTTng gives its clock the boot id as its UUID; perf makes one up. */
	start.boot_id = record_add_text(out, at, perf ? "" : clock.uuid);
	start.arch = record_add_text(out, at, ctf_env(event, perf ? "machine" : "architecture"));
	start.kernel_release =
		record_add_text(out, at, ctf_env(event, perf ? "release" : "kernel_release"));
	start.hostname = record_add_text(out, at, ctf_env(event, perf ? "host" : "hostname"));
	start.producer = record_add_text(out, at, tracer);
	record_end(out, at, &start, event->time);
	if (conv->early_losses)
		put_loss(conv, conv->early_losses, 0);
}

static enum role role_of(const struct ctf_event *event)
{
	const char *rest = text_skip_prefix(event->name, "lttng_statedump_");

	if (!rest)
		return ctf_has(event->payload, "perf_ip") ? ROLE_SAMPLE : ROLE_OTHER;
	if (!strcmp(rest, "start"))
		return ROLE_DUMP_START;
	if (!strcmp(rest, "end"))
		return ROLE_DUMP_END;
	if (!strcmp(rest, "process_state"))
		return ROLE_DUMP_STATE;
	return text_skip_prefix(rest, "process_") ? ROLE_DUMP_NAMESPACE : ROLE_OTHER;
}

static struct error *add_kind(struct converter *conv, const struct ctf_event *event,
			      struct kind **ret)
{
	struct nsd_sample_event described = { .number = conv->sample_events };
	struct kind *kind = malloc(sizeof(*kind));
	struct buf *out = &conv->out->buf;
	size_t at;

	if (!kind || !table_put_ptr(&conv->kinds, (uintptr_t)event->class, kind)) {
		free(kind);
		return error_oom();
	}
	*kind = (struct kind){ .role = role_of(event),
			       .decode = change_decoder_of(event),
			       .number = (u16)described.number };
	*ret = kind;
	if (kind->role != ROLE_SAMPLE)
		return NULL;
	if (conv->sample_events++ > UINT16_MAX)
		return error_new(E2BIG, "it has more than %u kinds of sample", UINT16_MAX);
	at = record_begin(out, NSD_SAMPLE_EVENT);
	described.name = record_add_text(out, at, event->name);
	record_end(out, at, &described, event->time);
	return NULL;
}

/*
 * The model takes a task that a dump lacks to have ended, so a dump is announced only with its first
 * task: a trace can have the start and end events alone.
 */
static void take_state(struct converter *conv, const struct ctf_event *event)
{
	if (!conv->in_dump) {
		record_put(&conv->out->buf, NSD_DUMP_START,
			   &(struct nsd_dump_start){ .dump_id = ++conv->dumps }, event->time);
		conv->in_dump = true;
		conv->dump.nr_tasks = 0;
	}
	dump_take_state(&conv->dump, event);
}

static void end_dump(struct converter *conv, const struct ctf_event *event)
{
	dump_flush(&conv->dump);
	if (conv->in_dump)
		record_put(&conv->out->buf, NSD_DUMP_END,
			   &(struct nsd_dump_end){ .dump_id = conv->dumps,
						   .nr_tasks = conv->dump.nr_tasks },
			   event->time);
	conv->in_dump = false;
}

static void take_event(struct converter *conv, const struct kind *kind,
		       const struct ctf_event *event)
{
	struct change change;

	switch (kind->role) {
	case ROLE_DUMP_START:
		dump_flush(&conv->dump);
		conv->in_dump = false;
		break;
	case ROLE_DUMP_STATE:
		take_state(conv, event);
		break;
	case ROLE_DUMP_NAMESPACE:
		dump_take_namespace(&conv->dump, event);
		break;
	case ROLE_DUMP_END:
		end_dump(conv, event);
		break;
	default:
		kind->decode(event, &change);
		if (change.task.tid > 0 || change.kind == CHANGE_FORK)
			dump_apply(&conv->dump, &change);
		if (kind->role == ROLE_SAMPLE)
			put_perf_sample(&conv->out->buf, event, kind->number);
	}
}

static bool is_perf_preamble(const struct ctf_event *event)
{
	return text_skip_prefix(event->name, "perf_") && strcmp(event->name, "perf_exit") != 0 &&
	       role_of(event) != ROLE_SAMPLE;
}

static struct error *visit(void *context, const struct ctf_event *event)
{
	struct converter *conv = context;
	struct kind *kind = table_get_ptr(&conv->kinds, (uintptr_t)event->class);
	struct error *err = NULL;

	conv->last_time = event->time;
	if (!event->name && !conv->started) {
		conv->early_losses += event->lost;
	} else if (!event->name) {
		put_loss(conv, event->lost, event->time);
	} else {
		conv->events++;
		/* What perf found at its start has no time, and gives no record yet. */
		if (!conv->started && (event->time || !is_perf_preamble(event)))
			put_start(conv, event);
		conv->tasks.dump_expected =
			conv->in_dump ||
			(!conv->dumps && event->time - conv->first_time < DUMP_DUE_NS);
		if (!kind)
			err = add_kind(conv, event, &kind);
		if (!err)
			take_event(conv, kind, event);
	}
	return err ?: output_drain(conv->out);
}

static void note_count(struct converter *conv, u64 count, const char *what)
{
	if (count)
		record_put_note(&conv->out->buf, conv->last_time, "%s: %s: %llu", conv->name, what,
				count);
}

static void note(struct converter *conv, const char *what)
{
	record_put_note(&conv->out->buf, conv->last_time, "%s: %s", conv->name, what);
}

static void put_notes(struct converter *conv)
{
	const struct trace_tasks *tasks = &conv->tasks;

	if (conv->from_perf) {
		note(conv, "perf's conversion to CTF has no namespaces and no usable mappings; "
			   "read the perf.data itself for those");
		return;
	}
	if (conv->from_us)
		note(conv, "only tasks are read back from CTF; read the capture for the rest");
	if (!conv->dumps)
		note(conv, "has no statedump, so only the tasks that its events tell of are known; "
			   "enable the events lttng_statedump_*");
	note_count(conv, tasks->without_inner,
		   "tasks whose inner ids the trace does not tell (that takes LTTng 2.8, and from "
		   "2.12 lttng_statedump_process_pid_ns)");
	note_count(conv, tasks->unplaced_namespaces,
		   "namespaces known only from contexts, which are shown directly below the host "
		   "but may lie deeper");
	note_count(conv, tasks->entered_without_inode,
		   "processes that entered a namespace which the trace does not name, and are "
		   "shown in one of their own");
	note_count(conv, tasks->forks_without_pids,
		   "forks that do not tell a thread from a process, shown as processes");
	note_count(conv, tasks->unknown_exits, "exits of tasks that are not otherwise known");
}

struct error *lttng_convert(const char *name, const struct trace_list *traces, struct output *out)
{
	struct converter conv = { .name = name,
				  .traces = traces,
				  .out = out,
				  .tasks = { .out = &out->buf },
				  .dump = { .tasks = &conv.tasks } };
	struct error *err = ctf_read(traces, visit, &conv);

	if (!conv.started && err && err->code == EBADMSG)
		return error_new(EINVAL, "babeltrace2 cannot read it: %s; %s", err->message,
				 traces->paths.len > 1 ? "it holds several traces, so name one" :
							 "run babeltrace2 on it for details");
	if (!conv.started)
		return err ?: error_new(EINVAL, "the trace has no events; was it stopped first?");
	dump_flush(&conv.dump);
	tasks_finish(&conv.tasks, conv.last_time);
	put_notes(&conv);
	if (err)
		record_put_note(&out->buf, conv.last_time,
				"%s: incomplete: read as far as babeltrace2 can, %llu events: %s",
				name, conv.events, err->message);
	else
		record_put(&out->buf, NSD_STREAM_END, NULL, conv.last_time);
	return NULL;
}
