// SPDX-License-Identifier: GPL-2.0-or-later
/* Steps from one frame of generated code to the next, and checks each step against the JVM. */
#include <errno.h>

#include "stacks/hotspot/internal.h"

/* Slots of an interpreted frame, from its rbp. */
#define SENDER_SP (-8)
#define METHOD (-24)
#define POOL_CACHE (-48)
#define BYTECODE (-64)
#define FIXED_PART 72
/* Of the frame through which the JVM calls Java. */
#define CALL_WRAPPER (-48)

#define MAX_ARGUMENTS 4096 /* bytes that an adapter adds to the stack */
#define MAX_FRAME ((u64)1 << 20)
#define GOES_ON JVM_ENDS

struct java_walk {
	struct jvm *jvm;
	struct slice stack;
	u64 stack_start;
	struct unwind_state at;
	bool callee_is_java; /* so a compiled frame must be at a call that the JVM describes */
	bool callee_deoptimizes; /* it replaces a compiled frame, and then makes interpreted ones */
	struct unwind_state next;
};

static u64 value_of(const struct java_walk *walk, unsigned int number)
{
	return walk->at.known >> number & 1 ? walk->at.values[number] : 0;
}

static bool read_slot(const struct java_walk *walk, u64 address, u64 *value)
{
	u64 offset = address - walk->stack_start;

	*value = jvm_field(walk->stack, offset, sizeof(u64));
	return offset < walk->stack.len && walk->stack.len - offset >= sizeof(u64);
}

/* Why @address could not be read. */
static enum jvm_end end_at(const struct java_walk *walk, u64 address)
{
	return address - value_of(walk, X86_64_SP) < MAX_FRAME ? JVM_END_TRUNCATED :
								 JVM_END_UNREADABLE;
}

static enum jvm_end move_to(struct java_walk *walk, u64 pc, u64 sp, u64 fp)
{
	/* Only a frame that was interrupted can have nothing on the stack. */
	if (sp < value_of(walk, X86_64_SP) + walk->at.is_return)
		return JVM_END_UNREADABLE;
	walk->at = jvm_caller_state(pc, sp, fp);
	return GOES_ON;
}

static bool add_frames(struct java_walk *walk, const struct runtime_frame *frames, size_t count)
{
	if (walk->jvm->frames.len + count > JVM_MAX_FRAMES ||
	    !vec_reserve(&walk->jvm->frames, count))
		return false;
	for (size_t i = 0; i < count; i++)
		walk->jvm->frames.at[walk->jvm->frames.len++] = frames[i];
	return true;
}

static bool add_plumbing(struct java_walk *walk)
{
	return add_frames(walk, &(struct runtime_frame){ .id = walk->at.pc | NSD_CHAIN_INTERNAL },
			  1);
}

static enum jvm_end step_by_rule(struct java_walk *walk, struct frame_rule rule)
{
	u64 sp = value_of(walk, X86_64_SP), fp = value_of(walk, X86_64_FP);
	u64 base = rule.base == FRAME_FP ? fp : sp, slot, pc;

	if (rule.base == FRAME_UNKNOWN ||
	    (rule.base == FRAME_SAVED_FP && !read_slot(walk, sp + (u64)(s64)rule.fp_at, &base)))
		return JVM_END_UNREADABLE;
	slot = base + (u64)(s64)rule.returns;
	if (!read_slot(walk, slot, &pc))
		return end_at(walk, slot);
	if (rule.has_saved_fp && !read_slot(walk, base + (u64)(s64)rule.saved_fp, &fp))
		return JVM_END_UNREADABLE;
	return move_to(walk, pc, slot + sizeof(u64), fp);
}

/* An intrinsic may align the stack for a call, and pops the return address as it ends. */
static u64 find_entry_return(const struct java_walk *walk)
{
	u64 sp = value_of(walk, X86_64_SP), pc;

	for (u64 slot = sp; slot - sp <= sizeof(u64); slot += sizeof(u64))
		if (read_slot(walk, slot, &pc) && jvm_find_heap(walk->jvm, pc))
			return pc;
	return value_of(walk, X86_64_AX);
}

static enum jvm_end step_frameless(struct java_walk *walk, const struct frameless_span *span)
{
	u64 pc = value_of(walk, span->returns), sp = value_of(walk, span->sender);

	if (span->returns == X86_64_SP)
		pc = find_entry_return(walk);
	/* An interpreted caller is found by rbp alone. */
	if (jvm_range_has(walk->jvm->interpreter, pc))
		sp = value_of(walk, X86_64_SP) + walk->at.is_return;
	return add_plumbing(walk) ? move_to(walk, pc, sp, value_of(walk, X86_64_FP)) :
				    JVM_END_TRUNCATED;
}

static enum jvm_end add_interpreted(struct java_walk *walk, u64 fp)
{
	u64 address, cache, saved, bci, running = value_of(walk, X86_64_R13);
	const struct java_method *method;
	struct runtime_frame frame;

