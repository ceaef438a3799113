// SPDX-License-Identifier: GPL-2.0-or-later
#include "stacks/unwind.h"

#include <endian.h>
#include <nsstatedump/abi.h>
#include <string.h>

#define NO 0xff
#define PC UNWIND_REGISTERS /* in a list of registers */
#define PERF_REGISTERS ((2ULL << UNWIND_REGISTERS) - 1)
#define SMALLEST_ADDRESS_MASK ((1ULL << 36) - 1)
/* In arm64's signal frame, the record of the vector registers comes first after the others. */
#define ARM64_VECTORS_OFFSET 592
#define ARM64_VECTORS_HEADER 0x21046508001ULL

struct unwind_arch {
	const char *name;
	bool is_arm64;
	u8 sp, fp, spare; /* by DWARF's numbers */
	u32 scratch; /* bits of the registers that a call may destroy */
	u8 perf_pc;
	u8 from_perf[UNWIND_REGISTERS + 1]; /* perf's number -> DWARF's */
	u16 signal_offset; /* of the registers in the kernel's signal frame */
	u8 from_signal[UNWIND_REGISTERS + 1]; /* their order there, which ends with PC */
};

/* clang-format off */
#define ARM64_ORDER { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, \
		      16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, PC }

static const struct unwind_arch architectures[] = {
	{ .name = "x86_64", .sp = X86_64_SP, .fp = X86_64_FP, .spare = X86_64_BX, .perf_pc = 8,
	  .scratch = 0xf37,
	  .from_perf = { 0, 3, 2, 1, 4, 5, 6, 7, PC, NO, NO, NO, NO, NO, NO, NO,
			 8, 9, 10, 11, 12, 13, 14, 15, NO, NO, NO, NO, NO, NO, NO, NO, NO },
	  .signal_offset = 40,
	  .from_signal = { 8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, PC } },
	{ .name = "aarch64", .is_arm64 = true, .sp = ARM64_SP, .fp = ARM64_FP, .spare = ARM64_X19,
	  .perf_pc = 32, .from_perf = ARM64_ORDER, .signal_offset = 312, .from_signal = ARM64_ORDER },
};
/* clang-format on */

struct unwinder {
	const struct unwind_input *input;
	const struct unwind_arch *arch;
	u64 values[UNWIND_REGISTERS + 1]; /* the last is UNWIND_CFA */
	u64 known;
	u64 pc;
	bool is_return;
	struct slice stack; /* the copy that the walk is in */
	u64 stack_start, first_fp;
	struct slice suspended; /* the stack that the task left for that one; may be empty */
	u64 suspended_start;
	bool in_callback; /* the suspended stack is that of C code which has called Go */
	u64 last_slot; /* where the last return address was read */
	u64 address_mask; /* clears a return address's signature */
	size_t in_chain; /* the place of `pc` in fp_chain, once the walk has left the copy */
	bool leaves_generated; /* code in no file is for a runtime to step through */
};

const struct unwind_arch *unwind_arch_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(architectures); i++)
		if (!strcmp(name, architectures[i].name))
			return &architectures[i];
	return NULL;
}

bool unwind_can_start(const struct unwind_arch *arch, u64 regs_mask, size_t size)
{
	return (regs_mask >> arch->perf_pc & 1) && (regs_mask >> arch->sp & 1) &&
	       size == (size_t)__builtin_popcountll(regs_mask) * sizeof(u64);
}

static void set(struct unwinder *walk, unsigned int number, u64 value)
{
	walk->values[number] = value;
	walk->known |= 1ULL << number;
}

static bool knows(const struct unwinder *walk, unsigned int number)
{
	return walk->known >> number & 1;
}

static void split_stacks(struct unwinder *walk)
{
	struct nsd_stack_trailer trailer;
	size_t rest = walk->stack.len - sizeof(trailer);

	if (walk->stack.len < sizeof(trailer))
		return;
	memcpy(&trailer, walk->stack.at + rest, sizeof(trailer));
	if ((trailer.magic != NSD_STACK_TRAILER_MAGIC &&
	     trailer.magic != NSD_STACK_CALLBACK_MAGIC) ||
	    trailer.size > rest)
		return;
	walk->in_callback = trailer.magic == NSD_STACK_CALLBACK_MAGIC;
	walk->stack.len = rest - trailer.size;
	walk->suspended =
		(struct slice){ .at = walk->stack.at + walk->stack.len, .len = trailer.size };
	walk->suspended_start = trailer.sp;
}

