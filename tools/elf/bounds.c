// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/bounds.h"

#include "base/table.h"
#include "elf/cfi_expression.h"

#define MAX_PADDING 64
/* The C runtime's start files, which have no unwind entries. */
#define START_FILES_SIZE 1024
/* An entry point often has neither a symbol nor an unwind entry. It makes its calls within this. */
#define ENTRY_SIZE 96

static void add_uleb(struct buf *out, u64 value)
{
	for (; value > 0x7f; value >>= 7)
		buf_add_char(out, (char)(value | 0x80));
	buf_add_char(out, (char)value);
}

/* Whether so much of the code is in the sorted @known that the rest can be taken to make no calls. */
static bool covers_code(const struct elf_file *file, const struct ranges *known, bool has_entries)
{
	u64 code = 0, covered = 0, end = 0;
	struct elf_section section;

	for (size_t i = 1; elf_file_section(file, i, &section); i++)
		code += section.header.sh_flags & SHF_EXECINSTR ? section.header.sh_size : 0;
	vec_for_each(range, &known->list) {
		if (range->end > end)
			covered += range->end -
				   (range->start > end + MAX_PADDING ? range->start : end);
		end = max(end, range->end);
	}
	return code && covered + max(code / 10, has_entries ? START_FILES_SIZE : 0ULL) >= code;
}

/* Unwind entries usually cover the code by themselves, which spares sorting the symbols. */
static bool is_covered(const struct elf_file *file, const struct functions *functions,
		       const struct ranges *entries, bool *ok)
{
	CLEANUP(ranges_deinit) struct ranges known = { 0 };

	if (covers_code(file, entries, entries->list.len))
		return true;
	vec_for_each(function, &functions->list)
		*ok &= ranges_add(&known, function->address, function->size, 0);
	vec_for_each(entry, &entries->list)
		*ok &= ranges_add(&known, entry->start, entry->end - entry->start, 0);
	ranges_sort(&known);
	return covers_code(file, &known, entries->list.len);
}

void bounds_encode(const struct elf_file *file, const struct functions *functions,
		   const struct ranges *entries, struct buf *out)
{
	CLEANUP(table_deinit) struct table named = { 0 };
	struct elf_section kept;
	bool ok = true;
	u64 end = 0;

	if (elf_file_find(file, BOUNDS_SECTION, &kept))
		return buf_add(out, elf_file_contents(file, &kept).at, kept.header.sh_size);
	vec_for_each(function, &functions->list)
		if (function->size)
			ok &= table_put(&named, function->address, function->size);
	add_uleb(out, is_covered(file, functions, entries, &ok));
	vec_for_each(entry, &entries->list) {
		u64 size = entry->end - entry->start;

		if (entry->start < end ||
		    (!entry->value && table_get(&named, entry->start) >= size))
			continue;
		add_uleb(out, entry->start - end);
		add_uleb(out, 2 * size + entry->value);
		end = entry->end;
	}
	out->failed |= !ok;
}

bool bounds_read(struct function_bounds *bounds, const struct elf_file *file)
{
	struct elf_section section;
	struct cursor c = { 0 };
	u64 end = 0;

	if (elf_file_find(file, BOUNDS_SECTION, &section))
		c = (struct cursor){ .at = elf_file_contents(file, &section).at,
				     .left = section.header.sh_size };
	bounds->entry = file->header.e_entry;
	bounds->cover_code = cursor_leb128(&c, false) & 1;
	while (c.left) {
		u64 start = end + cursor_leb128(&c, false), word = cursor_leb128(&c, false);

		if (!ranges_add(&bounds->ranges, start, word / 2, word & 1))
			return false;
		end = start + word / 2;
	}
	ranges_sort(&bounds->ranges);
	return true;
}

struct code_facts bounds_find(const struct function_bounds *bounds,
			      const struct symbol_table *symbols, u64 address)
{
	const struct range *unnamed = NULL, *named = NULL;
	struct code_facts facts = { 0 };
	u64 start;

	if (ranges_find(&bounds->ranges, address, &unnamed, 1)) {
		facts.function = unnamed->start;
		facts.flags = unnamed->value ? CODE_STARTS_THREAD : 0;
	}
	start = ranges_find(&symbols->ranges, address, &named, 1) ? named->start : facts.function;
	if (bounds->entry &&
	    (start ? start == bounds->entry : address - bounds->entry < ENTRY_SIZE))
		facts.flags |= CODE_STARTS_THREAD;
	else if (!start && bounds->cover_code)
		facts.flags |= CODE_IN_NO_FUNCTION;
	return facts;
}
