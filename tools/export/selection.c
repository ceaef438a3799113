// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/selection.h"

#include <string.h>

#include "base/hash.h"
#include "capture/cgroup_stat.h"
#include "model/scope_containers.h"

/* What was read about a process can be stamped after its exit. */
#define LATE NSEC_PER_SEC
#define LAST_STREAM_RECORD 15

static u64 namespace_key(u32 inum, u64 start_time)
{
	return hash_bytes(&start_time, sizeof(start_time), inum);
}

/* Without recursion, because a chain of ancestors can be as long as the stream. */
static bool add_with_ancestors(struct selection *selection, const struct task *task)
{
	VEC(const struct task *) todo = { 0 };
	bool ok = vec_push(&todo, task);

	while (ok && todo.len) {
		task = todo.at[--todo.len];
		if (!task || table_get(&selection->named, (uintptr_t)task))
			continue;
		ok = table_put(&selection->named, (uintptr_t)task, 1) &&
		     vec_push(&todo, task->leader);
		for (const struct pidns *ns = task->ns; ok && ns; ns = ns->parent)
			ok = table_put(&selection->namespaces,
				       namespace_key(ns->inum, ns->start_time), 1);
		for (const struct parentage *at = task->process->parentage; ok && at;
		     at = at->older)
			ok = vec_push(&todo, model_parent(selection->model, task, at->since));
	}
	vec_deinit(&todo);
	return ok;
}

struct error *selection_init(struct selection *selection, const struct model *model,
			     const struct scope *scope)
{
	selection->model = model;
	selection->scope = scope;
	vec_for_each(task, &model->tasks)
		for (const struct task_state *state = (*task)->state; state; state = state->older)
			if (scope_contains(model, scope, state) &&
			    (!add_with_ancestors(selection, *task) ||
			     !table_put(&selection->cgroups, state->cgroup_id, 1)))
				return error_oom();
	return scope_list_containers(model, scope, &selection->containers) ? NULL : error_oom();
}

void selection_deinit(struct selection *selection)
{
	table_deinit(&selection->named);
	table_deinit(&selection->namespaces);
	table_deinit(&selection->cgroups);
	table_deinit(&selection->containers);
	table_deinit(&selection->files);
	table_deinit(&selection->same_as);
	table_deinit(&selection->frames);
	intern_deinit(&selection->paths);
	buf_deinit(&selection->copy);
}

static const struct task *holder(const struct selection *selection, s32 id, u64 time)
{
	const struct model *model = selection->model;
	const struct task *task = model_last_holder(model, model->root, id, time);

	return task && time - min(time, task_held_until(task)) <= LATE ? task : NULL;
}

static bool is_inside(const struct selection *selection, const struct task *task, u64 time)
{
	return task &&
	       scope_contains(selection->model, selection->scope, task_state_at(task, time));
}

static bool pid_is_inside(const struct selection *selection, s32 pid, const struct nsd_header *rec)
{
	return is_inside(selection, holder(selection, pid, rec->timestamp), rec->timestamp);
}

bool selection_has_process(const struct selection *selection, s32 pid, u64 time)
{
	const struct task *task = holder(selection, pid, time);

	return task && scope_contains_process(selection->model, selection->scope, task, time);
}

/* A dump can tell of a task whose id has just passed to another, or of one that ended long ago. */
static const struct task *task_of(const struct selection *selection, const struct nsd_task *told,
				  u64 time)
{
	const struct model *model = selection->model;

	if (!(told->flags & NSD_TASK_NO_START))
		model_for_each_holder(task, model, model->root, told->tid)
			if (task->start_time == told->start_time)
				return task;
	return holder(selection, told->tid, time);
}

static bool use_file(struct selection *selection, u64 file_id, const char *path)
{
	u32 number;

	if (!file_id || table_get(&selection->files, file_id))
		return true;
	number = intern_add_str(&selection->paths, path);
	return number != INTERN_NONE && table_put(&selection->files, file_id, number + 1ULL);
}

static bool map_is_inside(const struct selection *selection, const struct nsd_map *map)
{
	return map->header.timestamp <= scope_end(selection->scope) &&
	       ((map->flags & NSD_MAP_KERNEL) ||
		selection_has_process(selection, map->pid, map->header.timestamp));
}

/* A JIT map is about all the code of its process, and not only what a child has inherited. */
static bool jit_is_inside(const struct selection *selection, const struct nsd_map *map)
{
	return !map->jit_id || !map->mapped_by || !selection_is_narrow(selection) ||
	       selection_has_process(selection, (s32)map->mapped_by,
				     max((u64)map->mapped_at, selection->model->info.first_time));
}

