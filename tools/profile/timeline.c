// SPDX-License-Identifier: GPL-2.0-or-later
/* What formats with a time axis need: each sample, and each process's mappings and root. */
#include <string.h>

#include "capture/record.h"
#include "profile/sum.h"

/* Enough for shares that are right to a fraction of a percent. */
#define FEWEST_EVEN_SAMPLES 10000ULL

static bool note_mapping(struct stack_sum *sum, const struct model *model, s32 pid, u64 time,
			 struct tracked_mapping *mapping)
{
	const struct task *task = model_last_holder(model, model->root, pid, time);

	if (task && task_held_until(task) < time)
		task = NULL;
	return vec_push(&sum->process_mappings,
			(struct process_mapping){
				.time = time, .process = task, .pid = pid, .mapping = mapping });
}

struct error *sum_note_mappings(struct stack_sum *sum, const struct model *model,
				const struct nsd_header *rec)
{
	const struct nsd_map *map = record_as(rec, nsd_map);
	const struct nsd_task *task = record_task(rec);
	const struct maps *maps = &sum->symbolizer->maps;
	const struct address_space *space;
	bool ok = true;

	if (rec->id == NSD_MAP && !(map->flags & NSD_MAP_KERNEL) &&
	    map->start + map->length > map->start)
		ok = note_mapping(sum, model, map->pid, rec->timestamp, maps->last);
	space = rec->id == NSD_FORK && task && task->tid == task->pid ?
			maps_find(maps, task->pid, 0) :
			NULL;
	for (size_t i = 0; space && i < space->extents.len && ok; i++)
		ok = note_mapping(sum, model, task->pid, rec->timestamp,
				  (struct tracked_mapping *)space->extents.at[i].mapping);
	return ok ? NULL : error_oom();
}

static struct error *add_source(struct profile *profile, const struct task *process,
				const struct mount_source *source)
{
	CLEANUP(buf_deinit) struct buf path = { 0 };

	for (u32 i = 0; i < source->layers.paths.len; i++) {
		struct profile_root root = {
			.process = process, .source = NULL, .target = source->target, .layer = i
		};
		const char *layer = source->layers.paths.at[i];

		path.len = 0;
		buf_add_str(&path, strcmp(layer, "/") || !source->inside[0] ? layer : "");
		buf_add_str(&path, strcmp(source->inside, "/") || !path.len ? source->inside : "");
		root.source = symbolizer_text(profile->sum->symbolizer, buf_str(&path));
		if (!root.source || path.failed || !vec_push(&profile->roots, root))
			return error_oom();
	}
	return NULL;
}

/* Of several ways to one target the last is taken: layers outlast the mount that merges them. */
static struct error *add_roots(struct profile *profile, const struct task *process,
			       const struct tracked_mapping *mapping)
{
	const struct mounts *mounts;
	struct file_query query;
	struct error *err;
	u64 jit_id;

	maps_describe(&profile->sum->symbolizer->maps, mapping, profile->model, &query, &jit_id);
	err = finder_mounts(&profile->sum->symbolizer->finder, &query.owner, &mounts);
	if (err || !mounts)
		return err;
	vec_for_each(source, &mounts->sources) {
		const struct mount_source *next = source + 1;

		if (next == mounts->sources.at + mounts->sources.len || !next->layers.paths.len ||
		    strcmp(next->target, source->target) != 0)
			err = err ?: add_source(profile, process, source);
	}
	return err;
}

/* A mapping that no sample touched is listed without looking for its file. */
static u32 list_mapping(struct profile *profile, struct tracked_mapping *mapping)
{
	struct found_file found = { .origin = "" };

	if (mapping->build_id && !mapping->id_by_path)
		found.build_id = *mapping->build_id;
	return sum_list_mapping(profile, mapping, &found);
}

/* A container's first process inherits its creator's mappings, which tell what that one runs. */
static bool is_from_outside(const struct profile *profile, const struct tracked_mapping *mapping,
			    s32 pid)
{
	const struct model *model = profile->model;
	const struct task *maker;

	if (mapping->pid == pid || !scope_is_part(&profile->scope) ||
	    table_get(&profile->sum->user_mappings, (uintptr_t)mapping))
		return false;
	maker = model_last_holder(model, model->root, mapping->pid,
				  max(mapping->time, model->info.first_time));
	return !maker || !scope_contains_process(model, &profile->scope, maker, TIME_ANY);
}

static struct error *add_map_events(struct profile *profile, struct table *last_sampled)
{
	const struct model *model = profile->model;

	vec_for_each(mapped, &profile->sum->process_mappings) {
		struct profile_map_event event = { .time = mapped->time,
						   .process = mapped->process };

		/* The mappings of a process that was running already can precede its record. */
		if (!event.process)
			event.process = model_last_holder(model, model->root, mapped->pid,
							  max(event.time, model->info.first_time));
		if (!event.process || event.time > scope_end(&profile->scope) ||
		    !scope_contains_process(model, &profile->scope, event.process, TIME_ANY) ||
		    is_from_outside(profile, mapped->mapping, mapped->pid))
			continue;
		event.process = event.process->leader;
		event.mapping = list_mapping(profile, mapped->mapping);
		if (event.mapping == PROFILE_NONE || !vec_push(&profile->map_events, event) ||
		    (mapped->mapping->state &&
		     !table_put_ptr(last_sampled, (uintptr_t)event.process, mapped->mapping)))
			return error_oom();
	}
	return NULL;
}

struct error *sum_finish_timeline(struct profile *profile, const u32 *stack_of_key)
{
	CLEANUP(table_deinit) struct table last_sampled = { 0 };
	struct error *err = add_map_events(profile, &last_sampled);
	size_t kept = 0;

	vec_for_each(sample, &profile->samples) {
		sample->stack = stack_of_key[sample->stack];
		if (sample->stack != PROFILE_NONE)
			profile->samples.at[kept++] = *sample;
	}
	profile->samples.len = kept;
	vec_for_each(task, &profile->model->tasks) {
		const struct tracked_mapping *mapping =
			table_get_ptr(&last_sampled, (uintptr_t)*task);

		if (mapping && !err)
			err = add_roots(profile, *task, mapping);
	}
	return err;
}

u64 profile_even_samples(const struct profile *profile, const struct profile_sample *sample,
			 double *carry)
{
	u64 all = max(profile->summary.samples, FEWEST_EVEN_SAMPLES), count;

	if (!profile->periods_vary)
		return 1;
	*carry += (double)all * (double)sample->period / (double)profile->summary.weight;
	count = (u64)(*carry + 0.5);
	*carry -= (double)count;
	return count;
}
