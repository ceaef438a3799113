// SPDX-License-Identifier: GPL-2.0-or-later
#include "stacks/maps.h"

#include <string.h>

#include "base/hash.h"
#include "base/slice.h"
#include "base/text.h"
#include "capture/record.h"

struct tracked_process {
	struct address_space *space;
	struct process_image *image;
	u64 ended; /* or 0 */
	bool in_exec; /* its mappings were dropped ahead of its exec record */
};

/* Stands in a table for several mappings that disagree. */
static struct tracked_mapping conflict;

/* NULL without memory. */
static struct process_image *add_image(struct maps *maps, const struct mount_view *view)
{
	struct process_image *image = calloc(1, sizeof(*image));

	if (!image || !vec_push(&maps->images, image)) {
		free(image);
		return NULL;
	}
	image->view = view;
	return image;
}

static bool start_image(struct maps *maps, struct tracked_process *process,
			struct address_space *space, const struct mount_view *view)
{
	struct process_image *image = add_image(maps, view);

	if (!image)
		return false;
	address_space_get(space);
	address_space_put(process->space);
	*process = (struct tracked_process){ .space = space, .image = image };
	return true;
}

static bool start_program(struct maps *maps, struct tracked_process *process, u64 time)
{
	struct process_image *old = process->image;

	if (!start_image(maps, process, NULL, old->view))
		return false;
	old->replaced = time;
	process->image->from_exec = true;
	process->image->earlier_jit = old->has_jit ? old : old->earlier_jit;
	return true;
}

/* A process that has ended does nothing more, so its pid then means one whose birth was lost. */
static struct tracked_process *track(struct maps *maps, s32 pid)
{
	struct tracked_process *process = table_get_ptr(&maps->by_pid, (u32)pid);

	if (!process) {
		process = calloc(1, sizeof(*process));
		if (!process || !table_put_ptr(&maps->by_pid, (u32)pid, process)) {
			free(process);
			return NULL;
		}
	}
	if ((!process->image || process->ended) && !start_image(maps, process, NULL, NULL))
		return NULL;
	return process;
}

/* A child's exec says nothing of its parent's JIT map. NULL without memory. */
static const struct process_image *image_of(struct maps *maps, const struct nsd_map *map,
					    const struct process_image *own)
{
	const struct tracked_process *maker = table_get_ptr(&maps->by_pid, (u32)map->mapped_by);

	if (!map->mapped_by || !map->jit_id)
		return own;
	return maker && maker->image->jit_id == map->jit_id ? maker->image :
							      add_image(maps, own->view);
}

static struct tracked_mapping *create_mapping(struct maps *maps, const struct nsd_map *map,
					      const struct process_image *own)
{
	const struct process_image *image = image_of(maps, map, own);
	const char *path = record_text(map, map->path);
	struct tracked_mapping *mapping = malloc(sizeof(*mapping));
	struct build_id id;

	if (!image || !mapping || !vec_push(&maps->mappings, mapping)) {
		free(mapping);
		return NULL;
	}
	build_id_set(&id, record_bytes(map, map->build_id), map->build_id.size);
	*mapping = (struct tracked_mapping){
		.base = { .users = 1,
			  .place = { .start = map->start,
				     .length = map->length,
				     .offset = map->file_offset },
			  .file_id = map->file_id,
			  .jit_id = map->jit_id,
			  .device = map->device,
			  .inode = map->inode,
			  .path = intern_keep(&maps->bytes, path, strlen(path)),
			  .anonymous = !map->file_id && path_is_anonymous(path) },
		.time = map->mapped_at ?: map->header.timestamp,
		.build_id = id.size ? intern_keep(&maps->bytes, &id, sizeof(id)) : NULL,
		.image = image,
		.pid = (s32)map->mapped_by ?: map->pid,
		.id_by_path = id.size && (map->flags & NSD_MAP_ID_BY_PATH),
		.is_jitdump = !map->file_id && path_is_jitdump(path),
	};
	return mapping->base.path && (mapping->build_id || !id.size) ? mapping : NULL;
}