/* A process keeps its creator's record of the mounts until it is asked, though it has others. */
static bool view_is_inside(const struct selection *selection, const struct nsd_process *view)
{
	u64 time = view->header.timestamp;
	const struct task *task = holder(selection, view->pid, time);
	u32 own = task ? task_state_at(task, time)->mnt_ns : 0;

	if (!view->pid)
		return !selection_is_narrow(selection);
	return selection_has_process(selection, view->pid, time) &&
	       (!own || !view->mnt_ns || own == view->mnt_ns || !selection_is_narrow(selection));
}

static bool use_frames(struct selection *selection, const struct nsd_sample *sample)
{
	const u64 *chain = record_bytes(sample, sample->chain);
	bool ok = true;

	for (size_t i = 0; ok && i < sample->chain.size / sizeof(*chain); i++)
		ok = table_put(&selection->frames, chain[i], 1);
	return ok;
}

struct error *selection_learn(struct selection *selection, const struct nsd_header *rec)
{
	const struct nsd_process *process = record_as(rec, nsd_process);
	const struct nsd_map *map = record_as(rec, nsd_map);
	const struct nsd_file *file = record_as(rec, nsd_file);
	bool ok = true;

	if (rec->id == NSD_MAP && map_is_inside(selection, map))
		ok = use_file(selection, map->file_id, record_text(map, map->path)) &&
		     (!jit_is_inside(selection, map) || use_file(selection, map->jit_id, ""));
	else if (rec->id == NSD_PROCESS && view_is_inside(selection, process))
		ok = use_file(selection, process->mountinfo_id, "") &&
		     use_file(selection, process->flatpak_info_id, "");
	else if (rec->id == NSD_FILE && file->same_as)
		ok = table_put(&selection->same_as, file->file_id, file->same_as);
	else if (rec->id == NSD_SAMPLE &&
		 record_as(rec, nsd_sample)->flags & (NSD_SAMPLE_NAMED | NSD_SAMPLE_RUNTIME))
		ok = use_frames(selection, record_as(rec, nsd_sample));
	return ok ? NULL : error_oom();
}

struct error *selection_add_stand_ins(struct selection *selection)
{
	for (size_t known = 0; known != selection->files.len;) {
		known = selection->files.len;
		table_for_each(slot, &selection->same_as) {
			u64 path = table_get(&selection->files, slot->key);

			if (path && !table_get(&selection->files, slot->value) &&
			    !table_put(&selection->files, slot->value, path))
				return error_oom();
		}
	}
	return NULL;
}

/* NULL without memory. */
static void *copy_of(struct selection *selection, const struct nsd_header *rec)
{
	selection->copy.len = 0;
	buf_add(&selection->copy, rec, rec->size);
	return selection->copy.failed ? NULL : selection->copy.data;
}

static const struct nsd_header *filter_task(struct selection *selection,
					    const struct nsd_header *rec)
{
	const struct task *task = task_of(selection, record_task(rec), rec->timestamp);
	struct nsd_header *copy;

	if (!table_get(&selection->named, (uintptr_t)task))
		return NULL;
	selection->dumped += rec->id == NSD_TASK;
	if (is_inside(selection, task, rec->timestamp))
		return rec;
	copy = copy_of(selection, rec);
	if (copy)
		record_redact(copy);
	return copy;
}

/* A file's record has the path of its first user, who may be outside. */
static const struct nsd_header *filter_file(struct selection *selection,
					    const struct nsd_file *file)
{
	u64 number = table_get(&selection->files, file->file_id);
	const char *path = number ? intern_get(&selection->paths, (u32)number - 1) : NULL;
	struct buf *copy = &selection->copy;
	struct nsd_file fixed = *file;
	size_t at;

	if (!path)
		return NULL;
	if (!strcmp(path, record_text(file, file->path)))
		return &file->header;
	copy->len = 0;
	at = record_begin(copy, NSD_FILE);
	fixed.build_id =
		record_add_bytes(copy, at, record_bytes(file, file->build_id), file->build_id.size);
	fixed.path = record_add_text(copy, at, path);
	fixed.detail = (struct nsd_span){ 0 };
	return record_end(copy, at, &fixed, file->header.timestamp);
}

static const struct nsd_header *filter_map(struct selection *selection, const struct nsd_map *map)
{
	struct nsd_map *copy;

	if (!map_is_inside(selection, map))
		return NULL;
	if (jit_is_inside(selection, map))
		return &map->header;
	copy = copy_of(selection, &map->header);
	if (copy)
		copy->jit_id = 0;
	return copy ? &copy->header : NULL;
}

