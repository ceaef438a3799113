// SPDX-License-Identifier: GPL-2.0-or-later
/* Each function's program is run once. libdw would run it again for every address. */
#include "elf/cfi.h"

#include <dwarf.h>

#include "elf/cfi_expression.h"

#define MAX_REMEMBERED 16
#define MAX_PLT_SIZE (4 << 20)
#define X86_64_SIGNAL_SP 160

struct cfi_state {
	struct unwind_rule rule;
	struct cursor expression; /* for the CFA, if it is not empty */
	struct unwind_value sp; /* known only where it is not the CFA, as in longjmp() */
};

/* What a common information entry tells. */
struct cfi_common {
	u64 offset;
	u64 code_factor, data_factor, return_register;
	u8 encoding;
	bool is_valid, has_data, is_signal;
	struct cfi_state initial;
};

struct cfi_reader {
	struct unwind_builder *builder;
	struct slice frames;
	u64 address; /* of the frames */
	bool is_eh;
	struct cfi_common common;
	struct cfi_state state, remembered[MAX_REMEMBERED];
	size_t depth;
	bool has_epilogue; /* the function's rules have given up a frame */
	u64 start; /* of the function */
	u64 pc, end; /* equal while a common entry is read */
};

static u64 read_pointer(const struct cfi_reader *reader, struct cursor *c, u8 encoding)
{
	u64 base = 0;

	if ((encoding & 0x70) == DW_EH_PE_pcrel)
		base = reader->address + (u64)(c->at - reader->frames.at);
	switch (encoding & 0xf) {
	case DW_EH_PE_uleb128:
	case DW_EH_PE_sleb128:
		return base + cursor_leb128(c, encoding & DW_EH_PE_signed);
	case DW_EH_PE_udata2:
		return base + cursor_u16(c);
	case DW_EH_PE_sdata2:
		return base + (u64)(__s16)cursor_u16(c);
	case DW_EH_PE_udata4:
		return base + cursor_u32(c);
	case DW_EH_PE_sdata4:
		return base + (u64)(s32)cursor_u32(c);
	default:
		return base + cursor_u64(c);
	}
}

static struct cursor read_block(struct cursor *c)
{
	return cursor_split(c, cursor_leb128(c, false), 1);
}

static void emit(struct cfi_reader *reader, u64 pc, struct unwind_rule rule)
{
	bool is_arm64 = reader->builder->is_arm64;

	/*
	 * glibc's _dl_runtime_resolve does not count the two words that the PLT has pushed, and tells
	 * of the return address among them one instruction late.
	 */
	if (is_arm64 && rule.returns.kind == UNWIND_LOAD && rule.returns.base == UNWIND_CFA &&
	    rule.returns.offset == 8 && rule.cfa.base == ARM64_SP && rule.cfa.offset < INT16_MAX) {
		pc -= pc == reader->start + 4 ? 4 : 0;
		rule.cfa.offset += 16;
		rule.returns.offset -= 16;
	}
	if (rule.flags & UNWIND_FIRST) {
		rule = (struct unwind_rule){ .flags = UNWIND_FIRST };
	} else if (reader->common.is_signal &&
		   (is_arm64 ||
		    (rule.cfa.kind == UNWIND_LOAD && rule.cfa.offset == X86_64_SIGNAL_SP))) {
		rule = (struct unwind_rule){ .flags = UNWIND_SIGNAL };
	} else if (!rule.cfa.kind || reader->state.sp.kind) {
		rule = (struct unwind_rule){ 0 };
	} else if (reader->common.is_signal) {
		rule.flags = UNWIND_INTERRUPTS;
	} else if (rule.fp.kind == UNWIND_LOAD && rule.returns.kind == UNWIND_LOAD &&
		   rule.fp.offset + 8LL == rule.returns.offset &&
		   (is_arm64 || (rule.cfa.base == X86_64_FP && rule.cfa.offset == 16))) {
		rule.flags = UNWIND_HAS_RECORD;
	}
	unwind_add_rule(reader->builder, pc, &rule);
}