/* Goes over to the suspended stack, if @address is in that. */
static bool switch_stacks(struct unwinder *walk, u64 address)
{
	if (address - walk->suspended_start >= walk->suspended.len)
		return false;
	walk->stack = walk->suspended;
	walk->stack_start = walk->suspended_start;
	walk->suspended.len = 0;
	walk->in_callback = false;
	walk->last_slot = 0;
	return true;
}

static void start_walk(struct unwinder *walk)
{
	const struct address_space *space = walk->input->space;
	const u64 *value = walk->input->regs;
	u64 known = 0;

	for (u64 left = walk->input->regs_mask & PERF_REGISTERS; left; left &= left - 1, value++) {
		u8 number = walk->arch->from_perf[__builtin_ctzll(left)];

		if (number != NO) {
			walk->values[number] = *value;
			known |= 1ULL << number;
		}
	}
	walk->pc = walk->values[PC];
	walk->known = known & ~(1ULL << PC);
	walk->stack = walk->input->stack;
	walk->stack_start = walk->values[walk->arch->sp];
	split_stacks(walk);
	walk->first_fp = walk->values[walk->arch->fp];
	walk->address_mask = UINT64_MAX;
	/* A signature begins above the kernel's address size, which no code's address exceeds. */
	if (walk->arch->is_arm64 && space && space->extents.len)
		walk->address_mask >>=
			__builtin_clzll((space->extents.at[space->extents.len - 1].end - 1) |
					SMALLEST_ADDRESS_MASK);
}

static bool read_word(const struct unwinder *walk, u64 address, u64 *value)
{
	struct slice stack = walk->stack;
	u64 offset = address - walk->stack_start;

	if (offset > stack.len || stack.len - offset < sizeof(*value))
		return false;
	memcpy(value, stack.at + offset, sizeof(*value));
	*value = le64toh(*value);
	return true;
}

static u64 locate(const struct unwinder *walk, struct unwind_value rule)
{
	return walk->values[rule.base] + (u64)(s64)rule.offset;
}

static inline bool evaluate(const struct unwinder *walk, struct unwind_value rule, u64 *value)
{
	if (!rule.kind || !knows(walk, rule.base))
		return false;
	*value = locate(walk, rule);
	if (rule.kind == UNWIND_VALUE)
		return true;
	if (!read_word(walk, *value, value))
		return false;
	*value += (u64)(s64)rule.addend;
	return true;
}

/* The caller's value of register @number. */
static inline bool restore(const struct unwinder *walk, struct unwind_value rule, u8 number,
			   u64 *value)
{
	if (evaluate(walk, rule, value))
		return true;
	/* In an epilogue, tables still point below the stack pointer for what is restored. */
	*value = walk->values[number];
	return !walk->is_return && rule.kind == UNWIND_LOAD && rule.base == UNWIND_CFA &&
	       knows(walk, UNWIND_CFA) && locate(walk, rule) < walk->stack_start &&
	       knows(walk, number);
}

static bool step_out_of_signal(struct unwinder *walk)
{
	const struct unwind_arch *arch = walk->arch;
	u64 at = walk->values[arch->sp] + arch->signal_offset, value;

	if (!knows(walk, arch->sp))
		return false;
	for (const u8 *number = arch->from_signal; read_word(walk, at, &value); number++, at += 8) {
		if (*number == PC) {
			walk->pc = value;
			walk->is_return = false;
			walk->last_slot = 0;
			switch_stacks(walk, walk->values[arch->sp]);
			return true;
		}
		set(walk, *number, value);
	}
	return false;
}

static bool step_in_chain(struct unwinder *walk, size_t place)
{
	if (place >= walk->input->fp_count)
		return false;
	walk->in_chain = place;
	walk->pc = walk->input->fp_chain[place] & walk->address_mask;
	walk->is_return = true;
	return true;
}

/* For a return address at @slot, outside the copy. The kernel may have read that very word. */
static bool join_chain(struct unwinder *walk, u64 slot)
{
	u64 record = walk->first_fp, returns;

	for (size_t i = 1; i < walk->input->fp_count; i++) {
		if (record + 8 == slot)
			return step_in_chain(walk, i);
		if (!read_word(walk, record + 8, &returns) || !read_word(walk, record, &record) ||
		    ((returns ^ walk->input->fp_chain[i]) & walk->address_mask))
			break;
	}
	return false;
}

