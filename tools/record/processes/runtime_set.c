// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/processes/runtime_set.h"

#include <stdarg.h>
#include <string.h>

#include "base/hash.h"
#include "perf/sampler.h"
#include "record/off_cpu/off_cpu.h"
#include "record/processes/process.h"

/* Any further process is looked at when it is sampled. */
#define EXPECTED_MAX 4096
#define NOTES_MAX 64

static PRINTF(2, 3) void note_once(struct runtime_host *host, const char *fmt, ...)
{
	struct runtime_set *set = container_of(host, struct runtime_set, host);
	char text[512];
	va_list args;
	u64 hash;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	hash = hash_bytes(text, strlen(text), 0);
	if (set->noted.len < NOTES_MAX && !table_get(&set->noted, hash) &&
	    table_put(&set->noted, hash, 1))
		recording_note(set->files->context->recording, "%s", text);
}

static struct error *run_at_samples(struct runtime_host *host, int program)
{
	return sampler_attach_program(container_of(host, struct runtime_set, host)->sampler,
				      program);
}

static struct error *run_at_waits(struct runtime_host *host, int program, int link)
{
	return off_cpu_add_programs(container_of(host, struct runtime_set, host)->waits, program,
				    link);
}

void runtimes_enable(struct runtime_set *set, struct sampler *sampler, struct source *waits)
{
	set->host =
		(struct runtime_host){ .note = note_once,
				       .run_at_samples = run_at_samples,
				       .events_without_programs = sampler_tracepoints(sampler),
				       .wait_program_type = waits ? off_cpu_program_type(waits) : 0,
				       .run_at_waits = run_at_waits };
	set->waits = waits;
	set->sampler = sampler;
}

void runtimes_deinit(struct runtime_set *set)
{
	vec_for_each(view, &set->expected)
		process_view_put(view);
	vec_deinit(&set->expected);
	for (size_t i = 0; i < RUNTIMES_MAX; i++)
		if (set->readers[i])
			runtimes[i]->destroy(set->readers[i]);
	table_deinit(&set->noted);
}

static void search_put(struct runtime_search *search)
{
	if (!search || --search->users)
		return;
	if (search->process.runtime)
		search->process.runtime->detach(&search->process);
	free(search);
}

void runtime_search_end(struct runtime_search **search)
{
	if (*search)
		(*search)->process.ended = true;
	search_put(*search);
	*search = NULL;
}

struct process_view process_view_of(struct runtime_set *set, struct recorded_process *process,
				    u64 time)
{
	if (set->sampler && !process->search &&
	    (process->search = calloc(1, sizeof(*process->search)))) {
		process->search->users = 1;
		process->search->process.pid = process->pid;
		process->search->process.ended = process->ended;
	}
	return (struct process_view){ .space = process->space,
				      .search = process->search,
				      .origin = process_origin(process),
				      .time = time };
}

void process_view_get(const struct process_view *view)
{
	address_space_get(view->space);
	if (view->search)
		view->search->users++;
}

void process_view_put(const struct process_view *view)
{
	address_space_put(view->space);
	search_put(view->search);
}

bool runtimes_find_table(struct runtime_set *set, const struct process_view *view,
			 struct mapping *base)
{
	struct recorded_mapping *mapping =
		mapping_need(base, set->files, &view->origin, view->time);

	if (!files_find_table(set->files, base->file_id, &mapping->table))
		return false;
	set->files_seen += mapping->table && mapping->table->description.len;
	return true;
}

static struct runtime_reader *reader_of(struct runtime_set *set, size_t index)
{
	if (!set->readers[index])
		set->readers[index] = runtimes[index]->create(&set->host);
	check_memory(set->files->context, set->readers[index]);
	return set->readers[index];
}

static bool attach(struct runtime_set *set, struct runtime_process *process,
		   const struct recorded_mapping *mapping)
{
	const struct placement *place = &mapping->base.place;
	struct runtime_facts facts;

	if (!runtime_facts_of(mapping->table, &facts) ||
	    !segments_bias(mapping->table->segments, place, &process->bias))
		return false;
	process->code = *place;
	process->reader = reader_of(set, facts.runtime);
	if (process->reader &&
	    check_memory(set->files->context, runtimes[facts.runtime]->attach(process, facts.own)))
		process->runtime = runtimes[facts.runtime];
	return true;
}

