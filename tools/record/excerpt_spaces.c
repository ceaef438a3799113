// SPDX-License-Identifier: GPL-2.0-or-later
/* Each `told` space changes just as a reader's does in stacks/maps.c, or else is emptied. */
#include "record/excerpt_spaces.h"

#include <string.h>

/* An NSD_MAP, an NSD_KERNEL_SYMBOL, or an NSD_PROCESS, which has no place. */
struct held_record {
	struct mapping base;
	struct nsd_header rec;
};

struct excerpt_process {
	s32 pid;
	struct told_space space;
	struct held_record *view; /* or NULL */
	struct placement program; /* its first mapping of a file after an exec that was seen */
	struct mapping *jitdumps[JITDUMPS_MAX]; /* held records, as in a struct process_image */
	u64 seen;
	bool jitdumps_told;
	bool view_told;
	bool from_exec;
	bool in_exec; /* its mappings were dropped ahead of its exec record */
	bool has_jit;
	bool ended;
};

static struct held_record *hold_record(struct excerpt *excerpt, const struct nsd_header *rec,
				       u64 start, u64 length)
{
	struct held_record *held = malloc(offsetof(struct held_record, rec) + rec->size);

	excerpt->failed |= !held;
	if (!held)
		return NULL;
	held->base = (struct mapping){ .users = 1, .place = { .start = start, .length = length } };
	memcpy(&held->rec, rec, rec->size);
	return held;
}

static void set_space(struct address_space **space, struct address_space *to)
{
	address_space_get(to);
	address_space_put(*space);
	*space = to;
}

static void set_view(struct excerpt_process *process, struct held_record *view)
{
	if (view)
		view->base.users++;
	if (process->view)
		mapping_put(&process->view->base);
	process->view = view;
	process->view_told = false;
}

static void add_jitdump(struct excerpt_process *process, struct mapping *dump)
{
	struct mapping **list = process->jitdumps;

	for (size_t i = 0; i < JITDUMPS_MAX && list[i]; i++)
		if (dump->jit_id && list[i]->jit_id == dump->jit_id)
			return;
	if (list[JITDUMPS_MAX - 1])
		mapping_put(list[JITDUMPS_MAX - 1]);
	for (size_t i = JITDUMPS_MAX; --i;)
		list[i] = list[i - 1];
	list[0] = dump;
	dump->users++;
	process->jitdumps_told = false;
}

static void drop_jitdumps(struct excerpt_process *process)
{
	for (size_t i = 0; i < JITDUMPS_MAX && process->jitdumps[i]; i++) {
		mapping_put(process->jitdumps[i]);
		process->jitdumps[i] = NULL;
	}
}

static void process_free(struct excerpt_process *process)
{
	drop_jitdumps(process);
	set_space(&process->space.real, NULL);
	set_space(&process->space.told, NULL);
	set_view(process, NULL);
	free(process);
}

/* NULL without memory. */
static struct excerpt_process *get_process(struct excerpt *excerpt, s32 pid)
{
	struct excerpt_process *process = table_get_ptr(&excerpt->processes, (u32)pid);

	if (!process) {
		process = calloc(1, sizeof(*process));
		if (!process || !table_put_ptr(&excerpt->processes, (u32)pid, process)) {
			free(process);
			excerpt->failed = true;
			return NULL;
		}
	}
	process->pid = pid;
	process->seen = excerpt->now;
	return process;
}

static void put_with_files(struct excerpt *excerpt, const struct nsd_header *rec, u64 id, u64 other)
{
	excerpt->put(excerpt, rec);
	if (id && excerpt->is_open)
		excerpt->need_file(excerpt, id);
	if (other && excerpt->is_open)
		excerpt->need_file(excerpt, other);
}

static bool may_tell(struct excerpt *excerpt, s32 pid)
{
	return excerpt->is_open && !excerpt->failed &&
	       (!pid || !excerpt->shows || excerpt->shows(excerpt, pid));
}