static void find_cfa(struct unwinder *walk, const struct unwind_rule *rule)
{
	u64 cfa;

	walk->known &= ~(1ULL << UNWIND_CFA);
	if (evaluate(walk, rule->cfa, &cfa))
		set(walk, UNWIND_CFA, cfa);
	/* On arm64, a step by the frame pointer loses the stack pointer. */
	else if ((rule->flags & UNWIND_HAS_RECORD) && rule->fp.base == UNWIND_CFA &&
		 knows(walk, walk->arch->fp))
		set(walk, UNWIND_CFA, walk->values[walk->arch->fp] - (u64)(s64)rule->fp.offset);
}

/* Go leaves a goroutine's stack with a return address on top. */
static bool step_to_goroutine(struct unwinder *walk)
{
	u64 sp = walk->suspended_start;

	if (!switch_stacks(walk, sp) || !read_word(walk, sp, &walk->pc))
		return false;
	walk->known &= walk->arch->is_arm64 ? 0 : 1ULL << walk->arch->fp;
	set(walk, walk->arch->sp, sp + (walk->arch->is_arm64 ? 16 : 8));
	return true;
}

/* The rest of the goroutine's stack is then the suspended one, as for any C that Go calls. */
static bool step_out_of_callback(struct unwinder *walk, u32 frame_size)
{
	const struct unwind_arch *arch = walk->arch;
	u64 rest = walk->values[arch->sp] + frame_size, twin = walk->suspended_start, fp;
	u64 offset = rest - walk->stack_start;
	struct slice goroutine = walk->stack;

	if (!knows(walk, arch->sp) || offset > goroutine.len || !switch_stacks(walk, twin) ||
	    !read_word(walk, arch->is_arm64 ? twin : twin + frame_size - 8, &walk->pc))
		return false;
	walk->suspended = slice_from(goroutine, offset);
	walk->suspended_start = rest;
	walk->known = 0;
	set(walk, arch->sp, twin + frame_size);
	if (!arch->is_arm64 && read_word(walk, twin + frame_size - 16, &fp))
		set(walk, arch->fp, fp);
	return true;
}

/* Moves to the caller. False if it cannot be found. */
static bool step(struct unwinder *walk, const struct unwind_rule *rule)
{
	const struct unwind_arch *arch = walk->arch;
	bool has_record = rule->flags & UNWIND_HAS_RECORD, has_fp, has_spare;
	u64 pc, fp, spare, slot, kept;

	if (walk->in_chain)
		return has_record && step_in_chain(walk, walk->in_chain + 1);
	if (rule->flags & UNWIND_SIGNAL)
		return step_out_of_signal(walk);
	if ((rule->flags & UNWIND_CALLBACK) && walk->in_callback && walk->is_return)
		return step_out_of_callback(walk, (u32)rule->spare.offset);
	if (rule->flags & UNWIND_SYSTEM_STACK) {
		if (!walk->is_return || !evaluate(walk, rule->spare, &spare))
			return false;
		if (spare)
			return step_to_goroutine(walk);
	}
	find_cfa(walk, rule);
	if (rule->returns.kind == UNWIND_LOAD && knows(walk, rule->returns.base)) {
		slot = locate(walk, rule->returns);
		/* Go's frame pointers lead from its system stack back to the goroutine's. */
		if (has_record && slot - walk->suspended_start <= sizeof(u64))
			switch_stacks(walk, slot);
		if (!read_word(walk, slot, &pc) &&
		    !(arch->is_arm64 && restore(walk, rule->returns, ARM64_LINK, &pc)))
			return has_record && join_chain(walk, slot);
		if (slot <= walk->last_slot)
			return false;
		walk->last_slot = slot;
	} else if (walk->is_return || !evaluate(walk, rule->returns, &pc)) {
		/* Only a frame that was interrupted can have its return address in a register. */
		return false;
	}
	has_fp = restore(walk, rule->fp, arch->fp, &fp);
	has_spare = restore(walk, rule->spare, arch->spare, &spare);
	/* Assembly such as OpenSSL's keeps its CFA in one of those, while it calls its own leaves. */
	kept = walk->is_return ? 0 : walk->known & arch->scratch;
	walk->known = (u64)knows(walk, UNWIND_CFA) << arch->sp | (u64)has_fp << arch->fp |
		      (u64)has_spare << arch->spare | kept;
	walk->values[arch->sp] = walk->values[UNWIND_CFA];
	walk->values[arch->fp] = fp;
	walk->values[arch->spare] = spare;
	walk->pc = pc & walk->address_mask;
	walk->is_return = !(rule->flags & UNWIND_INTERRUPTS);
	return true;
}