struct mapping *runtimes_search(struct runtime_set *set, const struct process_view *view)
{
	struct runtime_search *search = view->search;
	struct mapping *awaited = NULL;

	if (!search || !view->space || search->process.runtime ||
	    (search->version == view->space->version && search->files_seen == set->files_seen))
		return NULL;
	vec_for_each(extent, &view->space->extents) {
		struct recorded_mapping *mapping =
			container_of(extent->mapping, struct recorded_mapping, base);

		if (!mapping->table && mapping->is_likely_runtime &&
		    !runtimes_find_table(set, view, &mapping->base))
			awaited = &mapping->base;
		else if (attach(set, &search->process, mapping))
			return NULL;
	}
	if (!awaited) {
		search->version = view->space->version;
		search->files_seen = set->files_seen;
	}
	return awaited;
}

/* Asks for the tables of the runtime's companions. */
static bool lacks_companions(struct runtime_set *set, const struct process_view *view,
			     const struct runtime *runtime)
{
	bool lacks = false;

	vec_for_each(extent, &view->space->extents)
		if (runtime->is_companion && runtime->is_companion(extent->mapping->path))
			lacks |= !runtimes_find_table(set, view, extent->mapping);
	return lacks;
}

/* Whether any of the files that its likely runtime needs is still being looked at. */
static bool is_expected(struct runtime_set *set, const struct process_view *view)
{
	bool lacks = view->search && view->search->likely && view->space &&
		     lacks_companions(set, view, view->search->likely);

	return runtimes_search(set, view) || lacks;
}

void runtimes_add_mapping(struct runtime_set *set, struct recorded_process *process,
			  struct mapping *mapping)
{
	int likely = set->sampler && mapping->file_id ? runtime_likely_in(mapping->path) : -1;
	const struct runtime *runtime = process->search ? process->search->likely : NULL;
	struct process_view view;

	container_of(mapping, struct recorded_mapping, base)->is_likely_runtime = likely >= 0;
	if (likely >= 0 && runtimes[likely]->reads_at_sample && reader_of(set, (size_t)likely))
		runtime = runtimes[likely];
	else if (!runtime || !runtime->is_companion || !runtime->is_companion(mapping->path))
		return;
	view = process_view_of(set, process, set->files->context->now);
	if (view.search)
		view.search->likely = runtime;
	if (is_expected(set, &view) && set->expected.len < EXPECTED_MAX &&
	    vec_push(&set->expected, view))
		process_view_get(&view);
}

void runtimes_pump(struct runtime_set *set, u64 horizon)
{
	size_t left = 0;

	vec_for_each(view, &set->expected) {
		if (is_expected(set, view))
			set->expected.at[left++] = *view;
		else
			process_view_put(view);
	}
	set->expected.len = left;
	for (size_t i = 0; i < RUNTIMES_MAX; i++)
		if (set->readers[i])
			runtimes[i]->pump(set->readers[i], horizon);
}

void runtimes_fds(const struct runtime_set *set, struct pollfd fds[RUNTIMES_MAX])
{
	for (size_t i = 0; i < RUNTIMES_MAX; i++)
		fds[i] = (struct pollfd){ .fd = set->readers[i] ? set->readers[i]->fd : -1,
					  .events = POLLIN };
}

bool runtimes_are_starting(const struct runtime_set *set)
{
	for (size_t i = 0; i < RUNTIMES_MAX; i++)
		if (set->readers[i] && set->readers[i]->is_starting)
			return true;
	return set->expected.len;
}

bool runtimes_are_eager(const struct runtime_set *set)
{
	for (size_t i = 0; i < RUNTIMES_MAX; i++)
		if (set->readers[i] && set->readers[i]->is_eager)
			return true;
	return false;
}

void runtimes_keep_files(struct runtime_set *set)
{
	vec_for_each(view, &set->expected)
		space_keep_files(view->space, set->files);
}