static u64 place_key(const struct tracked_mapping *mapping)
{
	u64 parts[] = { (u32)mapping->pid, mapping->base.place.start, (uintptr_t)mapping->base.path,
			mapping->base.anonymous ? 0 : mapping->base.place.offset };

	return hash_bytes(parts, sizeof(parts), 0);
}

static bool index_mapping(struct maps *maps, struct tracked_mapping *mapping)
{
	const struct tracked_mapping *other;
	bool agree;
	u64 key;

	if (mapping->base.file_id || mapping->base.jit_id) {
		key = place_key(mapping);
		other = table_get_ptr(&maps->saved, key) ?: mapping;
		agree = other->base.file_id == mapping->base.file_id &&
			other->base.jit_id == mapping->base.jit_id;
		if (!table_put_ptr(&maps->saved, key, agree ? mapping : &conflict))
			return false;
	}
	if (!mapping->base.inode)
		return true;
	key = (uintptr_t)mapping->base.path;
	other = table_get_ptr(&maps->by_path, key) ?: mapping;
	agree = other->base.inode == mapping->base.inode &&
		other->base.device == mapping->base.device;
	return table_put_ptr(&maps->by_path, key, agree ? mapping : &conflict);
}

/* Whether @saved, from a capture, describes what @bare, from a file joined to it, does. */
static bool is_same_mapping(const struct tracked_mapping *saved, const struct tracked_mapping *bare)
{
	const struct placement *a = &saved->base.place, *b = &bare->base.place;

	if (bare->base.file_id || bare->base.jit_id || saved->base.path != bare->base.path ||
	    a->start != b->start)
		return false;
	if (saved->base.anonymous || saved->is_jitdump)
		return saved->base.jit_id;
	return saved->base.file_id && a->offset == b->offset &&
	       (!saved->base.inode || !bare->base.inode || saved->base.inode == bare->base.inode);
}

/* Notes which parts of the mappings under @late may have been gone when they were sampled. */
static void doubt_replaced(const struct address_space *space, const struct tracked_mapping *late)
{
	const struct placement *place = &late->base.place;

	for (size_t i = 0; space && i < space->extents.len; i++) {
		const struct extent *extent = &space->extents.at[i];
		u64 start = max(extent->start, place->start);
		u64 end = min(extent->end, place->start + place->length);
		struct tracked_mapping *old = (struct tracked_mapping *)extent->mapping;

		if (start >= end || (old->base.file_id == late->base.file_id &&
				     old->base.inode == late->base.inode &&
				     old->base.place.start - old->base.place.offset ==
					     place->start - place->offset))
			continue;
		old->doubt_start = old->doubt_end ? min(old->doubt_start, start) : start;
		old->doubt_end = max(old->doubt_end, end);
	}
}

/* Each segment of a journal tells again of what its samples are in. */
static bool is_told_again(const struct tracked_mapping *old, const struct nsd_map *map)
{
	const struct mapping *base = &old->base;

	return map->mapped_at == old->time && base->place.start == map->start &&
	       base->place.length == map->length && base->place.offset == map->file_offset &&
	       base->file_id == map->file_id && base->jit_id == map->jit_id &&
	       !strcmp(base->path, record_text(map, map->path));
}

static u64 told_key(const struct tracked_process *process, const struct nsd_map *map)
{
	u64 parts[] = { (uintptr_t)process->image, map->mapped_at, map->start, map->file_id };

	return hash_bytes(parts, sizeof(parts), 0);
}

/* It may have come through a fork, or lie under later mappings. */
static struct tracked_mapping *
find_told(const struct maps *maps, const struct tracked_process *process, const struct nsd_map *map)
{
	struct tracked_mapping *old = maps_at(process->space, map->start);

	if (!old || !is_told_again(old, map))
		old = table_get_ptr(&maps->told, told_key(process, map));
	return old && is_told_again(old, map) ? old : NULL;
}

static void add_jitdump(struct process_image *image, struct tracked_mapping *mapping)
{
	struct tracked_mapping **list = image->jitdumps;

	for (size_t i = 0; i < JITDUMPS_MAX && list[i]; i++)
		if (list[i] == mapping ||
		    (mapping->base.jit_id && list[i]->base.jit_id == mapping->base.jit_id))
			return;
	for (size_t i = JITDUMPS_MAX; --i;)
		list[i] = list[i - 1];
	list[0] = mapping;
}

