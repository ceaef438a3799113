// SPDX-License-Identifier: GPL-2.0-or-later
#include "stacks/hotspot/debug_info.h"

#include "elf/instruction.h"

#define MAX_PART ((size_t)4 << 20)
#define MAX_SCOPE_BYTES 15
#define MAX_POLLS 256
#define MAX_SKIPPED 32

/* HotSpot's PcDesc. They are in order, and the first and last ones have no scope. */
struct pc_desc {
	s32 offset;
	u32 scope;
	u32 objects, flags;
};

struct polled_loop {
	u32 start, end;
	u32 poll;
	u32 inner; /* where the last jump back before the poll leads */
};

struct linked_scope {
	struct inlined_scope scope;
	u32 caller; /* the place of its scope, or 0 */
};

struct debug_info {
	struct blob_header header;
	struct pc_desc *pcs;
	size_t count;
	VEC(struct linked_scope) scopes;
	struct table by_place; /* their numbers, from 1 */
	VEC(struct polled_loop) loops;
	bool has_loops; /* they were looked for */
};

struct debug_info *debug_info_read(struct jvm *jvm, const struct blob_header *header)
{
	struct debug_info *info = calloc(1, sizeof(*info));

	if (!info)
		return NULL;
	info->header = *header;
	info->pcs = jvm_read_range(&jvm->memory, header->pcs.start, header->pcs.end, MAX_PART);
	if (!info->pcs) {
		free(info);
		return NULL;
	}
	info->count = (header->pcs.end - header->pcs.start) / sizeof(*info->pcs);
	jvm->cached += sizeof(*info) + info->count * sizeof(*info->pcs);
	return info;
}

void debug_info_destroy(struct debug_info *info)
{
	if (!info)
		return;
	free(info->pcs);
	vec_deinit(&info->scopes);
	table_deinit(&info->by_place);
	vec_deinit(&info->loops);
	free(info);
}

static size_t first_after(const struct debug_info *info, size_t offset)
{
	return partition_point(i, 0, info->count, info->pcs[i].offset <= (s64)offset);
}

/* The scope of the description @index, or 0. */
static u32 scope_of(const struct debug_info *info, size_t index)
{
	return index < info->count ? info->pcs[index].scope : 0;
}

static u32 scope_at(const struct debug_info *info, size_t offset)
{
	size_t index = first_after(info, offset) - 1;

	return index < info->count && info->pcs[index].offset == (s64)offset ?
		       info->pcs[index].scope :
		       0;
}

bool debug_info_describes(const void *info, size_t offset)
{
	return scope_at(info, offset);
}

/* Gives the place of its caller's scope, or 0. */
static u32 read_scope(struct jvm *jvm, const struct blob_header *header, u32 place,
		      struct inlined_scope *scope)
{
	u64 at = header->scopes.start + place, slot;
	char copy[MAX_SCOPE_BYTES];
	struct cursor bytes = { .at = copy,
				.left = min((size_t)(header->scopes.end - at), sizeof(copy)) };
	u32 caller;

	jvm_read(&jvm->memory, at, copy, bytes.left);
	caller = jvm_take_number(jvm, &bytes);
	slot = header->metadata.start + (jvm_take_number(jvm, &bytes) - 1ULL) * sizeof(u64);
	/* -1 stands for the method's entry. */
	scope->bci = max(jvm_take_number(jvm, &bytes), 1U) - 1;
	scope->method = jvm_read_word(&jvm->memory, slot);
	jvm->memory.failed |= bytes.overrun || !jvm_range_has(header->scopes, at) ||
			      !jvm_range_has(header->metadata, slot);
	return jvm->memory.failed ? 0 : caller;
}

static u32 find_scope(struct jvm *jvm, struct debug_info *info, u32 place,
		      struct inlined_scope *scope)
{
	u64 number = table_get(&info->by_place, place);
	struct linked_scope linked;

	if (number) {
		linked = info->scopes.at[number - 1];
	} else {
		linked.caller = read_scope(jvm, &info->header, place, &linked.scope);
		if (!jvm->memory.failed && vec_push(&info->scopes, linked) &&
		    table_put(&info->by_place, place, info->scopes.len))
			jvm->cached += 3 * sizeof(linked);
	}
	*scope = linked.scope;
	return linked.caller;
}

/* Without a @place, that is the compiled method alone. */
static bool read_chain(struct jvm *jvm, struct debug_info *info, u32 place,
		       struct scope_chain *chain)
{
	struct inlined_scope *end = chain->scopes + JVM_MAX_INLINED, *first = end;