static void tell_view(struct excerpt *excerpt, struct excerpt_process *process)
{
	bool is_due = process->view && !process->view_told && may_tell(excerpt, process->pid);
	struct nsd_process *rec = is_due ? excerpt_copy(excerpt, &process->view->rec) : NULL;

	if (!rec)
		return;
	process->view_told = true;
	rec->pid = process->pid;
	put_with_files(excerpt, &rec->header, rec->mountinfo_id, rec->flatpak_info_id);
}

/* @keep_flags are those that hold only at the mapping's own time. */
static bool tell(struct excerpt *excerpt, struct told_space *space, s32 pid, struct mapping *base,
		 u32 keep_flags)
{
	const struct nsd_header *rec = &container_of(base, struct held_record, base)->rec;
	struct nsd_map *map = may_tell(excerpt, pid) ? excerpt_copy(excerpt, rec) : NULL;

	if (!map)
		return false;
	excerpt->failed |= !address_space_insert(&space->told, base);
	if (rec->id != NSD_MAP) {
		excerpt->put(excerpt, &map->header);
		return true;
	}
	map->mapped_at = map->mapped_at ?: rec->timestamp ?: 1;
	map->flags &= keep_flags | NSD_MAP_ID_BY_PATH;
	if (map->pid != pid && !map->mapped_by)
		map->mapped_by = map->pid;
	map->pid = pid;
	put_with_files(excerpt, &map->header, map->file_id, map->jit_id);
	return true;
}

static bool tell_address(struct excerpt *excerpt, struct told_space *space, s32 pid, u64 address)
{
	struct mapping *mapping = address_space_find(space->real, address);

	return mapping && mapping != address_space_find(space->told, address) &&
	       tell(excerpt, space, pid, mapping, 0);
}

/* Telling one mapping can cover a later one, which is then told again. */
static void tell_range(struct excerpt *excerpt, struct excerpt_process *process, u64 start, u64 end)
{
	struct told_space *space = &process->space;
	bool told = space->real;

	for (size_t pass = 0; told && pass <= space->real->extents.len; pass++) {
		told = false;
		vec_for_each(extent, &space->real->extents) {
			u64 from = max(start, extent->start), to = min(end, extent->end);

			told |= from < to && tell_address(excerpt, space, process->pid, from);
			told |= from < to && tell_address(excerpt, space, process->pid, to - 1);
		}
	}
}

/* A return address may be just past its mapping. Telling one mapping can cover a later one. */
static void tell_chain(struct excerpt *excerpt, struct told_space *space, s32 pid,
		       const struct nsd_sample *sample, size_t from, size_t to)
{
	const u64 *chain = record_bytes(sample, sample->chain);
	bool told = true;

	for (size_t pass = 0; told && pass <= 2 * (to - from); pass++) {
		told = false;
		for (size_t i = from; i < to; i++) {
			u64 address = i < sample->nr_kernel ? chain[i] :
							      chain_entry_address(sample, chain[i]);

			told |= tell_address(excerpt, space, pid, address - 1);
			told |= tell_address(excerpt, space, pid, address);
		}
	}
}

/* No sample is in their mappings, which may have been replaced. */
static void tell_jitdumps(struct excerpt *excerpt, struct excerpt_process *process)
{
	if (process->jitdumps_told)
		return;
	process->jitdumps_told = true;
	for (size_t i = JITDUMPS_MAX; i--;)
		if (process->jitdumps[i])
			process->jitdumps_told &= tell(excerpt, &process->space, process->pid,
						       process->jitdumps[i], 0);
}

static void take_sample(struct excerpt *excerpt, const struct nsd_sample *sample)
{
	struct excerpt_process *process = table_get_ptr(&excerpt->processes, (u32)sample->pid);
	size_t count = sample->chain.size / sizeof(u64);

	if (sample->flags & NSD_SAMPLE_NAMED)
		return;
	tell_chain(excerpt, &excerpt->kernel, 0, sample, 0, sample->nr_kernel);
	if (!process || !process->space.real || (count == sample->nr_kernel && !sample->regs.size))
		return;
	tell_jitdumps(excerpt, process);
	tell_chain(excerpt, &process->space, process->pid, sample, sample->nr_kernel, count);
	/* It is yet to be unwound, through any of them. */
	if (sample->regs.size)
		tell_range(excerpt, process, 0, UINT64_MAX);
	tell_view(excerpt, process);
}

