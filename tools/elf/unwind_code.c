// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Rules for code that no table covers, such as musl, _init, PLT stubs and assembly. Every path from
 * a function's start is followed. The result counts only if the paths agree where they meet, and
 * leave the stack as they found it where they return. The same gives the prologues and epilogues
 * that a coarse table leaves out.
 */
#include "elf/functions.h"
#include "elf/instruction.h"
#include "elf/unwind_builder.h"

#define MAX_GAP (16 << 20)
#define MAX_DEPTH (1 << 28)
#define STEPS_PER_BYTE 8
#define TENTATIVE 0x8000 /* in `known`, until the paths are proved */
#define LOST INT32_MIN
/* In a large file, shorter gaps are padding, and reading them would read all of its code. */
#define SHORTEST_GAP 16
#define SMALL_FILE 65536

/* The numbers are distances below the CFA. Those of registers are 0 if they do not apply. */
struct code_state {
	s32 sp; /* or LOST */
	s32 fp; /* where it points */
	s32 saved_fp, saved_link;
	u32 is_first;
};

struct code_path {
	u32 at;
	struct code_state state;
};

struct code_gap {
	u32 start; /* from the builder's base */
	struct slice code;
	u32 span; /* if it is no gap but a coarse function, the index of that plus 1 */
};

struct code_reader {
	struct unwind_builder *builder;
	VEC(struct code_gap) gaps;
	u8 *starts; /* a bit for each address that is exported, called or taken */
	u8 *never_return; /* likewise, for functions whose call is the last that another does */
	struct intern states;
	struct code_state entry;
	struct code_state at_switch; /* at the last indirect jump */

	struct code_gap gap;
	struct rule_span coarse; /* the part of the gap's span that is still to be replaced */
	u16 *known; /* for each of its bytes, the number of its instruction's state plus 1 */
	size_t steps_left;
	VEC(struct code_path) paths;
	VEC(u32) visited;
	bool is_sure; /* that a function starts where the paths do */
	bool is_proved;
};

static struct instruction decode(const struct code_reader *reader, u32 at)
{
	struct slice rest = slice_from(reader->gap.code, at);

	return reader->builder->is_arm64 ? decode_arm64(rest) : decode_x86_64(rest);
}

/* In these two, @at counts from the gap's start, and may lie anywhere. */
static bool has_bit(const struct code_reader *reader, const u8 *bits, s64 at)
{
	u64 place = reader->gap.start + (u64)at;

	return place < reader->builder->size && (bits[place / 8] >> place % 8 & 1);
}

static void set_bit(const struct code_reader *reader, u8 *bits, s64 at)
{
	u64 place = reader->gap.start + (u64)at;

	if (place < reader->builder->size)
		bits[place / 8] |= (u8)(1 << place % 8);
}

static bool goes_on(const struct code_reader *reader, u32 at, const struct instruction *in)
{
	return in->flow < FLOW_JUMP && !(in->flow == FLOW_CALL && in->has_target &&
					 has_bit(reader, reader->never_return, at + in->target));
}

static bool agree(const struct code_state *a, const struct code_state *b)
{
	return a->is_first == b->is_first &&
	       (a->is_first || (a->fp == b->fp && (a->fp || (a->sp == b->sp && a->sp != LOST))));
}

static s32 make_depth(s64 depth)
{
	return depth < 0 || depth > MAX_DEPTH ? LOST : (s32)depth;
}

static void save(s32 *slot, const struct code_state *state, const struct instruction *in, u8 word)
{
	if (word && !*slot && state->sp != LOST)
		*slot = max(make_depth(state->sp - in->offset - 8LL * (word - 1)), 0);
}

static void apply(struct code_state *state, const struct instruction *in)
{
	bool restores_fp =
		in->effect == EFFECT_LEAVE || (in->effect == EFFECT_RESTORE && in->fp_word);

	if (in->effect == EFFECT_SP_FROM_FP)
		state->sp = state->fp ? make_depth(state->fp - in->offset) : LOST;
	else if (restores_fp && state->fp)
		state->sp =
			make_depth(state->fp + in->offset - (in->effect == EFFECT_LEAVE ? 8 : 0));
	else if (in->effect == EFFECT_LOSE_SP || in->effect == EFFECT_LEAVE)
		state->sp = LOST;
	if (state->sp != LOST)
		state->sp = make_depth(state->sp + in->growth);
	if (restores_fp)
		state->fp = state->saved_fp = 0;
	if (in->effect == EFFECT_RESTORE && in->link_word &&
	    (restores_fp || in->growth ||
	     state->sp - in->offset - 8 * (in->link_word - 1) == state->saved_link))
		state->saved_link = 0;
	if (in->effect == EFFECT_SAVE) {
		save(&state->saved_fp, state, in, in->fp_word);
		save(&state->saved_link, state, in, in->link_word);
	}
	if (in->effect == EFFECT_SET_FP && state->sp - in->offset == state->saved_fp &&
	    state->saved_fp == state->saved_link + 8)
		state->fp = state->saved_fp;
	/* Only the start of a thread destroys what its caller would need. */
	if (in->effect == EFFECT_CLEAR_FP && !state->saved_fp && state->sp == 8)
		state->is_first = true;
}