	if (!place)
		*--first =
			(struct inlined_scope){ .method = info->header.method, .bci = BCI_UNKNOWN };
	while (place && first > chain->scopes)
		place = find_scope(jvm, info, place, --first);
	chain->count = (size_t)(end - first);
	memmove(chain->scopes, first, chain->count * sizeof(*first));
	return !place && !jvm->memory.failed;
}

bool debug_info_scopes_at(struct jvm *jvm, struct debug_info *info, size_t offset,
			  struct scope_chain *chain)
{
	return read_chain(jvm, info, scope_at(info, offset), chain);
}

/* "test eax, [register]" */
static bool is_poll(struct slice code)
{
	u64 first = jvm_field(code, 0, 1), rex = first >> 4 == 4;

	return jvm_field(code, rex, 1) == 0x85 && !(jvm_field(code, rex + 1, 1) & 0xb8);
}

/*
 * The loop of a poll is the shortest jump back over it. C2 wraps such a loop around one that has no
 * poll, and may enter that past its first instructions.
 */
static void add_jump_back(struct debug_info *info, u32 start, u32 end)
{
	vec_for_each(loop, &info->loops)
		if (loop->poll >= start && (!loop->end || end - start < loop->end - loop->start)) {
			loop->start = start - loop->inner <= MAX_SKIPPED ? loop->inner : start;
			loop->end = end;
		}
}

static void find_loops(struct jvm *jvm, struct debug_info *info)
{
	u64 start = info->header.code.start, end = info->header.stubs;
	AUTO_FREE char *copy = jvm_read_range(&jvm->memory, start, end, MAX_PART);
	struct slice code = { .at = copy, .len = copy ? end - start : 0 };
	size_t next = 0;
	u32 inner = UINT32_MAX / 2;

	info->has_loops = copy;
	for (u32 at = 0; at < code.len;) {
		struct instruction in = decode_x86_64(slice_from(code, at));

		if (is_poll(slice_from(code, at)) && scope_at(info, at) &&
		    info->loops.len < MAX_POLLS &&
		    !vec_push(&info->loops, (struct polled_loop){ .poll = at, .inner = inner }))
			return;
		if ((in.flow == FLOW_BRANCH || in.flow == FLOW_JUMP) && in.target < 0 &&
		    -in.target <= at) {
			inner = (u32)(at + in.target);
			add_jump_back(info, inner, at + in.length);
		}
		/* The JVM patches code, but a described place always begins an instruction. */
		while (next < info->count && info->pcs[next].offset <= (s64)at)
			next++;
		at += in.length;
		if (next < info->count)
			at = min(at, (u32)info->pcs[next].offset);
	}
}

static const struct polled_loop *innermost_loop(const struct debug_info *info, size_t offset)
{
	const struct polled_loop *found = NULL;

	vec_for_each(loop, &info->loops)
		if (offset >= loop->start && offset < loop->end &&
		    (!found || loop->end - loop->start < found->end - found->start))
			found = loop;
	return found;
}

/* Cuts @chain to the calls that it shares with @other. */
static void keep_shared(struct scope_chain *chain, const struct scope_chain *other)
{
	size_t count = 1;

	while (count < min(chain->count, other->count) &&
	       chain->scopes[count - 1].bci == other->scopes[count - 1].bci &&
	       chain->scopes[count].method == other->scopes[count].method)
		count++;
	chain->count = count;
	if (chain->scopes[count - 1].bci != other->scopes[count - 1].bci)
		chain->scopes[count - 1].bci = BCI_UNKNOWN;
}

bool debug_info_scopes_near(struct jvm *jvm, struct debug_info *info, size_t offset,
			    struct scope_chain *chain)
{
	size_t next = first_after(info, offset);
	const struct polled_loop *loop;
	struct scope_chain other;

	if (!read_chain(jvm, info, scope_of(info, next), chain))
		return false;
	if (jvm->describes_all)
		return true;
	if (!read_chain(jvm, info, scope_of(info, next - 1), &other))
		return false;
	keep_shared(chain, &other);
	if (!info->has_loops)
		find_loops(jvm, info);
	loop = innermost_loop(info, offset);
	if (!loop)
		return !jvm->memory.failed;
	if (!debug_info_scopes_at(jvm, info, loop->poll, &other))
		return false;
	if (other.count >= chain->count)
		*chain = other;
	return true;
}