static void start_program(struct excerpt_process *process)
{
	set_space(&process->space.real, NULL);
	drop_jitdumps(process);
	process->program = (struct placement){ 0 };
	process->from_exec = true;
	process->has_jit = false;
}

static void take_birth(struct excerpt *excerpt, struct excerpt_process *process, s32 creator_pid)
{
	const struct excerpt_process *creator =
		creator_pid > 0 && creator_pid != process->pid ?
			table_get_ptr(&excerpt->processes, (u32)creator_pid) :
			NULL;

	if (creator && creator->ended)
		creator = NULL;
	start_program(process);
	process->from_exec = process->in_exec = process->ended = false;
	set_space(&process->space.real, creator ? creator->space.real : NULL);
	set_space(&process->space.told, creator ? creator->space.told : NULL);
	set_view(process, creator ? creator->view : NULL);
	for (size_t i = JITDUMPS_MAX; creator && i--;)
		if (creator->jitdumps[i])
			add_jitdump(process, creator->jitdumps[i]);
}

static void take_map(struct excerpt *excerpt, const struct nsd_map *map)
{
	struct excerpt_process *process = get_process(excerpt, map->pid);
	bool anonymous = !map->file_id && path_is_anonymous(record_text(map, map->path));
	bool is_jitdump = !map->file_id && path_is_jitdump(record_text(map, map->path));
	bool has_jit = map->jit_id && !map->mapped_by && !is_jitdump;
	struct held_record *held;

	/* Its pid now means one whose birth was lost. */
	if (process && process->ended && !map->mapped_at)
		take_birth(excerpt, process, 0);
	if (process && map->flags & NSD_MAP_EXEC) {
		start_program(process);
		process->in_exec = true;
		if (process->space.told && excerpt->is_open && !map->length)
			excerpt->put(excerpt, &map->header);
		set_space(&process->space.told, NULL);
	}
	if (!process || map->start + map->length <= map->start ||
	    (anonymous && placement_is_copy_of(&process->program, map->start, map->length)))
		return;
	held = hold_record(excerpt, &map->header, map->start, map->length);
	if (!held)
		return;
	held->base.file_id = map->file_id;
	held->base.jit_id = map->jit_id;
	if (is_jitdump)
		add_jitdump(process, &held->base);
	if (process->from_exec && !process->program.length && !anonymous && !map->mapped_at)
		process->program = held->base.place;
	/* A reader doubts what such a mapping replaces. */
	if (map->flags & NSD_MAP_LATE)
		tell_range(excerpt, process, map->start, map->start + map->length);
	excerpt->failed |= !address_space_insert(&process->space.real, &held->base);
	/* These bear on samples elsewhere: earlier ones, and those of the process's next program. */
	if (map->flags & NSD_MAP_LATE || (has_jit && !process->has_jit))
		tell(excerpt, &process->space, process->pid, &held->base, NSD_MAP_LATE);
	process->has_jit |= has_jit;
	mapping_put(&held->base);
}

static void take_view(struct excerpt *excerpt, const struct nsd_process *rec)
{
	struct excerpt_process *process = get_process(excerpt, rec->pid);
	struct held_record *held = process ? hold_record(excerpt, &rec->header, 0, 0) : NULL;

	if (!held)
		return;
	set_view(process, held);
	mapping_put(&held->base);
	if (!rec->pid || process->space.told)
		tell_view(excerpt, process);
}

/* The recorder names only what was sampled, and may do so afterwards. */
static void take_kernel_symbol(struct excerpt *excerpt, const struct nsd_kernel_symbol *rec)
{
	struct held_record *held =
		rec->start + rec->length > rec->start ?
			hold_record(excerpt, &rec->header, rec->start, rec->length) :
			NULL;

	if (!held)
		return;
	excerpt->failed |= !address_space_insert(&excerpt->kernel.real, &held->base);
	tell(excerpt, &excerpt->kernel, 0, &held->base, 0);
	mapping_put(&held->base);
}

