// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/space.h"

#include <string.h>

/* The first region that ends above @address. */
static size_t find(const struct space *space, u64 address)
{
	size_t low = 0, high = space->idle.len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (space->idle.at[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct origin space_origin(const struct space *space)
{
	const struct root *root = space->root;
	bool is_ours = root && root->identity.mnt_ns == root->roots->own.identity.mnt_ns;

	return (struct origin){ .pid = space->pid,
				.mnt_ns = space->mnt_ns,
				.root = is_ours ? root->path : NULL };
}

const struct region *space_region(const struct space *space, u64 address)
{
	size_t at = find(space, address);

	return at < space->idle.len && space->idle.at[at].start <= address ? &space->idle.at[at] :
									     NULL;
}

static void need(struct space *space, struct files *files, struct region *region)
{
	struct mapping where = { .origin = space_origin(space),
				 .start = region->start,
				 .length = region->end - region->start,
				 .time = files->store->sink.now };

	if (!region->asked)
		files_need(files, region->file_id, &where);
	region->asked = true;
}

static void remove_region(struct space *space, size_t at)
{
	memmove(space->idle.at + at, space->idle.at + at + 1,
		(--space->idle.len - at) * sizeof(*space->idle.at));
}

static void need_range(struct space *space, struct files *files, u64 start, u64 end)
{
	for (size_t at = find(space, start);
	     at < space->idle.len && space->idle.at[at].start < end;) {
		need(space, files, &space->idle.at[at]);
		if (files_is_settled(files, space->idle.at[at].file_id))
			remove_region(space, at);
		else
			at++;
	}
}

bool space_add_region(struct space *space, struct files *files, struct region region)
{
	size_t index = find(space, region.start);
	struct region *at;

	while (index < space->idle.len && (at = &space->idle.at[index])->start < region.end) {
		/* This is rare. Copying the file is simpler than tracking what is left of it. */
		if (at->start < region.start || at->end > region.end)
			need(space, files, at);
		remove_region(space, index);
	}
	if (files_is_settled(files, region.file_id))
		return true;
	if (!vec_reserve(&space->idle, 1))
		return false;
	at = space->idle.at + index;
	memmove(at + 1, at, (space->idle.len++ - index) * sizeof(*at));
	*at = region;
	return true;
}

bool space_inherit(struct space *space, const struct space *creator, const struct files *files)
{
	vec_for_each(region, &creator->idle)
		if (!files_is_settled(files, region->file_id) && !vec_push(&space->idle, *region))
			return false;
	root_assign(&space->root, creator->root);
	space->known = creator->known;
	space->announced = creator->announced;
	return moves_inherit(&space->moves, &creator->moves);
}

void space_add_sample(struct space *space, struct files *files, const struct nsd_sample *sample)
{
	const u64 *chain = record_bytes(sample, sample->chain);
	size_t len = sample->chain.size / sizeof(*chain);

	space->moves.sampled = true;
	if (space->jit)
		jit_touch(space->jit, space_origin(space));
	/* Which files an unwinder will go through is not known yet. */
	if (sample->regs.size)
		need_range(space, files, 0, UINT64_MAX);
	for (size_t i = sample->nr_kernel; i < len && space->idle.len; i++)
		need_range(space, files, chain[i] - 1, chain[i] + 1);
}

void space_finish_jit(struct space *space, u64 hold)
{
	struct origin origin = space_origin(space);

	origin.hold = hold;
	if (space->jit)
		jit_finish(space->jit, origin);
	space->jit = NULL;
}

void space_leave_files(struct space *space, struct files *files)
{
	vec_for_each(region, &space->idle)
		files_leave(files, region->file_id);
}

void space_clear(struct space *space, struct files *files)
{
	if (space->ended)
		space_leave_files(space, files);
	vec_deinit(&space->idle);
	moves_clear(&space->moves);
	space_finish_jit(space, 0);
	root_assign(&space->root, NULL);
	memset(space->recent, 0, sizeof(space->recent));
}
