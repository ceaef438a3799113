// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A JIT can reuse an address thousands of times, so a search must not visit all that was ever there.
 * Code of up to 2^level bytes is listed in the one or two cells of that size which it touches, and
 * each cell's list is in time order.
 */
#include "symbols/jitdump.h"

#include <errno.h>

#include "base/table.h"
#include "symbols/jit_map.h"
#include "symbols/jitdump_file.h"

#define LAST_LEVEL 63
/* Of one cell's list. */
#define MAX_STEPS 65536
/* What stdio keeps back, and so the most code that the missing records can have. */
#define WRITE_BUFFER 4096

struct jit_cell {
	u64 number;
	u64 time;
	u32 level;
	u32 code;
};

static bool add_code(struct jitdump *dump, const struct jitdump_record *record, u64 start,
		     const char *name)
{
	struct jit_code code = { .start = start,
				 .end = start + record->length,
				 .time = record->time,
				 .name = name,
				 .pid = record->pid ?: dump->pid };
	struct jit_cell cell = { .time = code.time, .code = (u32)dump->code.len };

	if (code.end <= code.start)
		return true;
	cell.level = LAST_LEVEL - (u32)__builtin_clzll((record->length - 1) | 1);
	cell.level += cell.level < LAST_LEVEL;
	dump->levels |= 1ULL << cell.level;
	dump->first_time = dump->code.len ? min(dump->first_time, code.time) : code.time;
	dump->last_time = max(dump->last_time, code.time);
	for (cell.number = start >> cell.level; cell.number <= (code.end - 1) >> cell.level;
	     cell.number++)
		if (!vec_push(&dump->cells, cell))
			return false;
	return vec_push(&dump->code, code);
}

/* @names has that of each function so far, by its index. */
static bool add_record(struct jitdump *dump, const struct jitdump_record *record,
		       struct table *names)
{
	const char *name = record->name.len ? record->name.at : NULL;

	dump->unflushed = record->id == JITDUMP_UNFLUSHED;
	dump->complete_at = dump->unflushed ? (s64)record->time : 0;
	if (record->id == JITDUMP_MOVE)
		return add_code(dump, record, record->old_start, NULL) &&
		       add_code(dump, record, record->start, table_get_ptr(names, record->index));
	if (record->id != JITDUMP_LOAD)
		return true;
	if (!name)
		table_remove(names, record->index);
	return add_code(dump, record, record->start, name) &&
	       (!name || table_put_ptr(names, record->index, (void *)name));
}

static int compare_cells(const void *left, const void *right)
{
	const struct jit_cell *a = left, *b = right;
	int order = compare(a->level, b->level) ?: compare(a->number, b->number);

	order = order ?: compare(a->time, b->time);
	return order ?: compare(a->code, b->code);
}

struct error *jitdump_parse(struct jitdump *dump, struct slice reduced)
{
	CLEANUP(table_deinit) struct table names = { 0 };
	struct jitdump_header header;
	struct jitdump_record record;
	struct cursor bytes;

	if (reduced.len > JIT_MAP_MAX_SIZE)
		return error_new(EFBIG, "the jitdump has more than 1 GiB of names");
	if (!reduced.len)
		return NULL;
	/* The NUL ends even a name that is too long to be ours. */
	dump->data = calloc(1, reduced.len + 1);
	if (!dump->data)
		return error_oom();
	bytes = (struct cursor){ .at = memcpy(dump->data, reduced.at, reduced.len),
				 .left = reduced.len };
	if (jitdump_take_header(&bytes, &header) != JITDUMP_TAKEN)
		return NULL;
	dump->pid = header.pid;
	dump->arch_timestamps = header.flags & JITDUMP_ARCH_TIMESTAMP;
	while (jitdump_peek_record(bytes, &record) == JITDUMP_TAKEN &&
	       cursor_take(&bytes, 1, record.size))
		if (!add_record(dump, &record, &names))
			return error_oom();
	vec_sort(&dump->cells, compare_cells);
	return NULL;
}

void jitdump_deinit(struct jitdump *dump)
{
	vec_deinit(&dump->code);
	vec_deinit(&dump->cells);
	free(dump->data);
	*dump = (struct jitdump){ 0 };
}

static bool is_later(const struct jit_code *a, const struct jit_code *b)
{
	return !b || (compare(a->time, b->time) ?: compare(a, b)) > 0;
}

/* Improves on *@best with the code of one size. False if the answer is in doubt. */
static bool search_level(const struct jitdump *dump, const struct jitdump_query *query, u32 level,
			 const struct jit_code **best)
{
	const struct jit_cell *cells = dump->cells.at;
	struct jit_cell last = { .number = query->address >> level,
				 .time = query->undated ? UINT64_MAX : query->time,
				 .level = level,
				 .code = UINT32_MAX };
	size_t end = partition_point(i, 0, dump->cells.len, compare_cells(&cells[i], &last) <= 0);

	for (size_t i = end; i-- && cells[i].level == level && cells[i].number == last.number;) {
		const struct jit_code *code = &dump->code.at[cells[i].code];

		if (!query->undated && !is_later(code, *best))
			break;
		if (end - i > MAX_STEPS)
			return false;
		if (query->address < code->start || query->address >= code->end ||
		    (code->pid != query->pid && (query->undated || code->time > query->born)) ||
		    (query->undated && !code->name))
			continue;
		if (query->undated && *best && strcmp(code->name, (*best)->name) != 0)
			return false;
		*best = code;
	}
	return true;
}

const struct jit_code *jitdump_find(const struct jitdump *dump, const struct jitdump_query *query,
				    bool *ambiguous)
{
	const struct jit_code *best = NULL;

	*ambiguous = false;
	for (u64 levels = dump->levels; levels && !*ambiguous; levels &= levels - 1)
		*ambiguous = !search_level(dump, query, (u32)__builtin_ctzll(levels), &best);
	return best && best->name && !*ambiguous ? best : NULL;
}

bool jitdump_is_next_to_fill(const struct jitdump *dump, u64 address)
{
	return dump->unflushed && dump->code.len &&
	       address - dump->code.at[dump->code.len - 1].end < WRITE_BUFFER;
}