/* Finds what holds @address. False if it is not ready. */
static bool look_up(const struct unwind_input *input, u64 address, struct mapping **mapping,
		    const struct unwind_rule **rule)
{
	*mapping = address_space_find(input->space, address);
	*rule = NULL;
	return !*mapping || (*mapping)->anonymous ||
	       input->find_rule(input->context, *mapping, address, rule);
}

/*
 * Code without a rule is taken to keep a frame pointer, as JIT code and its helpers do. A leaf that
 * has no frame is told by a return address at its stack pointer, or in its link register. On
 * x86-64 it may just have pushed the frame pointer on top of that.
 */
static bool guess_rule(const struct unwinder *walk, struct unwind_rule *guess)
{
	const struct unwind_arch *arch = walk->arch;
	const struct unwind_rule *rule;
	u64 word = walk->values[ARM64_LINK], saved;
	struct mapping *mapping;
	bool has_pushed;

	*guess = unwind_record_rule(arch->is_arm64);
	if (walk->is_return ||
	    (!arch->is_arm64 && !read_word(walk, walk->values[arch->sp], &word)) ||
	    (arch->is_arm64 && evaluate(walk, guess->returns, &saved) && saved == word))
		return true;
	has_pushed = !arch->is_arm64 && word == walk->values[arch->fp] &&
		     read_word(walk, walk->values[arch->sp] + 8, &word);
	if (!look_up(walk->input, (word & walk->address_mask) - 1, &mapping, &rule))
		return false;
	/* A pointer to a function also follows code, but code that has no frame left. */
	if (rule ? rule->cfa.base == X86_64_SP && rule->cfa.offset == 8 :
		   !(has_pushed && mapping && mapping->anonymous))
		return true;
	*guess = unwind_entry_rule(arch->is_arm64);
	guess->cfa.offset += has_pushed ? 8 : 0;
	/* The link register does not tell whether the stack has grown. */
	if (arch->is_arm64)
		guess->cfa.kind = UNWIND_UNKNOWN;
	return true;
}

/*
 * A task in arm64's rt_sigreturn() has its pc past the trampoline's two instructions, in whatever
 * follows them. Its link register still leads to the first. False if a table is not ready.
 */
static bool return_to_trampoline(struct unwinder *walk)
{
	const struct unwind_rule *rule;
	struct mapping *mapping;

	if (!walk->arch->is_arm64 || walk->values[ARM64_LINK] != walk->pc - 8)
		return true;
	if (!look_up(walk->input, walk->pc - 4, &mapping, &rule))
		return false;
	if (rule && (rule->flags & UNWIND_SIGNAL))
		walk->pc -= 4;
	return true;
}

/*
 * arm64's kernel changes the registers one by one, into a signal handler and out of it. A walk from
 * half of them would find false callers. Meanwhile the signal frame is on top of the stack, and the
 * link register has the value that is saved there: the walk then starts from the saved ones.
 */
static void settle_signal(struct unwinder *walk)
{
	u64 frame = walk->stack_start, link, header;

	if (walk->arch->is_arm64 && walk->input->in_kernel &&
	    read_word(walk, frame + ARM64_VECTORS_OFFSET, &header) &&
	    header == ARM64_VECTORS_HEADER &&
	    read_word(walk, frame + walk->arch->signal_offset + ARM64_LINK * sizeof(u64), &link) &&
	    link == walk->values[ARM64_LINK])
		step_out_of_signal(walk);
}

/* Goes on for as long as the cache knows the way. Returns the number of frames. */
static size_t step_by_cache(struct unwinder *walk, struct unwind_frame *frames, size_t most)
{
	const struct unwind_arch *arch = walk->arch;
	struct step_walk steps = {
		.version = walk->input->space->version,
		.stack = walk->stack,
		.stack_start = walk->stack_start,
		.address_mask = walk->address_mask,
		.address = walk->pc,
		.sp = walk->values[arch->sp],
		.fp = walk->values[arch->fp],
		.spare = walk->values[arch->spare],
		.last_slot = walk->last_slot,
		.known = knows(walk, arch->sp) * STEP_SP | knows(walk, arch->fp) * STEP_FP |
			 knows(walk, arch->spare) * STEP_SPARE,
	};
	size_t count = step_cache_walk(walk->input->cache, &steps, frames, most);

	if (!count)
		return 0;
	walk->pc = steps.address;
	walk->last_slot = steps.last_slot;
	walk->values[arch->sp] = steps.sp;
	walk->values[arch->fp] = steps.fp;
	walk->values[arch->spare] = steps.spare;
	walk->known = 1ULL << arch->sp | (u64) !!(steps.known & STEP_FP) << arch->fp |
		      (u64) !!(steps.known & STEP_SPARE) << arch->spare;
	return count;
}