static void take_event(struct excerpt *excerpt, const struct nsd_header *rec)
{
	const struct nsd_task *task = record_task(rec);
	struct excerpt_process *process;

	if ((rec->id == NSD_FORK && task->tid != task->pid) ||
	    (rec->id == NSD_EXIT && !(record_as(rec, nsd_exit)->flags & NSD_EXIT_GROUP_DEAD)))
		return;
	process = get_process(excerpt, task->pid);
	if (!process)
		return;
	if (rec->id == NSD_FORK)
		return take_birth(excerpt, process, record_as(rec, nsd_fork)->creator_pid);
	if (rec->id == NSD_EXEC && !process->in_exec)
		start_program(process);
	process->ended = rec->id == NSD_EXIT;
	process->in_exec = process->view_told = process->has_jit = false;
	process->jitdumps_told = false;
	set_space(&process->space.told, NULL);
}

bool spaces_take(struct excerpt *excerpt, const struct nsd_header *rec)
{
	switch (rec->id) {
	case NSD_SAMPLE:
		take_sample(excerpt, record_as(rec, nsd_sample));
		return true;
	case NSD_MAP:
		if (record_as(rec, nsd_map)->flags & NSD_MAP_KERNEL)
			return true;
		take_map(excerpt, record_as(rec, nsd_map));
		return false;
	case NSD_PROCESS:
		take_view(excerpt, record_as(rec, nsd_process));
		return false;
	case NSD_KERNEL_SYMBOL:
		take_kernel_symbol(excerpt, record_as(rec, nsd_kernel_symbol));
		return false;
	case NSD_FORK:
	case NSD_EXEC:
	case NSD_EXIT:
		take_event(excerpt, rec);
		return true;
	case NSD_RESUME:
		/* Nothing is sure to have outlasted the gap. */
		spaces_deinit(excerpt);
		return true;
	default:
		return true;
	}
}

void spaces_begin(struct excerpt *excerpt)
{
	set_space(&excerpt->kernel.told, NULL);
	table_for_each(slot, &excerpt->processes) {
		struct excerpt_process *process = slot->pointer;

		set_space(&process->space.told, NULL);
		process->view_told = process->jitdumps_told = false;
		if (!process->pid)
			tell_view(excerpt, process);
	}
}

static bool free_if_forgotten(void *context, struct table_slot *slot)
{
	const struct excerpt *excerpt = context;
	struct excerpt_process *process = slot->pointer;

	if (!process->pid || process->seen >= excerpt->pruned ||
	    model_last_holder(excerpt->model, excerpt->model->root, process->pid, TIME_MAX))
		return false;
	process_free(process);
	return true;
}

void spaces_prune(struct excerpt *excerpt)
{
	table_remove_if(&excerpt->processes, free_if_forgotten, excerpt);
}

bool excerpt_list_files(const struct excerpt *excerpt, struct table *ids)
{
	bool ok = true;

	table_for_each(slot, &excerpt->processes) {
		const struct excerpt_process *process = slot->pointer;
		const struct address_space *space = process->space.real;
		const struct nsd_process *view =
			process->view ? record_as(&process->view->rec, nsd_process) : NULL;

		for (size_t i = 0; space && i < space->extents.len; i++)
			ok = ok && table_put(ids, space->extents.at[i].mapping->file_id, 1) &&
			     table_put(ids, space->extents.at[i].mapping->jit_id, 1);
		for (size_t i = 0; i < JITDUMPS_MAX && process->jitdumps[i]; i++)
			ok = ok && table_put(ids, process->jitdumps[i]->jit_id, 1);
		if (view)
			ok = ok && table_put(ids, view->mountinfo_id, 1) &&
			     table_put(ids, view->flatpak_info_id, 1);
	}
	return ok;
}

void spaces_deinit(struct excerpt *excerpt)
{
	table_for_each(slot, &excerpt->processes)
		process_free(slot->pointer);
	table_deinit(&excerpt->processes);
	set_space(&excerpt->kernel.real, NULL);
	set_space(&excerpt->kernel.told, NULL);
}