/* A reading comes after the time that it covers, and keeps only its part in the window. */
static const struct nsd_header *filter_cgroups(struct selection *selection,
					       const struct nsd_header *rec)
{
	u64 since = selection->scope->since, until = scope_end(selection->scope);
	struct nsd_header *copy = rec->timestamp < since ? NULL : copy_of(selection, rec);
	struct nsd_cgroup_round *round = (void *)copy;
	struct nsd_cgroup_stat *stat = (void *)copy;

	if (copy && rec->id == NSD_CGROUP_ROUND && round->since <= until) {
		round->until = min((u64)round->until, until);
		return copy;
	}
	if (!copy || rec->id != NSD_CGROUP_STAT || stat->since > until ||
	    !table_get(&selection->containers, cgroup_stat_key(stat)))
		return NULL;
	cgroup_stat_clip(stat, since, until);
	return copy;
}

static const struct nsd_header *end_dump(struct selection *selection, const struct nsd_header *rec)
{
	struct nsd_dump_end *end = copy_of(selection, rec);

	if (end)
		end->nr_tasks = selection->dumped;
	selection->dumped = 0;
	return end ? &end->header : NULL;
}

static bool has_namespace(const struct selection *selection, u32 inum, u64 start_time)
{
	return table_get(&selection->namespaces, namespace_key(inum, start_time));
}

/* A kind of record that is not named here is left out, unless it is about the stream itself. */
static bool is_kept(const struct selection *selection, const struct nsd_header *rec)
{
	const struct nsd_container *container = record_as(rec, nsd_container);
	const struct nsd_pid_ns *ns = record_as(rec, nsd_pid_ns);

	switch (rec->id) {
	case NSD_CONTAINER:
		if (container->cgroup_id)
			return table_get(&selection->cgroups, container->cgroup_id);
		return has_namespace(selection, container->ns_inum, container->ns_start_time);
	case NSD_PID_NS:
		return has_namespace(selection, ns->ns_inum, ns->ns_start_time);
	case NSD_REFRESH:
		return pid_is_inside(selection, record_as(rec, nsd_refresh)->tid, rec);
	case NSD_MAPPED:
		return pid_is_inside(selection, record_as(rec, nsd_mapped)->pid, rec);
	case NSD_PROCESS:
		return view_is_inside(selection, record_as(rec, nsd_process));
	case NSD_CMDLINE:
		return pid_is_inside(selection, record_as(rec, nsd_cmdline)->pid, rec);
	case NSD_EARLIER_EXEC:
		return pid_is_inside(selection, record_as(rec, nsd_earlier_exec)->pid, rec);
	case NSD_FILE_DATA:
		return table_get(&selection->files, record_as(rec, nsd_file_data)->file_id);
	case NSD_DUMP_START:
	case NSD_SAMPLE_EVENT:
		return true;
	default:
		return rec->id <= LAST_STREAM_RECORD;
	}
}

/* Names and files can come long after what they are about, and a dump that has begun must end. */
static bool is_too_late(struct selection *selection, const struct nsd_header *rec)
{
	bool late = rec->timestamp > scope_end(selection->scope);

	switch (rec->id) {
	case NSD_DUMP_START:
		selection->dump_is_late = late;
		return late;
	case NSD_DUMP_END:
		return selection->dump_is_late;
	case NSD_TASK:
		return late && selection->dump_is_late;
	case NSD_CMDLINE:
	case NSD_CONTAINER:
	case NSD_FILE:
	case NSD_FILE_DATA:
	case NSD_PID_NS:
	case NSD_PROCESS:
	case NSD_SAMPLE_EVENT:
		return false;
	default:
		return late && rec->id > LAST_STREAM_RECORD;
	}
}

struct error *selection_filter(struct selection *selection, const struct nsd_header **rec)
{
	if (record_is_about_cgroups(*rec))
		*rec = filter_cgroups(selection, *rec);
	else if (is_too_late(selection, *rec))
		*rec = NULL;
	else if (record_task(*rec))
		*rec = filter_task(selection, *rec);
	else if ((*rec)->id == NSD_FILE)
		*rec = filter_file(selection, record_as(*rec, nsd_file));
	else if ((*rec)->id == NSD_MAP)
		*rec = filter_map(selection, record_as(*rec, nsd_map));
	else if ((*rec)->id == NSD_DUMP_END)
		*rec = end_dump(selection, *rec);
	else
		*rec = is_kept(selection, *rec) ? *rec : NULL;
	return selection->copy.failed ? error_oom() : NULL;
}
