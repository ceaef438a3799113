// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/maps.h"

#include <string.h>

#include "base/hash.h"
#include "base/slice.h"
#include "base/text.h"
#include "capture/record.h"

struct tracked {
	struct space *space;
	struct image *image;
	u64 ended; /* or 0 */
	bool in_exec; /* its mappings were dropped ahead of its exec record */
};

/* Stands in a table for several mappings that disagree. */
static struct mapping conflict;

static bool start_image(struct maps *maps, struct tracked *process, struct space *space,
			const struct view *view)
{
	struct image *image = calloc(1, sizeof(*image));

	if (!image || !vec_push(&maps->images, image)) {
		free(image);
		return false;
	}
	image->view = view;
	space_get(space);
	space_put(process->space);
	*process = (struct tracked){ .space = space, .image = image };
	return true;
}

static bool start_program(struct maps *maps, struct tracked *process, u64 time)
{
	struct image *old = process->image;

	if (!start_image(maps, process, NULL, old->view))
		return false;
	old->replaced = time;
	process->image->from_exec = true;
	process->image->earlier_jit = old->has_jit ? old : old->earlier_jit;
	return true;
}

/* A process that has ended does nothing more, so its pid then means one whose birth was lost. */
static struct tracked *track(struct maps *maps, s32 pid)
{
	struct tracked *process = table_get_ptr(&maps->by_pid, (u32)pid);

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

static bool is_anonymous(const char *path)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
						"[anon",  "[heap]",    "[stack" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (text_skip_prefix(path, prefixes[i]))
			return true;
	return !*path;
}

static const void *keep(struct maps *maps, const void *data, size_t size)
{
	u32 number = intern_add(&maps->bytes, data, size);

	return number == INTERN_NONE ? NULL : intern_get(&maps->bytes, number);
}

static struct mapping *create_mapping(struct maps *maps, const struct nsd_map *map,
				      const struct image *image)
{
	const char *path = record_text(map, map->path);
	struct mapping *mapping = malloc(sizeof(*mapping));
	struct build_id id;

	if (!mapping || !vec_push(&maps->mappings, mapping)) {
		free(mapping);
		return NULL;
	}
	build_id_set(&id, record_bytes(map, map->build_id), map->build_id.size);
	*mapping = (struct mapping){
		.place = { .start = map->start, .length = map->length, .offset = map->file_offset },
		.time = map->header.timestamp,
		.file_id = map->file_id,
		.jit_id = map->jit_id,
		.device = map->device,
		.inode = map->inode,
		.path = keep(maps, path, strlen(path)),
		.build_id = id.size ? keep(maps, &id, sizeof(id)) : NULL,
		.image = image,
		.pid = map->pid,
		.id_by_path = id.size && (map->flags & NSD_MAP_ID_BY_PATH),
		.anonymous = !map->file_id && is_anonymous(path),
	};
	return mapping->path && (mapping->build_id || !id.size) ? mapping : NULL;
}

static u64 place_key(const struct mapping *mapping)
{
	u64 parts[] = { (u32)mapping->pid, mapping->place.start, (uintptr_t)mapping->path,
			mapping->anonymous ? 0 : mapping->place.offset };

	return hash_bytes(parts, sizeof(parts), 0);
}

static bool index_mapping(struct maps *maps, struct mapping *mapping)
{
	const struct mapping *other;
	bool agree;
	u64 key;

	if (mapping->file_id || mapping->jit_id) {
		key = place_key(mapping);
		other = table_get_ptr(&maps->saved, key) ?: mapping;
		agree = other->file_id == mapping->file_id && other->jit_id == mapping->jit_id;
		if (!table_put_ptr(&maps->saved, key, agree ? mapping : &conflict))
			return false;
	}
	if (!mapping->inode)
		return true;
	key = (uintptr_t)mapping->path;
	other = table_get_ptr(&maps->by_path, key) ?: mapping;
	agree = other->inode == mapping->inode && other->device == mapping->device;
	return table_put_ptr(&maps->by_path, key, agree ? mapping : &conflict);
}

/* Whether @saved, from a capture, describes what @bare, from a file joined to it, does. */
static bool is_twin(const struct mapping *saved, const struct mapping *bare)
{
	const struct placement *a = &saved->place, *b = &bare->place;

	if (bare->file_id || bare->jit_id || saved->path != bare->path || a->start != b->start)
		return false;
	if (saved->anonymous)
		return saved->jit_id;
	return saved->file_id && a->offset == b->offset &&
	       (!saved->inode || !bare->inode || saved->inode == bare->inode);
}

/* Notes which parts of the mappings under @late may have been gone when they were sampled. */
static void doubt_replaced(const struct space *space, const struct mapping *late)
{
	const struct placement *place = &late->place;

	for (size_t i = 0; space && i < space->extents.len; i++) {
		const struct extent *extent = &space->extents.at[i];
		u64 start = max(extent->start, place->start);
		u64 end = min(extent->end, place->start + place->length);
		struct mapping *old = extent->mapping;

		if (start >= end ||
		    (old->file_id == late->file_id && old->inode == late->inode &&
		     old->place.start - old->place.offset == place->start - place->offset))
			continue;
		old->doubt_start = old->doubt_end ? min(old->doubt_start, start) : start;
		old->doubt_end = max(old->doubt_end, end);
	}
}

