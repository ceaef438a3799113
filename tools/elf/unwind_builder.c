// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/unwind_builder.h"

#include <zlib.h>

#include "elf/cfi.h"

#define MAX_CODE_SIZE (UINT32_MAX - UNWIND_PAGE)
#define MAX_DEBUG_FRAME (256 << 20)

bool unwind_add_span(struct unwind_builder *builder, u64 start, u64 size)
{
	u64 from = start - builder->base;

	/* Linkers leave the entries of discarded functions at address 0. */
	if (!start || !size || from >= builder->size || size > builder->size - from)
		return false;
	if (!vec_push(&builder->spans, (struct rule_span){ .start = (u32)from,
							   .end = (u32)(from + size),
							   .first = (u32)builder->changes.len }))
		builder->failed = true;
	return !builder->failed;
}

bool unwind_extend_span(struct unwind_builder *builder, u64 start, u64 size)
{
	struct rule_span *last =
		builder->spans.len ? &builder->spans.at[builder->spans.len - 1] : NULL;

	if (!last || builder->base + last->end != start || size > builder->size - last->end ||
	    last->first + last->count != builder->changes.len)
		return unwind_add_span(builder, start, size);
	last->end += (u32)size;
	return true;
}

/* 0 without memory. */
static u32 number_rule(struct unwind_builder *builder, const struct unwind_rule *rule)
{
	u32 mix = (u32)rule->cfa.offset + ((u32)rule->fp.offset << 10) +
		  ((u32)rule->spare.offset << 18) + rule->cfa.base;
	struct numbered_rule *recent = &builder->recent[mix * 0x9e3779b1U >> 24];

	if (!recent->number || memcmp(&recent->rule, rule, sizeof(*rule)) != 0) {
		recent->rule = *rule;
		recent->number = intern_add(&builder->rules, rule, sizeof(*rule)) + 1;
	}
	return recent->number;
}

void unwind_add_rule(struct unwind_builder *builder, u64 address, const struct unwind_rule *rule)
{
	struct rule_span *span = &builder->spans.at[builder->spans.len - 1];
	struct rule_change change = { .address = (u32)(address - builder->base) };
	const struct rule_change *last =
		span->count ? &builder->changes.at[builder->changes.len - 1] : NULL;

	if (address - builder->base >= span->end || change.address < span->start ||
	    (last && change.address < last->address))
		return;
	change.rule = number_rule(builder, rule);
	if (last && last->rule == change.rule)
		return;
	if (change.rule && vec_push(&builder->changes, change))
		span->count++;
	else
		builder->failed = true;
}

static void add_debug_frame(struct unwind_builder *builder, const struct elf_file *file)
{
	AUTO_FREE char *unpacked = NULL;
	struct elf_section section;
	struct slice frames;
	Elf64_Chdr header;
	uLongf size;

	if (!elf_file_find(file, ".debug_frame", &section))
		return;
	frames = elf_file_contents(file, &section);
	if (section.header.sh_flags & SHF_COMPRESSED) {
		if (frames.len < sizeof(header))
			return;
		memcpy(&header, frames.at, sizeof(header));
		frames = slice_from(frames, sizeof(header));
		size = header.ch_size;
		if (header.ch_type != ELFCOMPRESS_ZLIB || size > MAX_DEBUG_FRAME ||
		    !(unpacked = malloc(size)) ||
		    uncompress((u8 *)unpacked, &size, (const u8 *)frames.at, frames.len) != Z_OK)
			return;
		frames = (struct slice){ .at = unpacked, .len = size };
	}
	cfi_add_debug_frame(builder, frames);
}

static int compare_spans(const void *left, const void *right)
{
	const struct rule_span *a = left, *b = right;

	return compare(a->start, b->start) ?: compare(a->first, b->first);
}

/* Replaces whatever the @count @rows have from @change's address on. Returns their new count. */
static u32 add_row(struct rule_change *rows, u32 count, struct rule_change change)
{
	if (change.rule > UINT16_MAX)
		change.rule = 0;
	while (count && rows[count - 1].address >= change.address)
		count--;
	if (change.rule != (count ? rows[count - 1].rule : 0))
		rows[count++] = change;
	return count;
}

/* @rows has room for every change and the end of every span. Returns how many it got. */
static u32 sort_rows(struct unwind_builder *builder, struct rule_change *rows)
{
	u32 count = 0;

	vec_sort(&builder->spans, compare_spans);
	vec_for_each(span, &builder->spans) {
		if (span > builder->spans.at && span[-1].start == span->start)
			continue;
		for (u32 i = 0; i < span->count; i++)
			count = add_row(rows, count, builder->changes.at[span->first + i]);
		count = add_row(rows, count, (struct rule_change){ .address = span->end });
	}
	return count;
}

