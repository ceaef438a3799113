// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/bounds.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/cursor.h"
#include "base/table.h"

#define MAX_PADDING 64
/* The C runtime's start files, which have no unwind entries. */
#define START_FILES_SIZE 1024
/* An entry point often has neither a symbol nor an unwind entry. It makes its calls within this. */
#define ENTRY_SIZE 96

static u64 take_uleb(struct cursor *c)
{
	u64 value = 0;

	for (unsigned int shift = 0; shift < 64; shift += 7) {
		const char *byte = cursor_take(c, 1, 1);

		value |= byte ? (u64)(*byte & 0x7f) << shift : 0;
		if (!byte || !(*byte & 0x80))
			break;
	}
	return value;
}

static void add_uleb(struct buf *out, u64 value)
{
	for (; value > 0x7f; value >>= 7)
		buf_add_char(out, (char)(value | 0x80));
	buf_add_char(out, (char)value);
}

static u8 take_byte(struct cursor *c)
{
	const char *byte = cursor_take(c, 1, 1);

	return byte ? (u8)*byte : DW_EH_PE_omit;
}

/* Only the forms that compilers use for addresses. */
static u64 take_encoded(struct cursor *c, u8 encoding, bool is_64)
{
	switch (encoding & 0xf) {
	case DW_EH_PE_absptr:
		return is_64 ? cursor_u64(c) : cursor_u32(c);
	case DW_EH_PE_udata4:
		return cursor_u32(c);
	case DW_EH_PE_sdata4:
		return (u64)(s64)(s32)cursor_u32(c);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(c);
	default:
		c->overrun = true;
		return 0;
	}
}

static u8 address_encoding(const Dwarf_CIE *cie, bool is_64)
{
	struct cursor c = { .at = (const char *)cie->augmentation_data,
			    .left = cie->augmentation_data_size };

	for (const char *letter = cie->augmentation; *letter; letter++) {
		if (*letter == 'R')
			return take_byte(&c);
		if (*letter == 'P')
			take_encoded(&c, take_byte(&c), is_64);
		else if (*letter == 'L')
			take_byte(&c);
	}
	return DW_EH_PE_absptr;
}

/* A thread's first function says at once that its return address is undefined. */
static bool has_no_caller(const Dwarf_CIE *cie, struct cursor instructions)
{
	const u8 undefined[] = { DW_CFA_undefined, (u8)cie->return_address_register };
	const u8 *common = cie->initial_instructions;
	const u8 *at = memmem(common, (size_t)(cie->initial_instructions_end - common), undefined,
			      sizeof(undefined));
	u8 first = take_byte(&instructions);

	if ((first & 0xc0) == DW_CFA_advance_loc)
		first = take_byte(&instructions);
	return (at && (at == common || at[-1] != DW_CFA_def_cfa)) ||
	       (first == undefined[0] && take_byte(&instructions) == undefined[1]);
}

static bool add_unwind_entries(const struct elf_file *file, struct ranges *entries)
{
	const u8 *ident = file->header.e_ident;
	bool is_64 = ident[EI_CLASS] == ELFCLASS64, ok = true;
	bool swapped = (ident[EI_DATA] == ELFDATA2MSB) != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	Dwarf_Off at = 0, next, cie_at = UINT64_MAX, unused;
	struct elf_section section;
	Dwarf_CFI_Entry entry, cie;
	Elf_Data *data =
		elf_file_find(file, ".eh_frame", &section) ? elf_rawdata(section.scn, NULL) : NULL;

	for (; ok && data && !dwarf_next_cfi(ident, data, true, at, &next, &entry); at = next) {
		struct cursor c = { .at = (const char *)entry.fde.start, .swapped = swapped };
		u64 start = 0, size;
		u8 encoding;

		if (dwarf_cfi_cie_p(&entry))
			continue;
		if (entry.fde.CIE_pointer != cie_at &&
		    (dwarf_next_cfi(ident, data, true, entry.fde.CIE_pointer, &unused, &cie) ||
		     !dwarf_cfi_cie_p(&cie)))
			break;
		cie_at = entry.fde.CIE_pointer;
		c.left = (size_t)(entry.fde.end - entry.fde.start);
		encoding = address_encoding(&cie.cie, is_64);
		if ((encoding & 0x70) == DW_EH_PE_pcrel)
			start = section.header.sh_addr + (u64)(c.at - (const char *)data->d_buf);
		start += take_encoded(&c, encoding, is_64);
		size = take_encoded(&c, encoding, is_64);
		if (cie.cie.augmentation[0] == 'z')
			cursor_take(&c, take_uleb(&c), 1);
		if (!c.overrun && start)
			ok = ranges_add(entries, start, size, has_no_caller(&cie.cie, c));
	}
	ranges_sort(entries);
	return ok;
}

/* Whether so much of the code is in @known functions that the rest can be taken to make no calls. */
static bool covers_code(const struct elf_file *file, struct ranges *known, bool has_entries)
{
	u64 code = 0, covered = 0, end = 0;
	struct elf_section section;

	for (size_t i = 1; elf_file_section(file, i, &section); i++)
		code += section.header.sh_flags & SHF_EXECINSTR ? section.header.sh_size : 0;
	ranges_sort(known);
	vec_for_each(range, &known->list) {
		if (range->end > end)
			covered += range->end - (range->start > end + MAX_PADDING ? range->start : end);
		end = max(end, range->end);
	}
	return code && covered + max(code / 10, has_entries ? START_FILES_SIZE : 0ULL) >= code;
}

void bounds_encode(const struct elf_file *file, const struct functions *functions, struct buf *out)
{
	CLEANUP(ranges_deinit) struct ranges entries = { 0 };
	CLEANUP(ranges_deinit) struct ranges known = { 0 };
	CLEANUP(table_deinit) struct table named = { 0 };
	struct elf_section kept;
	bool ok = add_unwind_entries(file, &entries);
	u64 end = 0;

	if (elf_file_find(file, BOUNDS_SECTION, &kept))
		return buf_add(out, elf_file_contents(file, &kept).at, kept.header.sh_size);
	vec_for_each(function, &functions->list)
		if (function->size)
			ok &= ranges_add(&known, function->address, function->size, 0) &&
			      table_put(&named, function->address, function->size);
	vec_for_each(entry, &entries.list)
		ok &= ranges_add(&known, entry->start, entry->end - entry->start, 0);
	add_uleb(out, covers_code(file, &known, entries.list.len));
	vec_for_each(entry, &entries.list) {
		u64 size = entry->end - entry->start;

		if (entry->start < end || (!entry->value && table_get(&named, entry->start) >= size))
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
	bounds->cover_code = take_uleb(&c) & 1;
	while (c.left) {
		u64 start = end + take_uleb(&c), word = take_uleb(&c);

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