static bool add_path(struct code_reader *reader, s64 at, const struct code_state *state, bool jumps)
{
	if ((u64)at >= reader->gap.code.len)
		return true;
	/* That is a tail call, or what follows a call that does not return. */
	if (has_bit(reader, reader->starts, at) && at != reader->visited.at[0]) {
		reader->is_proved |= jumps && agree(state, &reader->entry);
		return true;
	}
	return vec_push(&reader->paths, (struct code_path){ .at = (u32)at, .state = *state });
}

/* False if the instruction contradicts what is known. */
static bool visit(struct code_reader *reader, struct code_path path)
{
	struct instruction in = decode(reader, path.at);
	struct code_state *state = &path.state;
	u32 number = reader->known[path.at];

	if (number) {
		reader->is_proved |= !(number & TENTATIVE) && !state->is_first;
		return agree(state, intern_get(&reader->states, number % TENTATIVE - 1));
	}
	if (in.flow == FLOW_SIGRETURN)
		return true;
	/* Only a thread's first function calls without having saved its link register. */
	state->is_first |= in.flow == FLOW_CALL && !state->saved_link;
	number = intern_add(&reader->states, state, sizeof(*state));
	if (in.flow == FLOW_INVALID || number >= TENTATIVE - 1 || !reader->steps_left ||
	    !vec_push(&reader->visited, path.at))
		return false;
	reader->steps_left--;
	reader->known[path.at] = (u16)((number + 1) | TENTATIVE);
	apply(state, &in);
	/* No function calls another before it has a frame, and a thread's first is called. */
	if (!reader->is_sure &&
	    (state->is_first || (in.flow == FLOW_CALL && state->sp == reader->entry.sp)))
		return false;
	/* One that never returns is still known by saving the link register in a frame record. */
	reader->is_proved |= reader->builder->is_arm64 && in.effect == EFFECT_SET_FP && state->fp;
	if (in.flow == FLOW_RETURN) {
		reader->is_proved = true;
		return agree(state, &reader->entry);
	}
	if (in.flow == FLOW_INDIRECT && !agree(state, &reader->entry))
		reader->at_switch = *state;
	if ((in.flow == FLOW_BRANCH || (in.flow == FLOW_JUMP && !state->is_first)) &&
	    !add_path(reader, path.at + in.target, state, true))
		return false;
	return !goes_on(reader, path.at, &in) ||
	       add_path(reader, path.at + in.length, state, false);
}

/* Keeps what follows from @state at @at, if that is proved, or @is_sure and not contradicted. */
static bool explore(struct code_reader *reader, u32 at, struct code_state state, bool is_sure)
{
	struct code_state at_switch = reader->at_switch;
	bool ok;

	reader->paths.len = reader->visited.len = 0;
	reader->is_proved = reader->is_sure = is_sure;
	reader->at_switch = state;
	ok = visit(reader, (struct code_path){ .at = at, .state = state });
	while (ok && reader->paths.len)
		ok = visit(reader, reader->paths.at[--reader->paths.len]);
	ok = ok && reader->is_proved;
	vec_for_each(visited, &reader->visited)
		reader->known[*visited] &= ok ? TENTATIVE - 1 : 0;
	if (!ok)
		reader->at_switch = is_sure ? state : at_switch;
	return ok;
}

static struct unwind_rule make_rule(const struct code_state *state, bool is_arm64)
{
	struct unwind_rule rule = unwind_entry_rule(is_arm64);

