// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Units and functions are indexed here because libdw's own searches need .debug_aranges, which
 * clang leaves out, and walk a whole unit for every address.
 */
#include "elf/source_lines.h"

#include <dwarf.h>

#include "base/ranges.h"

#define MAX_NESTING 64

struct unit {
	Dwarf_Die die;
	struct ranges functions; /* the value is the offset of the function's entry */
	bool indexed;
};

struct lines {
	Dwarf *dwarf;
	VEC(struct unit) units;
	struct ranges ranges; /* the value is an index of `units` */
};

static bool add_ranges(struct ranges *ranges, Dwarf_Die *die, u64 value)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t at = 0;

	/* The linker leaves code that it discarded at address 0 or 1. */
	while ((at = dwarf_ranges(die, at, &base, &start, &end)) > 0)
		if (start > 1 && !ranges_add(ranges, start, end - start, value))
			return false;
	return true;
}

struct lines *lines_create(Dwarf *dwarf)
{
	struct lines *lines = calloc(1, sizeof(*lines));
	struct unit unit = { 0 };
	Dwarf_CU *cu = NULL;

	if (!lines)
		return NULL;
	lines->dwarf = dwarf;
	while (dwarf && !dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit.die, NULL)) {
		if (!add_ranges(&lines->ranges, &unit.die, lines->units.len) ||
		    !vec_push(&lines->units, unit)) {
			lines_destroy(lines);
			return NULL;
		}
	}
	ranges_sort(&lines->ranges);
	return lines;
}

void lines_destroy(struct lines *lines)
{
	if (!lines)
		return;
	vec_for_each(unit, &lines->units)
		ranges_deinit(&unit->functions);
	vec_deinit(&lines->units);
	ranges_deinit(&lines->ranges);
	free(lines);
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_NESTING */
static void index_functions(struct unit *unit, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	if (depth == MAX_NESTING || dwarf_child(parent, &die))
		return;
	do {
		if (dwarf_tag(&die) == DW_TAG_subprogram &&
		    !add_ranges(&unit->functions, &die, dwarf_dieoffset(&die)))
			return;
		index_functions(unit, &die, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

static const char *text_attribute(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static const char *symbol_of(Dwarf_Die *die)
{
	const char *symbol = text_attribute(die, DW_AT_linkage_name);

	symbol = symbol ?: text_attribute(die, DW_AT_MIPS_linkage_name);
	return symbol ?: text_attribute(die, DW_AT_name);
}

static void set_call_site(struct unit *unit, Dwarf_Die *call, struct source_frame *frame)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word value;

	if (!dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &value))
		frame->line = (u32)value;
	if (!dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &value) &&
	    !dwarf_getsrcfiles(&unit->die, &files, NULL))
		frame->file = dwarf_filesrc(files, value, NULL, NULL);
}

/* Moves @scope to the block or inlined call in it that holds @address. */
static bool descend(Dwarf_Die *scope, u64 address)
{
	Dwarf_Die die;

	if (dwarf_child(scope, &die))
		return false;
	do {
		if (dwarf_tag(&die) != DW_TAG_subprogram && dwarf_haspc(&die, address) > 0) {
			*scope = die;
			return true;
		}
	} while (!dwarf_siblingof(&die, &die));
	return false;
}

static size_t find_calls(struct lines *lines, struct unit *unit, u64 address,
			 struct source_frame *frames)
{
	const struct range *function;
	size_t count = 1;
	Dwarf_Die scope;

	frames[0] = (struct source_frame){ 0 };
	if (!ranges_find(&unit->functions, address, &function, 1) ||
	    !dwarf_offdie(lines->dwarf, function->value, &scope))
		return count;
	frames[0].symbol = symbol_of(&scope);
	while (descend(&scope, address)) {
		if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
			continue;
		set_call_site(unit, &scope, &frames[count - 1]);
		if (count == MAX_INLINE_DEPTH || !symbol_of(&scope))
			break;
		frames[count++] = (struct source_frame){ .symbol = symbol_of(&scope) };
	}
	return count;
}

size_t lines_find(struct lines *lines, u64 address, struct source_frame *frames)
{
	struct source_frame *last;
	const struct range *range;
	struct unit *unit;
	Dwarf_Line *line;
	size_t count;
	int number;

	if (!ranges_find(&lines->ranges, address, &range, 1))
		return 0;
	unit = &lines->units.at[range->value];
	if (!unit->indexed) {
		index_functions(unit, &unit->die, 0);
		ranges_sort(&unit->functions);
		unit->indexed = true;
	}
	count = find_calls(lines, unit, address, frames);
	last = &frames[count - 1];
	line = last->line ? NULL : dwarf_getsrc_die(&unit->die, address);
	if (line && !dwarf_lineno(line, &number)) {
		last->file = dwarf_linesrc(line, NULL, NULL);
		last->line = (u32)number;
	}
	for (size_t i = 0; i < count; i++)
		frames[i].directory = text_attribute(&unit->die, DW_AT_comp_dir);
	return count;
}