struct error *maps_map(struct maps *maps, const struct nsd_map *map)
{
	struct tracked_process *process = track(maps, map->pid);
	struct tracked_mapping *mapping, *old;

	if (!process)
		return error_oom();
	if (map->flags & NSD_MAP_EXEC) {
		if (!start_program(maps, process, map->header.timestamp))
			return error_oom();
		process->in_exec = true;
	}
	if (map->start + map->length <= map->start)
		return NULL;
	maps->last = old = map->mapped_at ? find_told(maps, process, map) : NULL;
	if (old && old->is_jitdump)
		add_jitdump(process->image, old);
	if (old)
		return address_space_insert(&process->space, &old->base) ? NULL : error_oom();
	old = maps_at(process->space, map->start);
	maps->last = mapping = create_mapping(maps, map, process->image);
	if (!mapping || !index_mapping(maps, mapping) ||
	    (map->mapped_at && !table_put_ptr(&maps->told, told_key(process, map), mapping)))
		return error_oom();
	if (mapping->base.anonymous && process->image->program &&
	    placement_is_copy_of(&process->image->program->base.place, map->start, map->length))
		return NULL;
	if (process->image->from_exec && !process->image->program && !mapping->base.anonymous &&
	    !map->mapped_at)
		process->image->program = mapping;
	if (!map->mapped_by && !mapping->is_jitdump) {
		process->image->has_jit |= mapping->base.anonymous || mapping->base.jit_id;
		process->image->jit_id = mapping->base.jit_id ?: process->image->jit_id;
	}
	if (map->flags & NSD_MAP_LATE)
		doubt_replaced(process->space, mapping);
	if (old && !map->mapped_at && is_same_mapping(old, mapping)) {
		mapping->base.file_id = old->base.file_id;
		mapping->base.jit_id = old->base.jit_id;
	}
	if (mapping->is_jitdump)
		add_jitdump(process->image, mapping);
	if (!address_space_insert(&process->space, &mapping->base))
		return error_oom();
	return NULL;
}

struct error *maps_set_view(struct maps *maps, s32 pid, const struct mount_view *view)
{
	struct tracked_process *process =
		table_get_ptr(&maps->by_pid, (u32)pid) ?: track(maps, pid);

	if (!process || !view)
		return error_oom();
	process->image->view = view;
	return NULL;
}

static bool apply_fork(struct maps *maps, s32 pid, s32 creator_pid)
{
	const struct tracked_process *creator = table_get_ptr(&maps->by_pid, (u32)creator_pid);
	struct tracked_process *process = track(maps, pid);

	if (creator && (creator->ended || creator == process))
		creator = NULL;
	if (!process || !start_image(maps, process, creator ? creator->space : NULL,
				     creator ? creator->image->view : NULL))
		return false;
	if (creator)
		memcpy(process->image->jitdumps, creator->image->jitdumps,
		       sizeof(creator->image->jitdumps));
	return true;
}

static bool apply_exec(struct maps *maps, s32 pid, u64 time)
{
	struct tracked_process *process = track(maps, pid);

	if (!process || !process->in_exec)
		return process && start_program(maps, process, time);
	process->in_exec = false;
	return true;
}

/* Of -XX:+NAME and -XX:-NAME, the last counts. */
static void note_switch(struct slice word, const char *off, bool *is_off)
{
	if (slice_starts(word, "-XX:") && word.len == strlen(off) &&
	    slice_ends(word, off + strlen("-XX:-")))
		*is_off = slice_is(word, off);
}

static void apply_cmdline(struct maps *maps, const struct nsd_cmdline *rec)
{
	const struct tracked_process *process =
		table_get_ptr(&maps->by_pid, (u32)rec->pid) ?: track(maps, rec->pid);
	const char *args = record_bytes(rec, rec->args);

	for (size_t at = 0; process && at < rec->args.size;) {
		struct slice word = { .at = args + at,
				      .len = strnlen(args + at, rec->args.size - at) };
		/* A restated command line has spaces between its arguments. */
		const char *space = memchr(word.at, ' ', word.len);

		word.len = space ? (size_t)(space - word.at) : word.len;
		note_switch(word, JAVA_KEEP_METHODS, &process->image->keeps_methods);
		note_switch(word, JAVA_KEEP_CLASSES, &process->image->keeps_classes);
		at += word.len + 1;
	}
}