static void advance(struct cfi_reader *reader, u64 distance)
{
	u64 to = reader->pc + min(distance, reader->end - reader->pc);
	struct unwind_rule rule = reader->state.rule;
	bool uses_pc = false;

	for (u64 pc = reader->pc; pc < to && pc - reader->pc < MAX_PLT_SIZE; pc++) {
		if (reader->state.expression.left)
			rule.cfa = cfi_evaluate_cfa(reader->state.expression,
						    reader->builder->is_arm64 ? 0 : pc, &uses_pc);
		emit(reader, pc, rule);
		if (!uses_pc)
			break;
	}
	reader->pc = to;
}

/* NULL for the registers that do not matter. */
static struct unwind_value *slot(const struct cfi_reader *reader, struct cfi_state *state,
				 u64 number)
{
	bool is_arm64 = reader->builder->is_arm64;

	if (number == reader->common.return_register)
		return &state->rule.returns;
	if (number == (is_arm64 ? ARM64_FP : X86_64_FP))
		return &state->rule.fp;
	if (number == (is_arm64 ? ARM64_SP : X86_64_SP))
		return &state->sp;
	return number == (is_arm64 ? ARM64_X19 : X86_64_BX) ? &state->rule.spare : NULL;
}

static struct unwind_value make_value(u8 kind, u64 base, u64 offset)
{
	if (base > UNWIND_CFA || (s64)offset != (s32)offset)
		return (struct unwind_value){ .kind = UNWIND_UNKNOWN };
	return (struct unwind_value){ .kind = kind, .base = (u8)base, .offset = (s32)offset };
}

static struct unwind_value from_register(u64 number, u64 offset)
{
	return make_value(UNWIND_VALUE, number < UNWIND_REGISTERS ? number : UINT64_MAX, offset);
}

static void run_register_op(struct cfi_reader *reader, u8 op, u64 number, struct cursor *c)
{
	struct unwind_value *target = slot(reader, &reader->state, number), value = { 0 };
	bool is_value = op == DW_CFA_val_offset || op == DW_CFA_val_offset_sf;
	bool is_signed = op == DW_CFA_offset_extended_sf || op == DW_CFA_val_offset_sf;

	if (op == DW_CFA_restore_extended && target)
		value = *slot(reader, &reader->common.initial, number);
	else if (op == DW_CFA_same_value)
		value = from_register(number, 0);
	else if (op == DW_CFA_register)
		value = from_register(cursor_leb128(c, false), 0);
	else if (op == DW_CFA_expression || op == DW_CFA_val_expression)
		value = cfi_evaluate_register(read_block(c), op == DW_CFA_expression);
	else if (op != DW_CFA_undefined && op != DW_CFA_restore_extended)
		value = make_value(is_value ? UNWIND_VALUE : UNWIND_LOAD, UNWIND_CFA,
				   cursor_leb128(c, is_signed) * reader->common.data_factor);
	if (target == &reader->state.sp && value.kind == UNWIND_VALUE && !value.offset &&
	    (value.base == UNWIND_CFA || value.base == number))
		value.kind = UNWIND_UNKNOWN;
	if (target)
		*target = value;
	if (number == reader->common.return_register)
		reader->state.rule.flags = op == DW_CFA_undefined ? UNWIND_FIRST : 0;
}

static void run_cfa_op(struct cfi_reader *reader, u8 op, struct cursor *c)
{
	struct unwind_value *cfa = &reader->state.rule.cfa;
	u64 base = cfa->base, offset = (u64)cfa->offset;

	if (op != DW_CFA_def_cfa_offset && op != DW_CFA_def_cfa_offset_sf) {
		base = cursor_leb128(c, false);
		reader->state.expression.left = 0;
	}
	if (op == DW_CFA_def_cfa_sf || op == DW_CFA_def_cfa_offset_sf)
		offset = cursor_leb128(c, true) * reader->common.data_factor;
	else if (op != DW_CFA_def_cfa_register)
		offset = cursor_leb128(c, false);
	reader->has_epilogue |= (s64)offset <= 0;
	*cfa = from_register(base, offset);
}

