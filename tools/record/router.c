// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/router.h"

#include <string.h>

#define MODEL_MEMORY (5 * NSEC_PER_SEC)

static struct error *start_model(struct router *router, const struct nsd_stream_start *start)
{
	struct nsd_stream_start bare = { start->header };
	struct error *err = model_create(&router->model);

	memcpy(&bare, start, offsetof(struct nsd_stream_start, boot_id));
	bare.header.size = sizeof(bare);
	return err ?: model_apply(router->model, &bare.header);
}

struct error *router_init(struct router *router, struct store *store,
			  const struct nsd_stream_start *start, const char *ns, bool has_mappings)
{
	struct error *err = NULL;

	router->store = store;
	router->kernel.store = store;
	router->has_mappings = has_mappings;
	router->has_module = start->source == NSD_SOURCE_MODULE;
	router->scope_spec = ns;
	if (!router->has_module)
		err = births_init(&router->births);
	if (!err && (ns || !router->has_module))
		err = start_model(router, start);
	return err ?: spaces_init(&router->spaces, store);
}

void router_deinit(struct router *router)
{
	if (!router->store)
		return;
	if (!router->has_module)
		births_deinit(&router->births);
	if (router->model)
		model_destroy(router->model);
	spaces_deinit(&router->spaces);
	kernel_deinit(&router->kernel);
	table_deinit(&router->seen_tasks);
}

static bool is_in_scope(const struct router *router, const struct nsd_sample *sample)
{
	const struct model *model = router->model;
	const struct task *task;

	if (!router->scope_spec)
		return true;
	task = model_last_holder(model, model->root, sample->tid, sample->header.timestamp);
	return task && scope_contains(model, &router->scope, task->state);
}

static void add_sample(struct router *router, const struct nsd_sample *sample)
{
	if (!is_in_scope(router, sample))
		return;
	spaces_add_sample(&router->spaces, sample);
	kernel_add_sample(&router->kernel, sample);
	router->samples += sink_put(&router->store->sink, &sample->header);
}

static void begin_exec(struct router *router, s32 pid)
{
	struct sink *sink = &router->store->sink;

	sink_begin(sink, NSD_MAP);
	sink_end(sink, &(struct nsd_map){ .pid = pid, .flags = NSD_MAP_EXEC });
	spaces_begin_exec(&router->spaces, pid);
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
		if (router->dumps++ || !router->scope_spec)
			return NULL;
		return scope_resolve(router->model, router->scope_spec, rec->timestamp,
				     &router->scope);
	default:
		return NULL;
	}
}

static struct error *pass_on(struct router *router, const struct nsd_header *rec)
{
	struct error *err = router->model ? model_apply(router->model, rec) : NULL;

	if (!err)
		err = take_note(router, rec);
	if (err)
		return err;
	sink_put(&router->store->sink, rec);
	if (router->has_mappings)
		spaces_follow(&router->spaces, rec);
	return NULL;
}

/* The module numbers its events, and perf does not. */
static bool is_perf_event(const struct nsd_header *rec)
{
	return (rec->id == NSD_FORK || rec->id == NSD_EXEC || rec->id == NSD_RENAME ||
		rec->id == NSD_EXIT) &&
	       !record_as(rec, nsd_fork)->seq;
}

struct error *router_add(struct router *router, const struct nsd_header *rec)
{
	struct sink *sink = &router->store->sink;

	sink->now = max(sink->now, rec->timestamp);
	if (rec->id == NSD_SAMPLE) {
		add_sample(router, record_as(rec, nsd_sample));
		return NULL;
	}
	if (rec->id == NSD_MAP || rec->id == NSD_MAPPED || rec->id == NSD_PROGRAM) {
		spaces_convert(&router->spaces, rec);
		return NULL;
	}
	if (!is_perf_event(rec))
		return pass_on(router, rec);
	if (rec->id == NSD_EXEC)
		begin_exec(router, record_task(rec)->pid);
	if (router->has_module)
		return NULL;
	return births_complete(&router->births, router->model, &rec) ?: pass_on(router, rec);
}

void router_poll(struct router *router, bool thorough)
{
	u64 now = router->store->sink.now;

	if (router->has_mappings)
		spaces_poll(&router->spaces);
	if (!thorough)
		return;
	if (router->has_mappings)
		kernel_poll(&router->kernel);
	if (router->model && now > MODEL_MEMORY)
		model_prune(router->model, now - MODEL_MEMORY);
}

void router_finish(struct router *router)
{
	if (!router->has_mappings)
		return;
	spaces_finish(&router->spaces);
	kernel_poll(&router->kernel);
}