static void forget_processes(struct maps *maps)
{
	table_for_each(slot, &maps->by_pid) {
		struct tracked_process *process = slot->pointer;

		address_space_put(process->space);
		free(process);
	}
	table_deinit(&maps->by_pid);
}

struct error *maps_apply(struct maps *maps, const struct nsd_header *rec)
{
	const struct nsd_task *task = record_task(rec);
	struct tracked_process *process;
	bool ok = true;

	if (rec->id == NSD_CMDLINE)
		apply_cmdline(maps, record_as(rec, nsd_cmdline));
	/* In the gap, any pid may have come to run another program. */
	if (rec->id == NSD_RESUME)
		forget_processes(maps);
	if (!task)
		return NULL;
	if (rec->id == NSD_FORK && task->tid == task->pid) {
		ok = apply_fork(maps, task->pid, record_as(rec, nsd_fork)->creator_pid);
	} else if (rec->id == NSD_EXEC) {
		ok = apply_exec(maps, task->pid, rec->timestamp);
	} else if (rec->id == NSD_EXIT && (record_as(rec, nsd_exit)->flags & NSD_EXIT_GROUP_DEAD)) {
		process = table_get_ptr(&maps->by_pid, (u32)task->pid);
		if (process)
			process->ended = rec->timestamp;
	}
	return ok ? NULL : error_oom();
}

static const struct tracked_process *find_process(const struct maps *maps, s32 pid, u64 start_time)
{
	const struct tracked_process *process = table_get_ptr(&maps->by_pid, (u32)pid);

	return !process || (process->ended && start_time > process->ended) ? NULL : process;
}

struct address_space *maps_find(const struct maps *maps, s32 pid, u64 start_time)
{
	const struct tracked_process *process = find_process(maps, pid, start_time);

	return process ? process->space : NULL;
}

const struct process_image *maps_find_image(const struct maps *maps, s32 pid, u64 start_time)
{
	const struct tracked_process *process = find_process(maps, pid, start_time);

	return process ? process->image : NULL;
}

void maps_describe(const struct maps *maps, const struct tracked_mapping *mapping,
		   const struct model *model, struct file_query *query, u64 *jit_id)
{
	const struct tracked_mapping *saved = table_get_ptr(&maps->saved, place_key(mapping));
	const struct task_state *state = model_settle(mapping->state);
	const struct mount_view *view;

	if (!saved || !is_same_mapping(saved, mapping))
		saved = mapping;
	/* A view that came down through an exec is void if the process has left that namespace. */
	view = saved->image->view;
	if (view && view->mnt_ns && state->mnt_ns && view->mnt_ns != state->mnt_ns)
		view = NULL;
	*query = (struct file_query){ .owner = { .model = model, .state = state, .view = view },
				      .path = mapping->base.path,
				      .file_id = saved->base.file_id,
				      .device = mapping->base.device,
				      .inode = mapping->base.inode,
				      .time = mapping->time };
	*jit_id = saved->base.jit_id;
	query->path_is_shared =
		table_get_ptr(&maps->by_path, (uintptr_t)mapping->base.path) == &conflict;
	if (mapping->build_id) {
		query->build_id = *mapping->build_id;
		query->id_by_path = mapping->id_by_path;
	}
}

void maps_deinit(struct maps *maps)
{
	forget_processes(maps);
	vec_for_each(mapping, &maps->mappings) {
		table_deinit(&(*mapping)->locations[0]);
		table_deinit(&(*mapping)->locations[1]);
		mapping_put(&(*mapping)->base);
	}
	vec_for_each(image, &maps->images)
		free(*image);
	vec_deinit(&maps->mappings);
	vec_deinit(&maps->images);
	table_deinit(&maps->told);
	table_deinit(&maps->saved);
	table_deinit(&maps->by_path);
	intern_deinit(&maps->bytes);
}
