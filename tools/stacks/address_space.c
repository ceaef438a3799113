// SPDX-License-Identifier: GPL-2.0-or-later
#include "stacks/address_space.h"

#include <string.h>

struct space *space_get(struct space *space)
{
	if (space)
		space->users++;
	return space;
}

void space_put(struct space *space)
{
	if (!space || --space->users)
		return;
	vec_deinit(&space->extents);
	free(space);
}

/* The index of the first extent that ends after @address. */
static size_t position(const struct space *space, u64 address)
{
	size_t low = 0, high = space->extents.len;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (space->extents.at[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct mapping *space_find(const struct space *space, u64 address)
{
	size_t at = space ? position(space, address) : 0;

	if (!space || at == space->extents.len || space->extents.at[at].start > address)
		return NULL;
	return space->extents.at[at].mapping;
}

/* Leaves a space that is not shared, with room for an insertion. */
static bool make_writable(struct space **space)
{
	struct space *old = *space, *own;
	size_t count = old ? old->extents.len : 0;

	if (old && old->users == 1)
		return vec_reserve(&old->extents, 2);
	own = space_get(calloc(1, sizeof(*own)));
	if (!own || !vec_reserve(&own->extents, count + 2)) {
		space_put(own);
		return false;
	}
	if (count)
		memcpy(own->extents.at, old->extents.at, count * sizeof(struct extent));
	own->extents.len = count;
	space_put(old);
	*space = own;
	return true;
}

static void insert(struct space *space, struct extent extent)
{
	size_t first = position(space, extent.start), last = first, count = 0;
	struct extent *at = space->extents.at, pieces[3];

	while (last < space->extents.len && at[last].start < extent.end)
		last++;
	if (first < last && at[first].start < extent.start)
		pieces[count++] = (struct extent){ .start = at[first].start,
						   .end = extent.start,
						   .mapping = at[first].mapping };
	pieces[count++] = extent;
	if (first < last && at[last - 1].end > extent.end)
		pieces[count++] = (struct extent){ .start = extent.end,
						   .end = at[last - 1].end,
						   .mapping = at[last - 1].mapping };
	memmove(at + first + count, at + last, (space->extents.len - last) * sizeof(*at));
	memcpy(at + first, pieces, count * sizeof(*at));
	space->extents.len += count - (last - first);
}

bool space_insert(struct space **space, struct extent extent)
{
	if (!make_writable(space))
		return false;
	insert(*space, extent);
	return true;
}
