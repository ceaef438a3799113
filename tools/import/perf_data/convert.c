// SPDX-License-Identifier: GPL-2.0-or-later
/* Each convert_*() gives false for a malformed record. */
#include "import/perf_data/convert.h"

#include "base/text.h"
#include "containers/cgroup_path.h"

#define KERNEL_IMAGE "[kernel.kallsyms]"

/* As in perf, a sample that read counters counts once for each that has moved, by how far. */
static void put_counters(struct perf_convert *convert, struct perf_sample *sample)
{
	for (size_t count = 0; sample->counters.left && count < PERF_MAX_GROUP; count++) {
		struct cursor c = cursor_split(&sample->counters, 1, sample->counter_size);
		const struct perf_event *event;
		u64 value = cursor_u64(&c), id, last;

		cursor_take(&c, 1, sample->counter_gap);
		id = cursor_u64(&c);
		event = perf_meta_event(convert->meta, id);
		if (!event) {
			convert->tally.stray++;
			continue;
		}
		/* An inherited counter has its parent's id, and a value of its own. */
		if (event->inherited)
			id ^= (u64)(u32)sample->tid << 40;
		last = table_get(&convert->counters, id);
		sample->period = value < last ? value : value - last;
		if (value && !table_put(&convert->counters, id, value))
			convert->out->failed = true;
		if (sample->period)
			perf_put_sample(&convert->chains, event, sample, convert->out);
	}
	convert->tally.malformed += sample->counters.left != 0;
}

static bool convert_sample(struct perf_convert *convert, const struct perf_record *rec, u64 time)
{
	const struct perf_event *event = perf_meta_event_of(convert->meta, rec);
	struct perf_sample sample;

	if (!event) {
		convert->tally.stray++;
		return true;
	}
	if (!perf_parse_sample(event, rec, &sample))
		return false;
	sample.time = time;
	tasks_sampled(&convert->tasks, time,
		      (struct task_ref){ .pid = sample.pid, .tid = sample.tid }, NULL,
		      sample.cgroup_id);
	if (sample.counters.left)
		put_counters(convert, &sample);
	else
		perf_put_sample(&convert->chains, event, &sample, convert->out);
	return true;
}

static bool convert_task_change(struct perf_convert *convert, const struct perf_record *rec,
				u64 time)
{
	struct perf_task_change change;

	if (!perf_parse_task_change(rec, &change))
		return false;
	/* A capture's exec event comes only after the new program has been mapped. */
	if (change.is_exec && change.task.pid > 0) {
		tasks_flush(&convert->tasks);
		perf_put_exec_map(change.task.pid, time, convert->out);
	}
	if (change.name)
		tasks_name(&convert->tasks, time, change.task, change.name, change.is_exec);
	else if (rec->type == PERF_RECORD_EXIT)
		tasks_exit(&convert->tasks, time, change.task);
	else if (change.was_found)
		tasks_found(&convert->tasks, time, change.task, change.parent);
	else
		tasks_fork(&convert->tasks, time, change.task, change.parent);
	return true;
}

static bool convert_namespaces(struct perf_convert *convert, const struct perf_record *rec,
			       u64 time)
{
	u32 inums[TASKS_NAMESPACES] = { 0 };
	struct task_ref task;

	if (!perf_parse_namespaces(rec, &task, inums, TASKS_NAMESPACES))
		return false;
	tasks_namespaces(&convert->tasks, time, task, inums);
	return true;
}

static bool convert_map(struct perf_convert *convert, const struct perf_record *rec, u64 time)
{
	const struct perf_build_id *id;
	struct perf_map map;
	bool whole = perf_parse_map(rec, &map);

	convert->tally.map_timeouts += !!(rec->misc & MISC_MAP_TIMEOUT);
	if (!whole || !map.is_code)
		return whole;
	id = perf_meta_build_id(convert->meta,
				text_skip_prefix(map.path, KERNEL_IMAGE) ? KERNEL_IMAGE : map.path);
	if (id && !map.build_id.size) {
		map.build_id = *id;
		map.fixed.flags = map.fixed.flags ?: NSD_MAP_ID_BY_PATH;
	}
	tasks_flush(&convert->tasks);
	perf_put_map(&map, time, convert->out);
	return true;
}

static bool convert_ksymbol(struct perf_convert *convert, const struct perf_record *rec, u64 time)
{
	struct perf_ksymbol symbol;

	if (!perf_parse_ksymbol(rec, &symbol))
		return false;
	if (!symbol.is_removed) {
		tasks_flush(&convert->tasks);
		perf_put_ksymbol(&symbol, time, convert->out);
	}
	return true;
}

static bool convert_cgroup(struct perf_convert *convert, struct cursor c, u64 time)
{
	struct nsd_container container = { .cgroup_id = cursor_u64(&c) };
	const char *path = cursor_text(&c);
	struct container_id found;
	size_t at;

	if (!path || !container.cgroup_id || !container_from_cgroup(path, &found))
		return path;
	tasks_flush(&convert->tasks);
	at = record_begin(convert->out, NSD_CONTAINER);
	container.runtime = record_add_text(convert->out, at, found.runtime);
	container.id = record_add_text(convert->out, at, found.id);
	container.name = record_add_text(convert->out, at, found.name);
	record_end(convert->out, at, &container, time);
	return true;
}

static bool convert_lost(struct perf_convert *convert, const struct perf_record *rec, u64 time)
{
	const struct perf_event *event = perf_meta_event_of(convert->meta, rec);
	u64 own_time = 1, count;

	if (!perf_parse_lost(rec, &count))
		return false;
	if (rec->misc & MISC_LOST_TO_FILTER)
		return true;
	if (event)
		perf_record_time(event, rec, &own_time);
	if (rec->type == PERF_RECORD_LOST_SAMPLES && !own_time) {
		convert->tally.lost_in_summary += count;
		return true;
	}
	if (rec->type == PERF_RECORD_LOST)
		convert->tally.lost_in_rings += count;
	tasks_put_lost(&convert->tasks, time, NSD_LOST_SAMPLES, count);
	return true;
}

static bool convert_any(struct perf_convert *convert, const struct perf_record *rec, u64 time)
{
	switch (rec->type) {
	case PERF_RECORD_SAMPLE:
		return convert_sample(convert, rec, time);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return convert_map(convert, rec, time);
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return convert_task_change(convert, rec, time);
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		return convert_lost(convert, rec, time);
	case RECORD_NAMESPACES:
		return convert_namespaces(convert, rec, time);
	case RECORD_CGROUP:
		return convert_cgroup(convert, rec->body, time);
	case RECORD_KSYMBOL:
		return convert_ksymbol(convert, rec, time);
	case RECORD_CALLCHAIN_DEFERRED:
		perf_chains_drop_deferred(&convert->chains, rec);
		return true;
	default:
		return true;
	}
}

void perf_convert_record(struct perf_convert *convert, const struct perf_record *rec, u64 time)
{
	if (!convert_any(convert, rec, time))
		convert->tally.malformed++;
}

void perf_convert_deinit(struct perf_convert *convert)
{
	perf_chains_deinit(&convert->chains);
	table_deinit(&convert->counters);
	tasks_deinit(&convert->tasks);
}