static enum unwind_end walk_frames(struct unwinder *walk, struct unwind_frame *frames, size_t most,
				   size_t *count)
{
	const struct unwind_input *input = walk->input;
	bool guessed = false;

	*count = 0;
	if (!return_to_trampoline(walk))
		return UNWIND_NOT_READY;
	/* Frames that were guessed only count once the walk is back in code that is known. */
	for (size_t depth = 0; depth < most;) {
		bool may_cache = input->cache && walk->is_return && !walk->in_chain;
		size_t cached = may_cache ? step_by_cache(walk, frames + depth, most - depth) : 0;
		const struct unwind_arch *arch = input->arch;
		const struct unwind_rule *rule;
		struct unwind_rule guess;
		struct mapping *mapping;

		if (cached) {
			*count = depth += cached;
			guessed = false;
			if (depth == most)
				break;
		}
		if (!look_up(input, walk->pc - walk->is_return, &mapping, &rule))
			return UNWIND_NOT_READY;
		if (walk->leaves_generated && mapping && mapping->anonymous) {
			*count = depth;
			return UNWIND_GENERATED;
		}
		if (!mapping && depth)
			return guessed ? UNWIND_NO_RULE : UNWIND_NO_MAPPING;
		/* A signal handler returns to the start of its trampoline, not to behind a call. */
		frames[depth++] = (struct unwind_frame){
			.address = walk->pc,
			.sp = knows(walk, arch->sp) && !walk->in_chain ? walk->values[arch->sp] : 0,
			.is_return = walk->is_return && !(rule && (rule->flags & UNWIND_SIGNAL)),
		};
		if (!guessed || rule || mapping->anonymous)
			*count = depth;
		if (!mapping)
			return UNWIND_NO_MAPPING;
		if (rule &&
		    (rule->flags & (UNWIND_FIRST | (walk->is_return ? UNWIND_NEW_STACK : 0))))
			return UNWIND_OUTERMOST;
		if (rule && may_cache)
			step_cache_add(input->cache, input->space->version, walk->pc, rule,
				       (struct step_registers){ .sp = arch->sp,
								.fp = arch->fp,
								.spare = arch->spare });
		guessed = !rule;
		if (guessed && !guess_rule(walk, &guess))
			return UNWIND_NOT_READY;
		if (!step(walk, guessed ? &guess : rule))
			return guessed ? UNWIND_NO_RULE : UNWIND_NO_CALLER;
		/* musl's _start clears the link register, and then jumps on. */
		if (!walk->pc && !guessed && walk->is_return && arch->is_arm64)
			return UNWIND_OUTERMOST;
	}
	return UNWIND_TOO_DEEP;
}

enum unwind_end unwind(const struct unwind_input *input, struct unwind_frame *frames, size_t most,
		       size_t *count)
{
	struct unwinder walk = { .input = input, .arch = input->arch };

	start_walk(&walk);
	settle_signal(&walk);
	return walk_frames(&walk, frames, most, count);
}

enum unwind_end unwind_part(const struct unwind_input *input, struct unwind_state *state,
			    struct slice *stack, struct unwind_frame *frames, size_t most,
			    size_t *count)
{
	struct unwinder walk = { .input = input, .arch = input->arch, .leaves_generated = true };
	enum unwind_end end;
	u64 offset;

	start_walk(&walk);
	if (state->pc) {
		walk.pc = state->pc;
		walk.is_return = state->is_return;
		walk.known = (u32)state->known;
		memcpy(walk.values, state->values, sizeof(state->values));
		switch_stacks(&walk, walk.values[walk.arch->sp]);
	}
	end = walk_frames(&walk, frames, most, count);
	*state = (struct unwind_state){ .pc = walk.pc,
					.known = (u32)walk.known,
					.is_return = walk.is_return };
	memcpy(state->values, walk.values, sizeof(state->values));
	offset = walk.values[walk.arch->sp] - walk.stack_start;
	*stack = knows(&walk, walk.arch->sp) && !walk.in_chain && offset < walk.stack.len ?
			 slice_from(walk.stack, offset) :
			 (struct slice){ 0 };
	return end;
}