static bool run_op(struct cfi_reader *reader, struct cursor *c)
{
	u64 factor = reader->common.code_factor;
	u8 op = cursor_u8(c);

	switch (op) {
	case DW_CFA_advance_loc ... DW_CFA_advance_loc + 0x3f:
		advance(reader, (op & 0x3fU) * factor);
		break;
	case DW_CFA_advance_loc1:
		advance(reader, cursor_u8(c) * factor);
		break;
	case DW_CFA_advance_loc2:
		advance(reader, cursor_u16(c) * factor);
		break;
	case DW_CFA_advance_loc4:
		advance(reader, cursor_u32(c) * factor);
		break;
	case DW_CFA_set_loc:
		advance(reader, read_pointer(reader, c, reader->common.encoding) - reader->pc);
		break;
	case DW_CFA_offset ... DW_CFA_offset + 0x3f:
		run_register_op(reader, DW_CFA_offset_extended, op & 0x3f, c);
		break;
	case DW_CFA_restore ... DW_CFA_restore + 0x3f:
		run_register_op(reader, DW_CFA_restore_extended, op & 0x3f, c);
		break;
	case DW_CFA_offset_extended ... DW_CFA_register:
	case DW_CFA_expression ... DW_CFA_offset_extended_sf:
	case DW_CFA_val_offset ... DW_CFA_val_expression:
		run_register_op(reader, op, cursor_leb128(c, false), c);
		break;
	case DW_CFA_def_cfa ... DW_CFA_def_cfa_offset:
	case DW_CFA_def_cfa_sf ... DW_CFA_def_cfa_offset_sf:
		run_cfa_op(reader, op, c);
		break;
	case DW_CFA_def_cfa_expression:
		reader->state.expression = read_block(c);
		break;
	case DW_CFA_remember_state:
		if (reader->depth == MAX_REMEMBERED)
			return false;
		reader->remembered[reader->depth++] = reader->state;
		break;
	case DW_CFA_restore_state:
		if (!reader->depth)
			return false;
		reader->state = reader->remembered[--reader->depth];
		break;
	case DW_CFA_GNU_args_size:
		cursor_leb128(c, false);
		break;
	default:
		/* Return addresses lose their signature whether they have one or not. */
		return op == DW_CFA_nop || op == DW_CFA_AARCH64_negate_ra_state;
	}
	return !c->overrun;
}

static bool run(struct cfi_reader *reader, struct cursor c)
{
	reader->depth = 0;
	while (c.left)
		if (!run_op(reader, &c))
			return false;
	return !c.overrun;
}

/* Splits off the next entry. *@common is its common entry's offset, or all ones if it is one. */
static struct cursor next_entry(const struct cfi_reader *reader, struct cursor *c, u64 *common)
{
	u32 length = cursor_u32(c);
	bool is_wide = length == UINT32_MAX;
	struct cursor entry = cursor_split(c, is_wide ? cursor_u64(c) : length, 1);
	u64 here = (u64)(entry.at - reader->frames.at);
	u64 id = is_wide && !reader->is_eh ? cursor_u64(&entry) : (u64)(s32)cursor_u32(&entry);

	*common = !reader->is_eh ? id : id ? here - id : UINT64_MAX;
	return entry;
}

static bool read_augmentation(struct cfi_reader *reader, const char *letters, struct cursor *c)
{
	struct cfi_common *common = &reader->common;
	struct cursor data = { 0 };

	common->has_data = *letters == 'z';
	if (common->has_data)
		data = read_block(c);
	for (letters += common->has_data; *letters; letters++) {
		if (*letters == 'R')
			common->encoding = cursor_u8(&data);
		else if (*letters == 'P')
			read_pointer(reader, &data, cursor_u8(&data) & 0xf);
		else if (*letters == 'L')
			cursor_u8(&data);
		else if (*letters == 'S')
			common->is_signal = true;
		else if (*letters != 'B' && *letters != 'G')
			return false;
	}
	return !data.overrun;
}