/* Huge-page loaders swap a program's text for a copy. A library's range may be free for a JIT. */
static bool is_copy_of_program(const struct image *image, const struct nsd_map *map)
{
	const struct placement *text = image->program ? &image->program->place : NULL;

	return text && map->start >= text->start &&
	       map->start + map->length <= text->start + text->length;
}

struct error *maps_map(struct maps *maps, const struct nsd_map *map)
{
	struct tracked *process = track(maps, map->pid);
	struct mapping *mapping, *old;

	if (!process)
		return error_oom();
	if (map->flags & NSD_MAP_EXEC) {
		if (!start_program(maps, process, map->header.timestamp))
			return error_oom();
		process->in_exec = true;
	}
	if (map->start + map->length <= map->start)
		return NULL;
	mapping = create_mapping(maps, map, process->image);
	if (!mapping || !index_mapping(maps, mapping))
		return error_oom();
	if (mapping->anonymous && is_copy_of_program(process->image, map))
		return NULL;
	if (process->image->from_exec && !process->image->program && !mapping->anonymous)
		process->image->program = mapping;
	process->image->has_jit |= mapping->anonymous || mapping->jit_id;
	process->image->jit_id = mapping->jit_id ?: process->image->jit_id;
	if (map->flags & NSD_MAP_LATE)
		doubt_replaced(process->space, mapping);
	old = space_find(process->space, map->start);
	if (old && is_twin(old, mapping)) {
		mapping->file_id = old->file_id;
		mapping->jit_id = old->jit_id;
	}
	if (!space_insert(&process->space, (struct extent){ .start = map->start,
							    .end = map->start + map->length,
							    .mapping = mapping }))
		return error_oom();
	process->space->version = maps->mappings.len;
	return NULL;
}

struct error *maps_set_view(struct maps *maps, s32 pid, const struct view *view)
{
	struct tracked *process = table_get_ptr(&maps->by_pid, (u32)pid) ?: track(maps, pid);

	if (!process || !view)
		return error_oom();
	process->image->view = view;
	return NULL;
}

static bool apply_fork(struct maps *maps, s32 pid, s32 creator_pid)
{
	const struct tracked *creator = table_get_ptr(&maps->by_pid, (u32)creator_pid);
	struct tracked *process = track(maps, pid);

	if (creator && (creator->ended || creator == process))
		creator = NULL;
	return process && start_image(maps, process, creator ? creator->space : NULL,
				      creator ? creator->image->view : NULL);
}

static bool apply_exec(struct maps *maps, s32 pid, u64 time)
{
	struct tracked *process = track(maps, pid);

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
	const struct tracked *process = table_get_ptr(&maps->by_pid, (u32)rec->pid);
	const char *args = record_bytes(rec, rec->args);

	for (size_t at = 0; process && at < rec->args.size;) {
		struct slice word = { .at = args + at,
				      .len = strnlen(args + at, rec->args.size - at) };

		note_switch(word, JAVA_KEEP_METHODS, &process->image->keeps_methods);
		note_switch(word, JAVA_KEEP_CLASSES, &process->image->keeps_classes);
		at += word.len + 1;
	}
}

struct error *maps_apply(struct maps *maps, const struct nsd_header *rec)
{
	const struct nsd_task *task = record_task(rec);
	struct tracked *process;
	bool ok = true;

	if (rec->id == NSD_CMDLINE)
		apply_cmdline(maps, record_as(rec, nsd_cmdline));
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

struct space *maps_find(const struct maps *maps, s32 pid, u64 start_time)
{
	const struct tracked *process = table_get_ptr(&maps->by_pid, (u32)pid);

	return !process || (process->ended && start_time > process->ended) ? NULL : process->space;
}

void maps_describe(const struct maps *maps, const struct mapping *mapping,
		   const struct model *model, struct file_query *query, u64 *jit_id)
{
	const struct mapping *twin = table_get_ptr(&maps->saved, place_key(mapping));
	const struct task_state *state = model_settle(mapping->state);
	const struct view *view;

	if (!twin || !is_twin(twin, mapping))
		twin = mapping;
	/* A view that came down through an exec is void if the process has left that namespace. */
	view = twin->image->view;
	if (view && view->mnt_ns && state->mnt_ns && view->mnt_ns != state->mnt_ns)
		view = NULL;
	*query = (struct file_query){ .owner = { .model = model, .state = state, .view = view },
				      .path = mapping->path,
				      .file_id = twin->file_id,
				      .device = mapping->device,
				      .inode = mapping->inode,
				      .time = mapping->time };
	*jit_id = twin->jit_id;
	query->path_is_shared =
		table_get_ptr(&maps->by_path, (uintptr_t)mapping->path) == &conflict;
	if (mapping->build_id) {
		query->build_id = *mapping->build_id;
		query->id_by_path = mapping->id_by_path;
	}
}

void maps_deinit(struct maps *maps)
{
	for (size_t i = 0; i < maps->by_pid.cap; i++) {
		struct tracked *process = maps->by_pid.slots[i].pointer;

		if (maps->by_pid.slots[i].value) {
			space_put(process->space);
			free(process);
		}
	}
	vec_for_each(mapping, &maps->mappings) {
		table_deinit(&(*mapping)->locations[0]);
		table_deinit(&(*mapping)->locations[1]);
		free(*mapping);
	}
	vec_for_each(image, &maps->images)
		free(*image);
	vec_deinit(&maps->mappings);
	vec_deinit(&maps->images);
	table_deinit(&maps->by_pid);
	table_deinit(&maps->saved);
	table_deinit(&maps->by_path);
	intern_deinit(&maps->bytes);
}
