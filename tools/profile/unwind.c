// SPDX-License-Identifier: GPL-2.0-or-later
/* Walks a copy of a user stack by the unwind tables of the files that the process had mapped. */
#include <endian.h>
#include <string.h>

#include "capture/record.h"
#include "profile/builder.h"

#define PERF_REGISTERS 64
#define NO 0xff

struct architecture {
	const char *name;
	u8 sp, fp, link; /* by DWARF's numbers */
	u8 perf_pc;
	u8 from_perf[UNWIND_REGISTERS]; /* perf's number -> DWARF's */
	u64 address_mask; /* clears a signed return address's signature */
};

/* clang-format off */
static const struct architecture architectures[] = {
	{ "x86_64", 7, 6, 16, 8,
	  { 0, 3, 2, 1, 4, 5, 6, 7, NO, NO, NO, NO, NO, NO, NO, NO,
	    8, 9, 10, 11, 12, 13, 14, 15, NO, NO, NO, NO, NO, NO, NO, NO }, UINT64_MAX },
	{ "aarch64", 31, 29, 30, 32,
	  { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
	    16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31 }, (1ULL << 48) - 1 },
};
/* clang-format on */

struct registers {
	u64 values[UNWIND_REGISTERS + 1]; /* the last is UNWIND_CFA */
	u64 known;
};

struct walk {
	const struct architecture *arch;
	struct registers registers;
	u64 pc;
	bool is_return;
	u64 stack_start;
	struct bytes stack;
};

enum step {
	STEP_TAKEN,
	STEP_OUTERMOST,
	STEP_FAILED
};

static const struct architecture *architecture_of(const struct model *model)
{
	for (size_t i = 0; i < ARRAY_SIZE(architectures); i++)
		if (!strcmp(model->info.arch, architectures[i].name))
			return &architectures[i];
	return NULL;
}

bool builder_can_unwind(const struct profile_builder *builder, const struct model *model,
			const struct nsd_sample *sample)
{
	const struct architecture *arch = sample->regs.size ? architecture_of(model) : NULL;
	u64 mask;

	if (!arch || (sample->flags & (NSD_SAMPLE_REGS_32 | NSD_SAMPLE_NAMED)) ||
	    sample->number >= builder->events.len)
		return false;
	mask = builder->events.at[sample->number].regs_mask;
	return (mask >> arch->perf_pc & 1) && (mask >> arch->sp & 1) &&
	       sample->regs.size == (size_t)__builtin_popcountll(mask) * sizeof(u64) &&
	       (sample->stack.size || sample->chain.size / sizeof(u64) <= sample->nr_kernel);
}

static void set(struct registers *registers, unsigned int number, u64 value)
{
	registers->values[number] = value;
	registers->known |= 1ULL << number;
}

static void start_walk(struct walk *walk, const struct nsd_sample *sample, u64 mask)
{
	const u64 *value = record_bytes(sample, sample->regs);

	for (unsigned int i = 0; i < PERF_REGISTERS; i++) {
		if (!(mask >> i & 1))
			continue;
		if (i == walk->arch->perf_pc)
			walk->pc = *value;
		else if (i < UNWIND_REGISTERS && walk->arch->from_perf[i] != NO)
			set(&walk->registers, walk->arch->from_perf[i], *value);
		value++;
	}
	walk->stack_start = walk->registers.values[walk->arch->sp];
	walk->stack = (struct bytes){ .data = record_bytes(sample, sample->stack),
				      .size = sample->stack.size };
}

static bool evaluate(const struct walk *walk, const struct unwind_value *rule, u64 *value)
{
	u64 offset;

	if ((rule->kind != UNWIND_VALUE && rule->kind != UNWIND_LOAD) ||
	    !(walk->registers.known >> rule->base & 1))
		return false;
	*value = walk->registers.values[rule->base] + (u64)(s64)rule->offset;
	if (rule->kind == UNWIND_VALUE)
		return true;
	offset = *value - walk->stack_start;
	if (offset > walk->stack.size || walk->stack.size - offset < sizeof(*value))
		return false;
	memcpy(value, walk->stack.data + offset, sizeof(*value));
	*value = le64toh(*value) + (u64)(s64)rule->addend;
	return true;
}

/* In an epilogue, tables still point below the stack pointer for registers that are restored. */
static bool is_restored(const struct walk *walk, const struct unwind_value *rule)
{
	return !walk->is_return && rule->kind == UNWIND_LOAD && rule->base == UNWIND_CFA &&
	       walk->registers.values[UNWIND_CFA] + (u64)(s64)rule->offset < walk->stack_start;
}

static enum step step(struct walk *walk, const struct unwind_rule *rule)
{
	const struct unwind_value *returns = &rule->registers[rule->return_register];
	u64 cfa, value, sp = walk->registers.values[walk->arch->sp];
	struct registers caller = { .known = 0 };