	read_slot(walk, fp + METHOD, &address);
	read_slot(walk, fp + POOL_CACHE, &cache);
	read_slot(walk, fp + BYTECODE, &saved);
	method = jvm_find_method(walk->jvm, address);
	if (!method || method->pool_cache != cache)
		return JVM_END_UNREADABLE;
	bci = saved - method->bytecodes;
	if (method->size && bci >= method->size)
		return JVM_END_UNREADABLE;
	/* The frame has the place in the method only as of its last call. */
	if (running - method->bytecodes < method->size)
		bci = running - method->bytecodes;
	frame = method_frame(method, bci, 0);
	return add_frames(walk, &frame, 1) ? GOES_ON : JVM_END_TRUNCATED;
}

static enum jvm_end step_interpreted(struct java_walk *walk)
{
	const struct frameless_span *span = jvm_find_span(walk->jvm, walk->at.pc);
	u64 sp = value_of(walk, X86_64_SP), fp = value_of(walk, X86_64_FP);
	u64 pc, caller_fp, caller_sp = value_of(walk, X86_64_R13);
	enum jvm_end end;

	if (walk->callee_deoptimizes)
		return JVM_END_UNREADABLE;
	walk->callee_is_java = true;
	if (span)
		return step_frameless(walk, span);
	if (fp < sp || !read_slot(walk, fp + 8, &pc))
		return end_at(walk, fp);
	read_slot(walk, fp, &caller_fp);
	if (fp > sp)
		read_slot(walk, fp + SENDER_SP, &caller_sp);
	if (fp - sp >= FIXED_PART)
		end = add_interpreted(walk, fp);
	else /* still being made */
		end = !walk->at.is_return && add_plumbing(walk) ? GOES_ON : JVM_END_UNREADABLE;
	return end == GOES_ON ? move_to(walk, pc, caller_sp, caller_fp) : end;
}

/* The JVM's call of Java notes where the thread last left Java code. */
static enum jvm_end step_call_stub(struct java_walk *walk)
{
	const struct jvm_layout *layout = &walk->jvm->layout;
	u64 fp = value_of(walk, X86_64_FP), wrapper, anchor, last_sp, last_fp, last_pc;
	enum jvm_end end;

	if (!read_slot(walk, fp + CALL_WRAPPER, &wrapper))
		return end_at(walk, fp);
	if (wrapper - fp >= MAX_FRAME || !add_plumbing(walk))
		return JVM_END_UNREADABLE;
	anchor = wrapper + layout->wrapper_anchor;
	if (read_slot(walk, anchor + layout->anchor_sp, &last_sp) &&
	    read_slot(walk, anchor + layout->anchor_fp, &last_fp) &&
	    read_slot(walk, anchor + layout->anchor_pc, &last_pc) && last_sp > anchor &&
	    (last_pc || read_slot(walk, last_sp - sizeof(u64), &last_pc)))
		walk->next = jvm_caller_state(last_pc, last_sp, last_fp);
	end = step_by_rule(walk, frame_rule_of_fp());
	return end == GOES_ON ? JVM_END_NATIVE : end;
}

/* Behind a method's code are the stubs through which it calls the interpreter. */
static enum jvm_end step_method_stub(struct java_walk *walk, const struct code_blob *blob)
{
	u64 sp = value_of(walk, X86_64_SP), pc;

	if (!read_slot(walk, sp, &pc) || !jvm_range_has(blob->header.code, pc) ||
	    !add_plumbing(walk))
		return JVM_END_UNREADABLE;
	walk->callee_is_java = true;
	return move_to(walk, pc, sp + sizeof(u64), value_of(walk, X86_64_FP));
}

static enum jvm_end step_blob(struct java_walk *walk, struct code_blob *blob)
{
	const struct blob_header *header = &blob->header;
	bool is_compiled = blob->kind == BLOB_COMPILED;
	const struct code_site *site;
	u64 pc = walk->at.pc;
	enum jvm_end end;

	if (is_compiled && (pc == header->deopt || pc == header->deopt_mh)) {
		u64 slot = value_of(walk, X86_64_SP) + header->original_pc;

		if (!read_slot(walk, slot, &pc) || !jvm_range_has(header->code, pc))
			return pc ? JVM_END_UNREADABLE : end_at(walk, slot);
		walk->at.is_return = true;
	}
	if (is_compiled && !walk->at.is_return && pc >= header->stubs)
		return step_method_stub(walk, blob);
	site = jvm_find_site(walk->jvm, blob, pc, walk->at.is_return);
	if (!site || (walk->callee_deoptimizes && !is_compiled) ||
	    (walk->callee_is_java && blob->kind == BLOB_ADAPTER))
		return JVM_END_UNREADABLE;
	if (is_compiled && walk->at.is_return && !site->has_scope &&
	    (walk->callee_is_java || !site->follows_call))
		return JVM_END_UNREADABLE;
	if (!add_frames(walk, site->frames, site->count))
		return JVM_END_TRUNCATED;
	walk->callee_is_java = is_compiled;
	walk->callee_deoptimizes = blob->kind == BLOB_DEOPTIMIZER;
	end = step_by_rule(walk, site->rule);
	/* The JVM calls some of its stubs itself, and native code calls Java through an upcall stub. */
	if (end == GOES_ON && blob->kind == BLOB_STUB && header->frame_size <= 0 &&
	    !jvm_find_heap(walk->jvm, walk->at.pc))
		return JVM_END_NATIVE;
	return end;
}

