// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/jit_map.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/text.h"

#include "base/slice.h"

#define MAX_OVERLAPS 1024

static bool take_hex(char **at, u64 *value)
{
	char *start = *at + strspn(*at, " \t");

	if (!isxdigit((u8)*start))
		return false;
	errno = 0;
	*value = strtoull(start, at, 16);
	return !errno && (**at == ' ' || **at == '\t');
}

static bool add_line(struct jit_map *map, char *line, char *end)
{
	u64 start, size;

	while (end > line && isspace((u8)end[-1]))
		end--;
	*end = '\0';
	if (end == line)
		return true;
	if (!take_hex(&line, &start) || !take_hex(&line, &size) || !line[strspn(line, " \t")]) {
		map->bad_lines++;
		return true;
	}
	return ranges_add(&map->ranges, start, size, (u64)(line + strspn(line, " \t") - map->text));
}

/* Only HotSpot pads both numbers, as in "0x00007f4d24ec7180 0x0000000000000078 name". */
bool jit_map_is_snapshot(const char *text, size_t size)
{
	return size > 37 && !memcmp(text, "0x", 2) && !memcmp(text + 18, " 0x0000", 7) &&
	       text[37] == ' ';
}

struct error *jit_map_parse(struct jit_map *map, const char *text, size_t size)
{
	char *line, *end;

	if (size > JIT_MAP_MAX_SIZE)
		return error_new(EFBIG, "the JIT map is larger than 1 GiB");
	if (!size)
		return NULL;
	line = map->text = malloc(size);
	if (!line)
		return error_oom();
	memcpy(line, text, size);
	map->is_snapshot = jit_map_is_snapshot(text, size);
	if (size >= 3 && !memcmp(line, BYTE_ORDER_MARK, 3))
		line += 3;
	for (; (end = memchr(line, '\n', size - (size_t)(line - map->text))); line = end + 1)
		if (!add_line(map, line, end))
			return error_oom();
	ranges_sort(&map->ranges);
	return NULL;
}

static const char *find_in_log(const struct jit_map *map, const struct range **found, size_t count,
			       u64 written, u64 unwritten, bool *ambiguous)
{
	const char *name = NULL;
	u64 first = JIT_MAP_MAX_SIZE;

	for (size_t i = 0; i < count; i++)
		if (found[i]->value < written && (!name || map->text + found[i]->value > name))
			name = map->text + found[i]->value;
	/* A JIT may buffer its lines, so code that has none yet is described by the next one. */
	for (size_t i = 0; i < count; i++)
		first = min(first, found[i]->value);
	unwritten = max(unwritten, first + 1);
	for (size_t i = 0; i < count; i++) {
		if (found[i]->value < written || found[i]->value >= unwritten)
			continue;
		if (name && strcmp(name, map->text + found[i]->value) != 0)
			*ambiguous = true;
		name = map->text + found[i]->value;
	}
	return name;
}

/* A JVM makes these when it starts, and keeps them. */
static bool is_permanent(const char *name)
{
	return !strcmp(name, "Interpreter") || text_skip_prefix(name, "StubRoutines");
}

/* Code may be freed and replaced at any time, so the snapshots on both sides must have it. */
static const char *find_in_snapshots(const struct jit_map *map, const struct range **found,
				     size_t count, u64 written, bool *ambiguous)
{
	const struct range *before = NULL, *after = NULL;

	for (size_t i = 0; i < count; i++) {
		if (is_permanent(map->text + found[i]->value))
			return map->text + found[i]->value;
		if (found[i]->value < written && (!before || found[i]->value > before->value))
			before = found[i];
		if (found[i]->value >= written && (!after || found[i]->value < after->value))
			after = found[i];
	}
	if (before && after && before->start == after->start && before->end == after->end &&
	    !strcmp(map->text + before->value, map->text + after->value))
		return map->text + before->value;
	*ambiguous = count;
	return NULL;
}

const char *jit_map_find(const struct jit_map *map, u64 address, const struct jit_moment *moment,
			 bool *ambiguous)
{
	const struct range *found[MAX_OVERLAPS];
	size_t all = ranges_find(&map->ranges, address, found, MAX_OVERLAPS), count = 0;
	const char *name;

	for (size_t i = 0; i < all; i++)
		if (found[i]->value >= moment->first && found[i]->value < moment->last)
			found[count++] = found[i];
	*ambiguous = all == MAX_OVERLAPS;
	if (!map->is_snapshot)
		name = find_in_log(map, found, count, moment->written, moment->unwritten,
				   ambiguous);
	else if (moment->code_stays)
		name = find_in_log(map, found, count, 0, UINT64_MAX, ambiguous);
	else
		name = find_in_snapshots(map, found, count, moment->written, ambiguous);
	return *ambiguous ? NULL : name;
}

void jit_map_deinit(struct jit_map *map)
{
	ranges_deinit(&map->ranges);
	free(map->text);
	*map = (struct jit_map){ 0 };
}
