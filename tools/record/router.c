// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/router.h"

void router_init(struct router *router, struct store *store, bool has_mappings)
{
	router->store = store;
	router->kernel.store = store;
	router->has_mappings = has_mappings;
	spaces_init(&router->spaces, store);
}

void router_deinit(struct router *router)
{
	if (!router->store)
		return;
	spaces_deinit(&router->spaces);
	kernel_deinit(&router->kernel);
	table_deinit(&router->seen_tasks);
}

static void add_sample(struct router *router, const struct nsd_sample *sample)
{
	spaces_add_sample(&router->spaces, sample);
	kernel_add_sample(&router->kernel, sample);
	router->samples += sink_put(&router->store->sink, &sample->header);
}

/* Dumps repeat tasks, and the first overlaps with events. */
static struct error *count_task(struct router *router, const struct nsd_header *rec)
{
	const struct nsd_task *task = record_task(rec);
	u64 known = table_get(&router->seen_tasks, (u32)task->tid);
	u64 mark = task->flags & NSD_TASK_NO_START ? rec->timestamp : task->start_time + 1;

	if (known == mark || (router->dumps && task->state == 'Z'))
		return NULL;
	router->tasks++;
	return table_put(&router->seen_tasks, (u32)task->tid, mark) ? NULL : error_oom();
}

static struct error *take_note(struct router *router, const struct nsd_header *rec)
{
	const struct nsd_lost *lost = record_as(rec, nsd_lost);

	switch (rec->id) {
	case NSD_TASK:
	case NSD_FORK:
		return count_task(router, rec);
	case NSD_EXIT:
		if (router->dumps)
			table_remove(&router->seen_tasks, (u32)record_task(rec)->tid);
		return NULL;
	case NSD_LOST:
		*(lost->kind == NSD_LOST_SAMPLES ? &router->lost_samples : &router->lost_events) +=
			lost->count;
		return NULL;
	case NSD_CLOCKS:
		router->store->realtime_offset = record_as(rec, nsd_clocks)->realtime_offset;
		router->store->boottime_offset = record_as(rec, nsd_clocks)->boottime_offset;
		return NULL;
	case NSD_DUMP_END:
		router->dumps++;
		return NULL;
	default:
		return NULL;
	}
}

static struct error *pass_on(struct router *router, const struct nsd_header *rec)
{
	struct error *err = take_note(router, rec);

	if (err)
		return err;
	sink_put(&router->store->sink, rec);
	if (router->has_mappings)
		spaces_follow(&router->spaces, rec);
	return NULL;
}

struct error *router_add(struct router *router, const struct nsd_header *rec)
{
	struct sink *sink = &router->store->sink;

	sink->now = max(sink->now, rec->timestamp);
	if (rec->id == NSD_SAMPLE) {
		add_sample(router, record_as(rec, nsd_sample));
		return NULL;
	}
	if (rec->id == NSD_MAP && record_as(rec, nsd_map)->flags & NSD_MAP_EXEC) {
		sink_put(sink, rec);
		spaces_begin_exec(&router->spaces, record_as(rec, nsd_map)->pid);
		return NULL;
	}
	if (rec->id == NSD_MAP || rec->id == NSD_MAPPED || rec->id == NSD_PROGRAM) {
		spaces_convert(&router->spaces, rec);
		return NULL;
	}
	return pass_on(router, rec);
}

void router_poll(struct router *router, bool thorough)
{
	if (router->has_mappings)
		spaces_poll(&router->spaces);
	if (router->has_mappings && thorough)
		kernel_poll(&router->kernel);
}

void router_finish(struct router *router)
{
	if (!router->has_mappings)
		return;
	spaces_finish(&router->spaces);
	kernel_poll(&router->kernel);
}
