// SPDX-License-Identifier: GPL-2.0-or-later
#include "stacks/hotspot/landmarks.h"

#include "elf/instruction.h"

#define MAX_CODE ((size_t)4 << 20)
#define MAX_LOOPS 256
#define MAX_SKIPPED 32
#define MAX_BEFORE_TRAP 48 /* instructions */

struct code_scan {
	struct jvm *jvm;
	struct slice code;
	u64 address;
	const struct pc_desc *pcs;
	size_t count;
	struct landmarks *marks;
	u32 inner; /* where the last jump back leads */
	u32 described; /* the last such place */
	u64 trap, no_trap; /* the last targets of calls that were, and were not, the trap's */
};

static u32 scope_at(const struct code_scan *scan, size_t offset)
{
	size_t i = partition_point(at, 0, scan->count, scan->pcs[at].offset < (s64)offset);

	return i < scan->count && scan->pcs[i].offset == (s64)offset ? scan->pcs[i].scope : 0;
}

/* "test eax, [register]" */
static bool is_poll(struct slice code)
{
	u64 first = jvm_field(code, 0, 1), rex = first >> 4 == 4;

	return jvm_field(code, rex, 1) == 0x85 && !(jvm_field(code, rex + 1, 1) & 0xb8);
}

static bool is_trap(struct code_scan *scan, u64 target)
{
	if (target != scan->trap && target != scan->no_trap)
		*(jvm_deoptimizes_at(scan->jvm, target) ? &scan->trap : &scan->no_trap) = target;
	return target == scan->trap;
}

/* The scope of the uncommon trap that the code at @at goes straight to, or 0. */
static u32 scope_of_trap(struct code_scan *scan, size_t at)
{
	for (size_t i = 0; i < MAX_BEFORE_TRAP && at < scan->code.len; i++) {
		struct instruction in = decode_x86_64(slice_from(scan->code, at));

		if (in.flow == FLOW_CALL && in.has_target &&
		    is_trap(scan, scan->address + at + (u64)in.target))
			return scope_at(scan, at + in.length);
		if (in.flow > FLOW_PADDING)
			break;
		at += in.length;
	}
	return 0;
}

/*
 * The loop of a poll is the shortest jump back over it. C2 wraps such a loop around one that has no
 * poll, and may enter that past its first instructions.
 */
static bool add_jump_back(struct code_scan *scan, u32 start, u32 end)
{
	struct landmarks *marks = scan->marks;

	scan->inner = start;
	vec_for_each(loop, &marks->polled)
		if (loop->poll >= start && (!loop->end || end - start < loop->end - loop->start)) {
			loop->start = start - loop->inner <= MAX_SKIPPED ? loop->inner : start;
			loop->end = end;
		}
	return scan->described > start || marks->counted.len == MAX_LOOPS ||
	       vec_push(&marks->counted, (struct code_loop){ .start = start, .end = end });
}

static bool add_instruction(struct code_scan *scan, u32 at, const struct instruction *in)
{
	struct landmarks *marks = scan->marks;
	u32 scope = scope_at(scan, at);

	scan->described = scope ? at : scan->described;
	if (scope && is_poll(slice_from(scan->code, at)) && marks->polled.len < MAX_LOOPS &&
	    !vec_push(&marks->polled,
		      (struct code_loop){ .scope = scope, .poll = at, .inner = scan->inner }))
		return false;
	if (scope && !vec_push(&marks->places, (struct landmark){ .offset = at, .scope = scope }))
		return false;
	if ((in->flow == FLOW_BRANCH || in->flow == FLOW_JUMP) && in->target < 0)
		return -in->target > at ||
		       add_jump_back(scan, (u32)(at + in->target), at + in->length);
	scope = in->flow == FLOW_BRANCH ? scope_of_trap(scan, at + (size_t)in->target) : 0;
	return !scope || vec_push(&marks->places,
				  (struct landmark){ .offset = at + in->length, .scope = scope });
}

bool landmarks_find(struct jvm *jvm, const struct blob_header *header, const struct pc_desc *pcs,
		    size_t count, struct landmarks *marks)
{
	u64 start = header->code.start, end = header->stubs;
	AUTO_FREE char *copy = jvm_read_range(&jvm->memory, start, end, MAX_CODE);
	struct code_scan scan = { .jvm = jvm,
				  .code = { .at = copy, .len = copy ? end - start : 0 },
				  .address = start,
				  .pcs = pcs,
				  .count = count,
				  .marks = marks,
				  .inner = UINT32_MAX / 2 };
	size_t next = 0;

	for (u32 at = 0; at < scan.code.len;) {
		struct instruction in = decode_x86_64(slice_from(scan.code, at));

		if (!add_instruction(&scan, at, &in))
			return false;
		/* The JVM patches code, but a described place always begins an instruction. */
		while (next < count && pcs[next].offset <= (s64)at)
			next++;
		at += in.length;
		if (next < count)
			at = min(at, (u32)pcs[next].offset);
	}
	jvm->cached += marks->places.len * sizeof(struct landmark) +
		       (marks->polled.len + marks->counted.len) * sizeof(struct code_loop);
	return copy;
}

void landmarks_deinit(struct landmarks *marks)
{
	vec_deinit(&marks->polled);
	vec_deinit(&marks->counted);
	vec_deinit(&marks->places);
}

const struct code_loop *landmarks_loop_at(const struct code_loop *loops, size_t count,
					  size_t offset)
{
	const struct code_loop *found = NULL;

	for (size_t i = 0; i < count; i++)
		if (offset >= loops[i].start && offset < loops[i].end &&
		    (!found || loops[i].end - loops[i].start < found->end - found->start))
			found = &loops[i];
	return found;
}
