// SPDX-License-Identifier: LGPL-2.1-or-later
/* The sorted list is read as a balanced tree, whose nodes know the highest end below them. */
#include "base/ranges.h"

struct query {
	u64 address;
	const struct range **found;
	size_t count;
	size_t max;
};

bool ranges_add(struct ranges *ranges, u64 start, u64 length, u64 value)
{
	return start + length <= start ||
	       vec_push(&ranges->list, (struct range){ start, start + length, value });
}

static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return compare(a->start, b->start) ?: compare(a->value, b->value);
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is the logarithm of the count */
static u64 set_reach(struct range *list, size_t count)
{
	size_t middle = count / 2;
	u64 below, above;

	if (!count)
		return 0;
	below = set_reach(list, middle);
	above = set_reach(list + middle + 1, count - middle - 1);
	below = max(below, above);
	list[middle].reach = max(below, list[middle].end);
	return list[middle].reach;
}

void ranges_sort(struct ranges *ranges)
{
	const struct range *list = ranges->list.at;
	size_t sorted = 1;

	while (sorted < ranges->list.len && compare_ranges(&list[sorted - 1], &list[sorted]) <= 0)
		sorted++;
	if (sorted < ranges->list.len)
		vec_sort(&ranges->list, compare_ranges);
	set_reach(ranges->list.at, ranges->list.len);
}

/* NOLINTNEXTLINE(misc-no-recursion): likewise */
static void search(const struct range *list, size_t count, struct query *query)
{
	while (count && query->count < query->max && list[count / 2].reach > query->address) {
		const struct range *middle = &list[count / 2];

		if (middle->start <= query->address) {
			search(middle + 1, count - count / 2 - 1, query);
			if (query->address < middle->end && query->count < query->max)
				query->found[query->count++] = middle;
		}
		count /= 2;
	}
}

size_t ranges_find(const struct ranges *ranges, u64 address, const struct range **found, size_t max)
{
	struct query query = { .address = address, .found = found, .count = 0, .max = max };

	search(ranges->list.at, ranges->list.len, &query);
	return query.count;
}

void ranges_deinit(struct ranges *ranges)
{
	vec_deinit(&ranges->list);
}
