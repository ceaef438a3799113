// SPDX-License-Identifier: GPL-2.0-or-later
#include "stacks/hotspot/frame_rule.h"

#include "elf/instruction.h"
#include "stacks/hotspot/memory.h"

#define MAX_STEPS 8192
#define MAX_INSTRUCTION 15
#define MAX_FORKS 64
#define MAX_JUMPS 64
#define MAX_HEIGHT (1 << 20)
/* No prologue, epilogue or spill leaves the stack pointer alone for so many instructions. */
#define SETTLED 80

/* One way through the code. Its rule is right if it returns here, with `returns` as its sp. */
struct frame_path {
	size_t offset;
	struct frame_rule rule;
	bool has_lost_sp;
	bool has_pushed_fp; /* on this way, so the next pop of rbp only undoes that */
	unsigned int quiet; /* instructions since the stack pointer changed */
};

struct code_search {
	const struct frame_code *code;
	struct frame_path forks[MAX_FORKS];
	size_t nr_forks;
	size_t jumps[MAX_JUMPS]; /* taken backward */
	size_t nr_jumps;
};

enum path_state {
	PATH_GOES_ON,
	PATH_FOUND,
	PATH_FAILED
};

static bool take_sp_from_fp(struct frame_rule *rule, s64 offset)
{
	if (rule->has_saved_fp && rule->base != FRAME_SP)
		return false;
	*rule = (struct frame_rule){ .base = rule->has_saved_fp ? FRAME_SAVED_FP : FRAME_FP,
				     .returns = (s32)offset,
				     .fp_at = rule->saved_fp };
	return true;
}

static bool pop_fp(struct frame_path *path)
{
	if (path->has_pushed_fp) {
		path->has_pushed_fp = false;
		return true;
	}
	path->rule.has_saved_fp = true;
	path->rule.saved_fp = path->rule.returns;
	return !path->has_lost_sp;
}

static enum path_state apply_effect(struct frame_path *path, const struct instruction *in)
{
	bool leaves = in->effect == EFFECT_LEAVE;
	s64 height;

	/* Right after its push, this begins a frame. */
	if (in->effect == EFFECT_SET_FP && path->has_pushed_fp && !path->quiet) {
		path->rule.returns += 8;
		return path->has_lost_sp ? PATH_FAILED : PATH_FOUND;
	}
	if (leaves || in->effect == EFFECT_SP_FROM_FP) {
		if (!take_sp_from_fp(&path->rule, leaves ? 0 : in->offset))
			return PATH_FAILED;
		path->has_lost_sp = path->has_pushed_fp = false;
	}
	if ((leaves || (in->effect == EFFECT_RESTORE && in->fp_word)) && !pop_fp(path))
		return PATH_FAILED;
	path->has_pushed_fp |= in->effect == EFFECT_SAVE && in->fp_word;
	path->has_lost_sp |= in->effect == EFFECT_LOSE_SP;
	path->quiet = in->growth || leaves ? 0 : path->quiet + 1;
	height = path->rule.returns - (leaves ? -8 : in->growth);
	path->rule.returns = (s32)height;
	return llabs(height) < MAX_HEIGHT ? PATH_GOES_ON : PATH_FAILED;
}

static enum path_state reach_exit(const struct frame_path *path)
{
	return path->has_lost_sp ? PATH_FAILED : PATH_FOUND;
}

static enum path_state reach_whole_frame(const struct frame_code *code, struct frame_path *path)
{
	if (!code->frame_size || path->rule.base != FRAME_SP)
		return PATH_FAILED;
	path->rule.returns += (s32)code->frame_size - 8;
	return reach_exit(path);
}

static enum path_state jump(struct code_search *search, struct frame_path *path, size_t target)
{
	const struct frame_code *code = search->code;

	if (target + code->before >= code->before + code->code.len + code->after)
		return reach_exit(path);
	if (target >= code->code.len)
		return reach_whole_frame(code, path);
	if (target < path->offset && !code->frame_size) {
		for (size_t i = 0; i < search->nr_jumps; i++)
			if (search->jumps[i] == path->offset)
				return PATH_FAILED;
		if (search->nr_jumps == MAX_JUMPS)
			return PATH_FAILED;
		search->jumps[search->nr_jumps++] = path->offset;
	}
	path->offset = target;
	return PATH_GOES_ON;
}

static enum path_state advance(struct code_search *search, struct frame_path *path)
{
	const struct frame_code *code = search->code;
	struct instruction in = decode_x86_64(slice_from(code->code, path->offset));
	size_t target = path->offset + (size_t)in.target;
	enum path_state state = apply_effect(path, &in);

	path->offset += in.length;
	if (state != PATH_GOES_ON)
		return state;
	if (code->frame_size && path->quiet > SETTLED)
		return reach_whole_frame(code, path);
	switch (in.flow) {
	case FLOW_RETURN:
		return reach_exit(path);
	case FLOW_JUMP:
		return jump(search, path, target);
	case FLOW_INDIRECT: /* a method's switch, or a stub's way to its method */
		return code->frame_size ? reach_whole_frame(code, path) : reach_exit(path);
	case FLOW_TRAP:
		return reach_whole_frame(code, path);
	case FLOW_INVALID:
		return PATH_FAILED;
	case FLOW_CALL:
		if (code->frame_size && code->is_described(code->context, path->offset))
			return reach_whole_frame(code, path);
		break;
	case FLOW_BRANCH:
		if (target < code->code.len && search->nr_forks < MAX_FORKS) {
			search->forks[search->nr_forks] = *path;
			search->forks[search->nr_forks++].offset = target;
		}
		break;
	}
	return PATH_GOES_ON;
}

/* A method's frame always has rbp below its return address. C2 may store it there last of all. */
static struct frame_rule add_method_fp(struct frame_rule rule, struct slice code)
{
	s64 stored = slice_starts(code, "\x48\x89\x6c\x24") ? (s64)jvm_field(code, 4, 1) :
		     slice_starts(code, "\x48\x89\xac\x24") ? (s64)jvm_field(code, 4, 4) :
							      -1;

	if (rule.base == FRAME_SP) {
		rule.saved_fp = rule.returns - 8;
		rule.has_saved_fp = rule.saved_fp >= 0 && rule.saved_fp != stored;
	}
	return rule;
}

struct frame_rule frame_rule_find(const struct frame_code *code, size_t offset)
{
	struct code_search search = { .code = code };
	struct frame_path path = { .offset = offset, .rule.base = FRAME_SP };
	struct slice first = slice_from(code->code, min(offset, code->code.len));

	/* Between the push and the move that begin a frame. */
	if (!code->frame_size && slice_starts(first, "\x48\x8b\xec"))
		return (struct frame_rule){ .base = FRAME_SP, .returns = 8 };
	for (size_t steps = 0; steps < MAX_STEPS; steps++) {
		enum path_state state =
			path.offset + (code->after ? MAX_INSTRUCTION : 0) < code->code.len ?
				advance(&search, &path) :
				reach_whole_frame(code, &path);

		if (state == PATH_FOUND)
			return code->frame_size ? add_method_fp(path.rule, first) : path.rule;
		if (state == PATH_FAILED && !search.nr_forks)
			break;
		if (state == PATH_FAILED)
			path = search.forks[--search.nr_forks];
	}
	return (struct frame_rule){ .base = FRAME_UNKNOWN };
}
