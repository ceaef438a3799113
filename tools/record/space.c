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

static void need_range(struct space *space, struct files *files, u64 start, u64 end)
{
	size_t first = find(space, start), last = first;
	struct region *at = space->idle.at;

	for (; last < space->idle.len && at[last].start < end; last++)
		files_need(files, at[last].file_id);
	if (last == first)
		return;
	memmove(at + first, at + last, (space->idle.len - last) * sizeof(*at));
	space->idle.len -= last - first;
}

bool space_add_region(struct space *space, struct files *files, struct region region)
{
	size_t index = find(space, region.start);
	struct region *at;

	at = index < space->idle.len ? &space->idle.at[index] : NULL;
	if (at && at->start == region.start && at->end == region.end) {
		if (at->file_id != region.file_id)
			files_leave(files, at->file_id, space->pid);
		at->file_id = region.file_id;
		return true;
	}
	/* Other overlaps are rare. Copying the file is simpler than tracking what is left of it. */
	need_range(space, files, region.start, region.end);
	if (!files_is_idle(files, region.file_id))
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
		if (files_is_idle(files, region->file_id) && !vec_push(&space->idle, *region))
			return false;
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
		jit_touch(space->jit);
	/* Which files an unwinder will go through is not known yet. */
	if (sample->regs.size)
		need_range(space, files, 0, UINT64_MAX);
	for (size_t i = sample->nr_kernel; i < len && space->idle.len; i++)
		need_range(space, files, chain[i] - 1, chain[i] + 1);
}

void space_clear(struct space *space, struct files *files)
{
	vec_for_each(region, &space->idle)
		files_leave(files, region->file_id, space->pid);
	vec_deinit(&space->idle);
	moves_clear(&space->moves);
	if (space->jit)
		jit_finish(space->jit);
	space->jit = NULL;
	root_assign(&space->root, NULL);
	memset(space->recent, 0, sizeof(space->recent));
}
