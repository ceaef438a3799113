// SPDX-License-Identifier: GPL-2.0-or-later
/* The lives of processes. */
#include "record/spaces.h"

/* Samples with user frames keep coming for a moment after the exit event. */
#define AFTERLIFE (250 * NSEC_PER_MSEC)
#define RESCAN_PAUSE NSEC_PER_SEC

#define for_each_space(space, spaces)                                                    \
	for (size_t slot_ = 0; slot_ < (spaces)->by_pid.cap; slot_++)                    \
		for (struct space *space = (spaces)->by_pid.slots[slot_].pointer; space; \
		     space = NULL)

void spaces_init(struct spaces *spaces, struct store *store)
{
	spaces->store = store;
	spaces->files.store = store;
	roots_init(&spaces->roots, store);
}

static void remove_space(struct spaces *spaces, struct space *space)
{
	space_clear(space, &spaces->files);
	table_remove(&spaces->by_pid, (u32)space->pid);
	spaces->sampled = NULL;
	free(space);
}

void spaces_deinit(struct spaces *spaces)
{
	for_each_space(space, spaces)
	{
		space->idle.len = 0;
		space_clear(space, &spaces->files);
		free(space);
	}
	table_deinit(&spaces->by_pid);
	files_deinit(&spaces->files);
	roots_deinit(&spaces->roots);
}

struct space *spaces_get(struct spaces *spaces, s32 pid)
{
	struct space *space = table_get_ptr(&spaces->by_pid, (u32)pid);

	if (space)
		return space;
	space = calloc(1, sizeof(*space));
	if (!space || !table_put_ptr(&spaces->by_pid, (u32)pid, space)) {
		free(space);
		sink_fail(&spaces->store->sink, error_oom());
		return NULL;
	}
	space->pid = pid;
	space->seen = spaces->store->sink.now;
	space->generation = ++spaces->last_generation;
	return space;
}

static struct space *note_task(struct spaces *spaces, const struct nsd_task *task, bool is_birth)
{
	struct space *space = table_get_ptr(&spaces->by_pid, (u32)task->pid);
	bool has_start = !(task->flags & NSD_TASK_NO_START);

	if (space && is_birth && has_start && space->start_time == task->pid_start_time)
		is_birth = false; /* a dump saw it first */
	if (space && (is_birth || (has_start && space->start_time &&
				   space->start_time != task->pid_start_time)))
		remove_space(spaces, space);
	space = spaces_get(spaces, task->pid);
	if (!space)
		return NULL;
	space->seen = spaces->store->sink.now;
	space->mnt_ns = task->mnt_ns ?: space->mnt_ns;
	if (has_start)
		space->start_time = task->pid_start_time;
	if (has_start && task->tid == task->pid)
		space->start_boottime = task->start_boottime;
	if (!(task->flags & NSD_TASK_NO_INNER))
		space->innermost = *record_level(task, task->nr_levels - 1);
	space->known |= task->type == NSD_TYPE_KERNEL;
	space->announced |= task->type == NSD_TYPE_KERNEL;
	return space;
}

static void learn(struct spaces *spaces, struct space *space, u32 what)
{
	if (!space->known || !space->announced)
		programs_ask(spaces, space,
			     what | (space->known ? 0 : ASK_MAPPINGS) |
				     (space->announced ? 0 : ASK_PROGRAM));
	space->known = space->announced = true;
}

static void end_space(struct spaces *spaces, struct space *space, u64 time)
{
	space->ended = time;
	space_leave_files(space, &spaces->files);
	/* Ours stays, for a last look at a JIT's map. Another's numbers may be reused from now on. */
	if (!space_origin(space).root)
		root_assign(&space->root, NULL);
}

static void end_dump(struct spaces *spaces)
{
	if (!spaces->roots.own.mountinfo_id && !spaces->omit_host)
		programs_add_host(spaces);
	for_each_space(space, spaces)
	{
		if (!space->ended && space->seen < spaces->dump_began)
			end_space(spaces, space, spaces->store->sink.now);
		if (!space->ended)
			learn(spaces, space, ASK_IN_DUMP);
	}
}

static void note_birth(struct spaces *spaces, const struct nsd_fork *rec,
		       const struct nsd_task *task)
{
	const struct space *creator;
	struct space *space = note_task(spaces, task, true);

	creator = table_get_ptr(&spaces->by_pid, (u32)rec->creator_pid);
	if (!space || task->type == NSD_TYPE_KERNEL)
		return;
	space_clear(space, &spaces->files);
	space->known = false;
	if (creator && creator != space) {
		space->mnt_ns = space->mnt_ns ?: creator->mnt_ns;
		if (!space_inherit(space, creator, &spaces->files))
			sink_fail(&spaces->store->sink, error_oom());
	}
	/* What we read of its creator in /proc may be from after this birth. */
	if (rec->header.timestamp < spaces->scan_ended) {
		space->known = false;
		learn(spaces, space, 0);
	}
}