static bool read_common(struct cfi_reader *reader, u64 offset)
{
	struct cursor all = { .at = reader->frames.at, .left = reader->frames.len }, c;
	struct cfi_common *common = &reader->common;
	const char *letters;
	u8 version;
	u64 id;

	*common = (struct cfi_common){ .offset = offset };
	cursor_take(&all, offset, 1);
	c = next_entry(reader, &all, &id);
	version = cursor_u8(&c);
	letters = cursor_text(&c);
	if (id != UINT64_MAX || !letters)
		return false;
	cursor_take(&c, strlen(letters) + (version >= 4 ? 3 : 1), 1);
	common->code_factor = cursor_leb128(&c, false);
	common->data_factor = cursor_leb128(&c, true);
	common->return_register = version == 1 ? cursor_u8(&c) : cursor_leb128(&c, false);
	reader->state = (struct cfi_state){ .rule = unwind_entry_rule(reader->builder->is_arm64) };
	if (reader->builder->is_arm64)
		reader->state.rule.returns = from_register(common->return_register, 0);
	reader->pc = reader->end = 0;
	common->is_valid = read_augmentation(reader, letters, &c) && run(reader, c);
	common->initial = reader->state;
	return common->is_valid;
}

static void read_function(struct cfi_reader *reader, struct cursor c)
{
	u64 start = read_pointer(reader, &c, reader->common.encoding);
	u64 size = read_pointer(reader, &c, reader->common.encoding & 0xf);

	if (reader->common.has_data)
		read_block(&c);
	if (c.overrun || !unwind_add_span(reader->builder, start, size))
		return;
	reader->state = reader->common.initial;
	reader->start = reader->pc = start;
	reader->end = start + size;
	reader->has_epilogue = false;
	if (!run(reader, c))
		reader->state = (struct cfi_state){ 0 };
	advance(reader, size);
	/* On arm64, LLVM before 15 describes a frame once it is complete, and never its end. */
	reader->builder->spans.at[reader->builder->spans.len - 1].is_coarse =
		reader->builder->is_arm64 && !reader->has_epilogue &&
		reader->state.rule.cfa.offset > 0 && !reader->common.is_signal;
}

static void read_entries(struct cfi_reader *reader)
{
	struct cursor all = { .at = reader->frames.at, .left = reader->frames.len };

	while (all.left) {
		u64 common;
		struct cursor entry = next_entry(reader, &all, &common);

		if (entry.overrun && reader->is_eh)
			return;
		if (!entry.overrun && common != UINT64_MAX &&
		    ((reader->common.is_valid && reader->common.offset == common) ||
		     read_common(reader, common)))
			read_function(reader, entry);
	}
}

/* Makes the reader's frames what is stored from @address to the end of its segment. */
static void point_at(struct cfi_reader *reader, u64 address)
{
	const struct elf_file *file = reader->builder->file;
	GElf_Phdr p;

	reader->address = address;
	reader->frames = (struct slice){ 0 };
	for (size_t i = 0; i < file->nr_segments; i++)
		if (gelf_getphdr(file->elf, (int)i, &p) && p.p_type == PT_LOAD &&
		    address - p.p_vaddr < p.p_filesz)
			reader->frames = elf_file_range(file, p.p_offset + address - p.p_vaddr,
							p.p_filesz - (address - p.p_vaddr));
}

void cfi_add_eh_frame(struct unwind_builder *builder)
{
	struct cfi_reader reader = { .builder = builder, .is_eh = true };
	const struct elf_file *file = builder->file;
	struct elf_section section;
	GElf_Phdr p;

	if (elf_file_find(file, ".eh_frame", &section)) {
		reader.frames = elf_file_contents(file, &section);
		reader.address = section.header.sh_addr;
	}
	for (size_t i = 0; !file->nr_sections && i < file->nr_segments; i++) {
		struct cursor c;
		u8 encoding;

		if (!gelf_getphdr(file->elf, (int)i, &p) || p.p_type != PT_GNU_EH_FRAME)
			continue;
		point_at(&reader, p.p_vaddr);
		c = (struct cursor){ .at = reader.frames.at, .left = reader.frames.len };
		encoding = (u8)(cursor_u32(&c) >> 8);
		point_at(&reader, read_pointer(&reader, &c, encoding));
	}
	read_entries(&reader);
}

void cfi_add_debug_frame(struct unwind_builder *builder, struct slice frames)
{
	read_entries(&(struct cfi_reader){ .builder = builder, .frames = frames });
}