	if (state->is_first || (!state->fp && (state->sp == LOST || state->sp < state->saved_link)))
		return (struct unwind_rule){ .flags = state->is_first ? UNWIND_FIRST : 0 };
	rule.cfa.offset = state->sp;
	if (state->sp > (is_arm64 ? 0 : 8))
		rule.spare = (struct unwind_value){ 0 };
	if (state->saved_fp)
		rule.fp = unwind_load(UNWIND_CFA, -state->saved_fp);
	if (state->saved_link)
		rule.returns = unwind_load(UNWIND_CFA, -state->saved_link);
	if (state->fp) {
		rule.cfa = unwind_value(is_arm64 ? ARM64_FP : X86_64_FP, state->fp);
		rule.flags = UNWIND_HAS_RECORD;
	}
	return rule;
}

static void add_instruction(struct code_reader *reader, u32 at, const struct instruction *in)
{
	struct unwind_builder *builder = reader->builder;
	u64 address = builder->base + reader->gap.start + at;
	struct unwind_rule rule = { .flags = UNWIND_SIGNAL };
	/* A signal handler returns to a function's first byte, and is looked up before it. */
	bool early = in->flow == FLOW_SIGRETURN;

	if (!early)
		rule = make_rule(intern_get(&reader->states, reader->known[at] - 1U),
				 builder->is_arm64);
	if (unwind_extend_span(builder, address - early, in->length + early))
		unwind_add_rule(builder, address - early, &rule);
}

/* @at must not go down. */
static const struct unwind_rule *coarse_rule(struct code_reader *reader, u32 at)
{
	const struct rule_change *changes = reader->builder->changes.at;
	struct rule_span *rest = &reader->coarse;

	while (rest->count > 1 && changes[rest->first + 1].address <= reader->gap.start + at) {
		rest->first++;
		rest->count--;
	}
	return intern_get(&reader->builder->rules, changes[rest->first].rule - 1);
}

/* The table's rule stays wherever the code is not known to need another. */
static void refine_instruction(struct code_reader *reader, u32 at, const struct instruction *in)
{
	struct unwind_builder *builder = reader->builder;
	struct unwind_rule rule = *coarse_rule(reader, at), own;

	if (reader->known[at] && in->flow != FLOW_CALL) {
		own = make_rule(intern_get(&reader->states, reader->known[at] - 1U), true);
		if (own.cfa.kind && (memcmp(&own.cfa, &rule.cfa, sizeof(own.cfa)) != 0 ||
				     memcmp(&own.returns, &rule.returns, sizeof(own.returns)) != 0))
			rule = own;
	}
	unwind_add_rule(builder, builder->base + reader->gap.start + at, &rule);
}

static void read_gap(struct code_reader *reader)
{
	u64 entry =
		reader->builder->file->header.e_entry - reader->builder->base - reader->gap.start;
	AUTO_FREE u16 *known = calloc(reader->gap.code.len, sizeof(*known));
	struct instruction in;
	bool may_start = true;

	reader->known = known;
	reader->steps_left = STEPS_PER_BYTE * reader->gap.code.len;
	reader->at_switch = reader->entry;
	if (known && entry < reader->gap.code.len && reader->builder->file->header.e_entry)
		explore(reader, (u32)entry, (struct code_state){ .is_first = true }, true);
	for (u32 at = 0; known && at < reader->gap.code.len; at += in.length) {
		bool is_sure = has_bit(reader, reader->starts, at);

		in = decode(reader, at);
		if (!known[at] && in.flow <= FLOW_RETURN &&
		    (is_sure || (may_start && in.flow != FLOW_PADDING)) &&
		    !explore(reader, at, reader->entry, is_sure) && !is_sure)
			explore(reader, at, reader->at_switch, false);
		if (reader->gap.span)
			refine_instruction(reader, at, &in);
		else if (known[at] || in.flow == FLOW_SIGRETURN)
			add_instruction(reader, at, &in);
		if (in.flow != FLOW_PADDING)
			may_start = known[at] || !goes_on(reader, at, &in);
	}
	reader->known = NULL;
}

/* Rules can only be added to the last span, so the new one is made there. */
static void read_coarse(struct code_reader *reader)
{
	struct unwind_builder *builder = reader->builder;
	const struct unwind_rule *first;
	struct rule_span made;

	reader->coarse = builder->spans.at[reader->gap.span - 1];
	first = coarse_rule(reader, 0);
	/* A part of another function begins with that one's frame. */
	if (first->cfa.offset ||
	    !unwind_add_span(builder, builder->base + reader->gap.start, reader->gap.code.len))
		return;
	read_gap(reader);
	made = builder->spans.at[--builder->spans.len];
	if (made.count)
		builder->spans.at[reader->gap.span - 1] = made;
}

static void read_code(struct code_reader *reader)
{
	(reader->gap.span ? read_coarse : read_gap)(reader);
}