void spaces_begin_exec(struct spaces *spaces, s32 pid)
{
	struct space *space = spaces_get(spaces, pid);

	if (!space)
		return;
	space_clear(space, &spaces->files);
	space->generation = ++spaces->last_generation;
	space->known = space->in_exec = true;
	space->ended = 0;
}

static void note_exec(struct spaces *spaces, const struct nsd_task *task)
{
	struct space *space = note_task(spaces, task, false);

	if (!space)
		return;
	/* If perf did not announce it, readers drop the new mappings along with the old. */
	space->known &= space->in_exec;
	space->in_exec = false;
	space->announced = spaces->store->hold;
	space->ended = 0;
	learn(spaces, space, 0);
}

void spaces_follow(struct spaces *spaces, const struct nsd_header *rec)
{
	const struct nsd_task *task = record_task(rec);
	struct space *space;

	if (task && task->flags & NSD_TASK_REDACTED)
		return;
	switch (rec->id) {
	case NSD_DUMP_START:
		spaces->dump_began = rec->timestamp;
		break;
	case NSD_TASK:
		note_task(spaces, task, false);
		break;
	case NSD_DUMP_END:
		end_dump(spaces);
		break;
	case NSD_FORK:
		if (task->tid == task->pid)
			note_birth(spaces, record_as(rec, nsd_fork), task);
		break;
	case NSD_EXEC:
		note_exec(spaces, task);
		break;
	case NSD_EXIT:
		space = table_get_ptr(&spaces->by_pid, (u32)task->pid);
		if (space && record_as(rec, nsd_exit)->flags & NSD_EXIT_GROUP_DEAD)
			end_space(spaces, space, rec->timestamp);
		break;
	case NSD_LOST:
		spaces->in_doubt |= record_as(rec, nsd_lost)->kind == NSD_LOST_MAPPINGS;
		break;
	}
}

void spaces_convert(struct spaces *spaces, const struct nsd_header *rec)
{
	if (rec->id == NSD_MAP)
		mappings_add(spaces, record_as(rec, nsd_map));
	else if (rec->id == NSD_MAPPED)
		mappings_add_held(spaces, record_as(rec, nsd_mapped));
	else
		programs_add_held(spaces, record_as(rec, nsd_program));
}

static struct space *space_of_sample(struct spaces *spaces, const struct nsd_sample *sample)
{
	if (sample->pid <= 0 || sample->chain.size / sizeof(u64) == sample->nr_kernel)
		return NULL;
	if (!spaces->sampled || spaces->sampled->pid != sample->pid)
		spaces->sampled = spaces_get(spaces, sample->pid);
	return spaces->sampled;
}

bool spaces_can_take(struct spaces *spaces, const struct nsd_header *rec)
{
	struct space *space =
		rec->id == NSD_SAMPLE ? space_of_sample(spaces, record_as(rec, nsd_sample)) : NULL;

	if (space)
		learn(spaces, space, 0);
	return !pool_is_scanning(&spaces->store->pool);
}

void spaces_add_sample(struct spaces *spaces, const struct nsd_sample *sample)
{
	struct space *space = space_of_sample(spaces, sample);

	if (space)
		space_add_sample(space, &spaces->files, sample);
}

void spaces_poll(struct spaces *spaces)
{
	u64 now = spaces->store->sink.now;
	VEC(struct space *) gone = { 0 };
	bool rescan = spaces->in_doubt && now - spaces->doubt_settled > RESCAN_PAUSE;

	for_each_space(space, spaces)
	{
		moves_poll(spaces, space);
		if (space->ended && now - space->ended > AFTERLIFE && vec_push(&gone, space))
			continue;
		if (space->jit)
			jit_poll(space->jit, space_origin(space));
		/* Its next sample has it read again. */
		space->known &= !rescan;
	}
	vec_for_each(space, &gone)
		remove_space(spaces, *space);
	vec_deinit(&gone);
	if (!spaces->store->pool.unfinished[JOB_SCAN])
		table_deinit(&spaces->files.listed);
	if (rescan) {
		spaces->in_doubt = false;
		spaces->doubt_settled = now;
	}
}

void spaces_finish(struct spaces *spaces)
{
	for_each_space(space, spaces)
	{
		space->moves.sampled = false;
		moves_poll(spaces, space);
		space_finish_jit(space, 0);
	}
}