static void write_block(struct unwind_builder *builder, struct buf *out)
{
	struct unwind_header header = {
		.magic = UNWIND_MAGIC,
		.nr_segments = (u32)(builder->segments.len / sizeof(struct segment)),
		.nr_rules = (u32)min(builder->rules.entries.len, (size_t)UINT16_MAX),
		.nr_pages = (u32)(builder->size / UNWIND_PAGE + 1),
		.base = builder->base,
	};
	AUTO_FREE struct rule_change *rows =
		calloc(builder->changes.len + builder->spans.len + 1, sizeof(*rows));
	u32 count = rows ? sort_rows(builder, rows) : 0;
	struct unwind_row *packed;

	buf_add(out, &header, sizeof(header));
	buf_add(out, builder->segments.data, builder->segments.len);
	for (u32 i = 0; i < header.nr_rules; i++)
		buf_add(out, intern_get(&builder->rules, i), sizeof(struct unwind_rule));
	for (u32 page = 0, row = 0; page <= header.nr_pages; page++) {
		while (row < count && rows[row].address / UNWIND_PAGE < page)
			row++;
		buf_add(out, &row, sizeof(row));
	}
	packed = (void *)buf_reserve(out, count * sizeof(*packed));
	for (u32 i = 0; packed && i < count; i++, out->len += sizeof(*packed))
		packed[i] = (struct unwind_row){ .offset = rows[i].address % UNWIND_PAGE,
						 .rule = (u16)rows[i].rule };
	out->failed |= !rows || builder->failed;
}

static bool measure_code(struct unwind_builder *builder)
{
	const struct segment *segments = (const void *)builder->segments.data;
	u64 end = 0;

	builder->base = UINT64_MAX;
	for (size_t i = 0; i < builder->segments.len / sizeof(*segments); i++) {
		builder->base = min(builder->base, segments[i].address);
		end = max(end, segments[i].address + segments[i].memory_size);
	}
	builder->size = min(end - builder->base, (u64)MAX_CODE_SIZE);
	return end > builder->base;
}

/* The last rule counts, since a first function may begin with an ordinary one. */
static void list_entries(struct unwind_builder *builder, struct ranges *entries)
{
	vec_for_each(span, &builder->spans) {
		u32 last =
			span->count ? builder->changes.at[span->first + span->count - 1].rule : 0;
		const struct unwind_rule *rule =
			last ? intern_get(&builder->rules, last - 1) : NULL;

		builder->failed |=
			!ranges_add(entries, builder->base + span->start, span->end - span->start,
				    rule && (rule->flags & UNWIND_FIRST));
	}
	ranges_sort(entries);
}

void unwind_build(const struct elf_file *file, const struct elf_file *debug, struct buf *out,
		  struct ranges *entries)
{
	struct unwind_builder builder = { .file = file,
					  .is_arm64 = file->header.e_machine == EM_AARCH64 };
	struct elf_section section;
	struct unwind_table table;
	bool has_code;

	if ((!builder.is_arm64 && file->header.e_machine != EM_X86_64) ||
	    file->header.e_ident[EI_CLASS] != ELFCLASS64 ||
	    file->header.e_ident[EI_DATA] != ELFDATA2LSB)
		return;
	/* A slim file has lost the code and Go's table, so it brings its block along. */
	if (out && elf_file_find(file, UNWIND_SECTION, &section)) {
		struct slice kept = elf_file_contents(file, &section);

		if (!((uintptr_t)kept.at % sizeof(u64)) && unwind_table_open(&table, kept))
			return buf_add(out, kept.at, kept.len);
	}
	segments_list(file, &builder.segments);
	has_code = measure_code(&builder);
	if (has_code) {
		bool is_go = unwind_add_go(&builder);

		cfi_add_eh_frame(&builder);
		if (!is_go)
			add_debug_frame(&builder, elf_file_find(file, ".debug_frame", &section) ?
							  file :
							  debug);
		vec_sort(&builder.spans, compare_spans);
		if (entries)
			list_entries(&builder, entries);
	}
	if (has_code && out) {
		unwind_add_code(&builder);
		write_block(&builder, out);
	}
	buf_deinit(&builder.segments);
	intern_deinit(&builder.rules);
	vec_deinit(&builder.spans);
	vec_deinit(&builder.changes);
}