static void find_starts(struct code_reader *reader)
{
	struct instruction in;

	if (reader->gap.span)
		return set_bit(reader, reader->starts, 0);
	for (u32 at = 0; at < reader->gap.code.len; at += in.length) {
		in = decode(reader, at);
		if (in.has_target && (in.flow == FLOW_CALL || in.flow == FLOW_NEXT))
			set_bit(reader, reader->starts, at + in.target);
	}
}

static void find_last_calls(struct code_reader *reader)
{
	struct instruction in, last = { 0 };

	for (u32 at = 0; at < reader->gap.code.len; at += in.length) {
		in = decode(reader, at);
		if (last.flow == FLOW_CALL && last.has_target &&
		    has_bit(reader, reader->starts, at))
			set_bit(reader, reader->never_return, last.target);
		if (in.flow != FLOW_PADDING) {
			last = in;
			last.target += at;
		}
	}
	if (reader->gap.span && last.flow == FLOW_CALL && last.has_target)
		set_bit(reader, reader->never_return, last.target);
}

static void find_exported(struct code_reader *reader)
{
	CLEANUP(functions_deinit) struct functions functions = { 0 };

	functions_add_table(&functions, reader->builder->file, SHT_DYNSYM);
	vec_for_each(function, &functions.list)
		set_bit(reader, reader->starts, (s64)(function->address - reader->builder->base));
}

static void for_each_gap(struct code_reader *reader, void (*action)(struct code_reader *reader))
{
	vec_for_each(gap, &reader->gaps) {
		reader->gap = *gap;
		action(reader);
	}
}

static void add_gap(struct code_reader *reader, u64 start, struct slice code, u64 size, size_t span)
{
	struct code_gap gap = { .start = (u32)start,
				.code = { .at = code.at, .len = size },
				.span = (u32)span };

	if (size <= MAX_GAP && !vec_push(&reader->gaps, gap))
		reader->builder->failed = true;
}

/* The builder's spans are sorted. */
static void find_gaps(struct code_reader *reader, u64 address, struct slice code)
{
	struct unwind_builder *builder = reader->builder;
	u64 start = address - builder->base, at = start, end = start + code.len;

	if (start > builder->size || end > builder->size)
		return;
	for (size_t i = 0; i <= builder->spans.len && at < end; i++) {
		struct rule_span *span = i < builder->spans.len ? &builder->spans.at[i] : NULL;
		u64 to = span ? min((u64)span->start, end) : end;

		if (to >= at + (builder->size < SMALL_FILE ? 1 : SHORTEST_GAP))
			add_gap(reader, at, slice_from(code, at - start), to - at, 0);
		if (span && span->is_coarse && span->count && span->start >= at &&
		    span->end <= end) {
			add_gap(reader, span->start, slice_from(code, span->start - start),
				span->end - span->start, i + 1);
			span->is_coarse = false;
		}
		at = span ? max(at, (u64)span->end) : end;
	}
}

void unwind_add_code(struct unwind_builder *builder)
{
	const struct segment *segments = (const void *)builder->segments.data;
	const struct elf_file *file = builder->file;
	size_t bitmap_size = builder->size / 8 + 1;
	s32 pushed = builder->is_arm64 ? 0 : 8;
	struct code_reader reader = { .builder = builder,
				      .entry = { .sp = pushed, .saved_link = pushed } };
	struct elf_section section;

	/* The headers may claim more code than the file can hold. */
	if (builder->size <= file->image.len + MAX_GAP)
		reader.starts = calloc(2, bitmap_size);
	if (!reader.starts)
		return;
	for (size_t i = 1; elf_file_section(file, i, &section); i++)
		if (section.header.sh_flags & SHF_EXECINSTR)
			find_gaps(&reader, section.header.sh_addr,
				  elf_file_contents(file, &section));
	for (size_t i = 0; !file->nr_sections && i < builder->segments.len / sizeof(*segments); i++)
		find_gaps(&reader, segments[i].address,
			  elf_file_range(file, segments[i].offset, segments[i].file_size));
	reader.never_return = reader.starts + bitmap_size;
	find_exported(&reader);
	for_each_gap(&reader, find_starts);
	for_each_gap(&reader, find_last_calls);
	for_each_gap(&reader, read_code);
	free(reader.starts);
	intern_deinit(&reader.states);
	vec_deinit(&reader.gaps);
	vec_deinit(&reader.paths);
	vec_deinit(&reader.visited);
}
