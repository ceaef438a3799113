// SPDX-License-Identifier: GPL-2.0-or-later
#include "stacks/address_space.h"

#include <string.h>

struct address_space *address_space_get(struct address_space *space)
{
	if (space)
		space->users++;
	return space;
}

void address_space_put(struct address_space *space)
{
	if (!space || --space->users)
		return;
	vec_for_each(extent, &space->extents)
		mapping_put(extent->mapping);
	vec_deinit(&space->extents);
	free(space);
}

/* The index of the first extent that ends after @address. */
static size_t position(const struct address_space *space, u64 address)
{
	return partition_point(i, 0, space->extents.len, space->extents.at[i].end <= address);
}

struct mapping *address_space_find(const struct address_space *space, u64 address)
{
	size_t at = space ? position(space, address) : 0;

	if (!space || at == space->extents.len || space->extents.at[at].start > address)
		return NULL;
	return space->extents.at[at].mapping;
}

/* Leaves a space that is not shared, with room for an insertion. */
static bool make_writable(struct address_space **space)
{
	struct address_space *old = *space, *own;
	size_t count = old ? old->extents.len : 0;

	if (old && old->users == 1)
		return vec_reserve(&old->extents, 2);
	own = address_space_get(calloc(1, sizeof(*own)));
	if (!own || !vec_reserve(&own->extents, count + 2)) {
		address_space_put(own);
		return false;
	}
	if (count)
		memcpy(own->extents.at, old->extents.at, count * sizeof(struct extent));
	own->extents.len = count;
	vec_for_each(extent, &own->extents)
		extent->mapping->users++;
	address_space_put(old);
	*space = own;
	return true;
}

static void insert(struct address_space *space, struct extent extent)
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
	for (size_t i = 0; i < count; i++)
		pieces[i].mapping->users++;
	for (size_t i = first; i < last; i++)
		mapping_put(at[i].mapping);
	memmove(at + first + count, at + last, (space->extents.len - last) * sizeof(*at));
	memcpy(at + first, pieces, count * sizeof(*at));
	space->extents.len += count - (last - first);
}

bool address_space_insert(struct address_space **space, struct mapping *mapping)
{
	static u64 last_version;

	if (!make_writable(space))
		return false;
	(*space)->version = ++last_version;
	insert(*space, (struct extent){ .start = mapping->place.start,
					.end = mapping->place.start + mapping->place.length,
					.mapping = mapping });
	return true;
}