	if (returns->kind == UNWIND_UNKNOWN)
		return STEP_OUTERMOST;
	/* Only a frame that was interrupted can still have its return address in a register. */
	if (!evaluate(walk, &rule->cfa, &cfa) ||
	    (!rule->is_signal && (cfa < sp || (walk->is_return && cfa == sp))) ||
	    (walk->is_return && returns->kind == UNWIND_SAME))
		return STEP_FAILED;
	set(&walk->registers, UNWIND_CFA, cfa);
	for (unsigned int i = 0; i < UNWIND_REGISTERS; i++) {
		const struct unwind_value *saved = &rule->registers[i];

		if (evaluate(walk, saved, &value))
			set(&caller, i, value);
		else if ((saved->kind == UNWIND_SAME || is_restored(walk, saved)) &&
			 (walk->registers.known >> i & 1))
			set(&caller, i, walk->registers.values[i]);
	}
	if (!(caller.known >> rule->return_register & 1))
		return STEP_FAILED;
	if (rule->registers[walk->arch->sp].kind != UNWIND_LOAD)
		set(&caller, walk->arch->sp, cfa);
	walk->registers = caller;
	walk->pc = caller.values[rule->return_register] & walk->arch->address_mask;
	walk->is_return = !rule->is_signal;
	return walk->pc ? STEP_TAKEN : STEP_OUTERMOST;
}

/* JIT code has no tables, but keeps a frame pointer. */
static enum step step_by_frame_pointer(struct walk *walk)
{
	const struct architecture *arch = walk->arch;
	struct unwind_rule rule = { .cfa = { .kind = UNWIND_VALUE, .base = arch->fp, .offset = 16 },
				    .return_register = arch->link };

	rule.registers[arch->fp] =
		(struct unwind_value){ .kind = UNWIND_LOAD, .base = UNWIND_CFA, .offset = -16 };
	rule.registers[arch->link] =
		(struct unwind_value){ .kind = UNWIND_LOAD, .base = UNWIND_CFA, .offset = -8 };
	return step(walk, &rule);
}

static bool has_arrived(const struct profile_builder *builder, const struct model *model,
			const struct tracked_mapping *mapping)
{
	if (!mapping->base.file_id)
		return model->info.source == NSD_SOURCE_PERF_DATA && mapping->build_id &&
		       !mapping->id_by_path;
	return stored_file_is_whole(store_find(&builder->finder.store, mapping->base.file_id));
}

static struct error *find_rule(struct profile_builder *builder, const struct model *model,
			       struct tracked_mapping *mapping, u64 address,
			       const struct unwind_rule **rule)
{
	struct error *err = builder_find(builder, model, mapping);
	struct binary *binary = err ? NULL : mapping->found->binary;

	*rule = NULL;
	if (!binary || !binary_address(binary, &mapping->base.place, address, &address))
		return err;
	return binary_rule(&builder->finder.binaries, binary, address, rule);
}

struct error *builder_unwind(struct profile_builder *builder, const struct model *model,
			     const struct nsd_sample *sample, const struct sample_context *context,
			     bool at_end, bool *put_off)
{
	struct walk walk = { .arch = architecture_of(model) };
	enum step outcome = STEP_TAKEN;
	bool in_jit = false;

	start_walk(&walk, sample, builder->events.at[sample->number].regs_mask);
	for (u32 depth = 0; outcome == STEP_TAKEN && depth < MAX_DEPTH; depth++) {
		struct tracked_mapping *mapping = maps_at(context->space, walk.pc - walk.is_return);
		const struct unwind_rule *rule = NULL;
		struct error *err = NULL;

		if (!mapping && depth)
			break;
		if (mapping && !mapping->base.anonymous) {
			mapping->state = mapping->state ?: context->state;
			*put_off =
				!at_end && !mapping->found && !has_arrived(builder, model, mapping);
			if (!*put_off)
				err = find_rule(builder, model, mapping, walk.pc - walk.is_return,
						&rule);
			if (err || *put_off)
				return err;
		}
		/* A signal handler returns to the start of its trampoline, not to behind a call. */
		if (!builder_push_user(builder, context, walk.pc,
				       walk.is_return && !(rule && rule->is_signal)))
			return error_oom();
		/* A JIT's helpers in its own program follow its convention. */
		in_jit = mapping && (mapping->base.anonymous || (in_jit && !rule));
		outcome = rule	 ? step(&walk, rule) :
			  in_jit ? step_by_frame_pointer(&walk) :
				   STEP_FAILED;
	}
	builder->trace->cut |= outcome != STEP_OUTERMOST;
	return NULL;
}