static enum jvm_end walk_frames(struct java_walk *walk)
{
	struct jvm *jvm = walk->jvm;
	enum jvm_end end = GOES_ON;

	while (end == GOES_ON) {
		u64 pc = walk->at.pc;
		struct code_blob *blob;

		jvm->memory.failed = false;
		if (jvm_range_has(jvm->interpreter, pc))
			end = step_interpreted(walk);
		else if (pc == jvm->call_stub_return)
			end = step_call_stub(walk);
		else if (pc == jvm->return_barrier && pc)
			end = JVM_END_TRUNCATED;
		else if ((blob = jvm_find_blob(jvm, pc)))
			end = step_blob(walk, blob);
		else
			end = JVM_END_UNREADABLE;
	}
	return end;
}

/* Whether the walk from this caller of the first frame holds to the end. */
static bool try_caller(struct java_walk *walk, u64 pc, u64 sp, enum jvm_end *end)
{
	struct java_walk trial = *walk;

	walk->jvm->frames.len = 1;
	trial.callee_is_java = true;
	if (sp - value_of(walk, X86_64_SP) > MAX_ARGUMENTS ||
	    move_to(&trial, pc, sp, value_of(walk, X86_64_FP)) != GOES_ON)
		return false;
	*end = walk_frames(&trial);
	if (*end == JVM_END_UNREADABLE)
		return false;
	*walk = trial;
	return true;
}

/*
 * An adapter moves arguments between the interpreter's stack and compiled code's registers. It has
 * the return address on the stack or in rax, and a compiled caller's stack pointer in r13.
 */
static enum jvm_end walk_from_adapter(struct java_walk *walk)
{
	u64 sp = value_of(walk, X86_64_SP), r13 = value_of(walk, X86_64_R13);
	u64 rax = value_of(walk, X86_64_AX), top, at_r13;
	enum jvm_end end = JVM_END_UNREADABLE;

	read_slot(walk, sp, &top);
	read_slot(walk, r13, &at_r13);
	if (add_plumbing(walk) && !try_caller(walk, top, r13, &end) &&
	    !try_caller(walk, top, sp + 8, &end) && !try_caller(walk, rax, r13, &end) &&
	    !try_caller(walk, rax, sp, &end))
		try_caller(walk, at_r13, r13 + 8, &end);
	return end;
}

static enum jvm_end walk_from_first(struct java_walk *walk)
{
	struct jvm *jvm = walk->jvm;
	const struct code_blob *blob;

	if (!jvm_find_heap(jvm, walk->at.pc))
		return JVM_END_FOREIGN;
	blob = jvm_range_has(jvm->interpreter, walk->at.pc) ? NULL :
							      jvm_find_blob(jvm, walk->at.pc);
	return blob && blob->kind == BLOB_ADAPTER ? walk_from_adapter(walk) : walk_frames(walk);
}

/* What is read now, and is still there after a later sample, is proven for that sample. */
static void read_ahead(const struct java_walk *walk)
{
	u64 word;

	for (u64 at = walk->stack_start; read_slot(walk, at, &word); at += sizeof(word)) {
		walk->jvm->memory.failed = false;
		jvm_find_blob(walk->jvm, word);
	}
}

struct error *jvm_walk(struct jvm *jvm, u64 time, const struct unwind_state *from,
		       struct slice stack, struct jvm_run *run)
{
	struct java_walk walk = {
		.jvm = jvm, .stack = stack, .stack_start = from->values[X86_64_SP], .at = *from
	};
	struct error *err;

	*run = (struct jvm_run){ .end = JVM_END_GONE };
	jvm->memory.failed = false;
	if (time > jvm->observed && !jvm_observe(jvm))
		return NULL;
	err = jvm->started ? NULL : jvm_start(jvm);
	if (err && err->code == ENOTSUP)
		return err;
	error_free(err);
	jvm->time = time;
	jvm->has_loaded = jvm->unproven = false;
	jvm->frames.len = 0;
	run->end = jvm->started ? walk_from_first(&walk) : JVM_END_UNREADABLE;
	if ((jvm->has_loaded || run->end == JVM_END_UNREADABLE) && !jvm_observe(jvm))
		run->end = JVM_END_GONE;
	else if ((jvm->has_loaded && time < jvm->freed_classes.since) ||
		 (run->end == JVM_END_UNREADABLE &&
		  (jvm->unproven || time < jvm->freed_code.since)))
		run->end = JVM_END_UNPROVEN;
	if (run->end == JVM_END_UNPROVEN)
		read_ahead(&walk);
	/* A walk that went astray may have done so before it was noticed. */
	if (run->end > JVM_END_TRUNCATED)
		return NULL;
	run->frames = jvm->frames.at;
	run->count = jvm->frames.len;
	run->caller = walk.at;
	run->next = walk.next;
	return NULL;
}
