// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/processes/process.h"

#include <string.h>

#include "elf/extract.h"

struct file_origin process_origin(const struct recorded_process *process)
{
	const struct root *root = process->root;
	bool is_ours = root && root->identity.mnt_ns == root->roots->own.identity.mnt_ns;

	return (struct file_origin){ .pid = process->pid,
				     .mnt_ns = process->mnt_ns,
				     .root = is_ours ? root->path : NULL };
}

struct recorded_mapping *mapping_need(struct mapping *base, struct mapped_files *files,
				      const struct file_origin *origin, u64 time)
{
	struct recorded_mapping *mapping = container_of(base, struct recorded_mapping, base);

	if (!mapping->sampled)
		files_need(
			files, base->file_id,
			&(struct mapping_site){ .origin = *origin, .mapping = base, .time = time });
	mapping->sampled = true;
	return mapping;
}

void process_add_sample(struct recorded_process *process, struct mapped_files *files,
			const struct nsd_sample *sample)
{
	const u64 *chain = record_bytes(sample, sample->chain);
	const struct address_space *space = process->space;
	struct file_origin origin = process_origin(process);
	u64 time = sample->header.timestamp;

	process->moves.sampled = true;
	process_visit_jits(process, jit_touch);
	if (sample->regs.size && files->context->extract_flags & EXTRACT_TABLE)
		return;
	/* Which files an unwinder will go through is not known yet. */
	for (size_t i = 0; sample->regs.size && space && i < space->extents.len; i++)
		mapping_need(space->extents.at[i].mapping, files, &origin, time);
	for (size_t i = sample->nr_kernel; i < sample->chain.size / sizeof(*chain); i++) {
		struct mapping *mapping =
			address_space_find(space, chain[i] - (i > sample->nr_kernel));

		if (mapping)
			mapping_need(mapping, files, &origin, time);
	}
}

/* The vDSO is always copied, and lies next to the stack, which many words point into. */
u64 space_find_unsampled(const struct address_space *space, const struct mapped_files *files,
			 u64 *start)
{
	u64 end = 0;

	*start = 0;
	for (size_t i = 0; space && i < space->extents.len; i++) {
		const struct extent *extent = &space->extents.at[i];
		struct mapping *base = extent->mapping;

		if (!base->file_id || base->file_id == files->vdso_key ||
		    container_of(base, struct recorded_mapping, base)->sampled)
			continue;
		*start = end ? *start : extent->start;
		end = extent->end;
	}
	return end - *start;
}

void space_keep_files(const struct address_space *space, struct mapped_files *files)
{
	for (size_t i = 0; space && i < space->extents.len; i++) {
		struct mapping *base = space->extents.at[i].mapping;

		files_keep(files, base->file_id);
		container_of(base, struct recorded_mapping, base)->sampled = false;
	}
}

struct jit **process_find_jitdump(struct recorded_process *process, u64 address)
{
	for (size_t i = 0; i < JITDUMPS_MAX; i++)
		if (process->jitdumps[i] && jit_dump_address(process->jitdumps[i]) == address)
			return &process->jitdumps[i];
	return NULL;
}

void process_visit_jits(const struct recorded_process *process,
			void (*visit)(struct jit *jit, struct file_origin origin))
{
	if (process->jit)
		visit(process->jit, process_origin(process));
	for (size_t i = 0; i < JITDUMPS_MAX; i++)
		if (process->jitdumps[i])
			visit(process->jitdumps[i], process_origin(process));
}

void process_finish_jit(const struct recorded_process *process, struct jit **jit)
{
	if (!jit || !*jit)
		return;
	jit_finish(*jit, process_origin(process));
	*jit = NULL;
}

void process_finish_jits(struct recorded_process *process)
{
	process_finish_jit(process, &process->jit);
	for (size_t i = 0; i < JITDUMPS_MAX; i++)
		process_finish_jit(process, &process->jitdumps[i]);
}

void process_leave_files(struct recorded_process *process, struct mapped_files *files)
{
	for (size_t i = 0; process->space && i < process->space->extents.len; i++)
		files_leave(files, process->space->extents.at[i].mapping->file_id);
	for (size_t i = 0; i < JITDUMPS_MAX; i++)
		if (process->jitdumps[i] && jit_is_held(process->jitdumps[i]))
			process_finish_jit(process, &process->jitdumps[i]);
}

void process_clear(struct recorded_process *process)
{
	address_space_put(process->space);
	process->space = NULL;
	runtime_search_end(&process->search);
	process->is_own = false;
	moves_clear(&process->moves);
	process_finish_jits(process);
	root_assign(&process->root, NULL);
	memset(process->recent, 0, sizeof(process->recent));
}
