// SPDX-License-Identifier: GPL-2.0-or-later
#include "stacks/hotspot/debug_info.h"

#include "stacks/hotspot/landmarks.h"

#define MAX_PART ((size_t)4 << 20)
#define MAX_SCOPE_BYTES 15
/* So many landmarks before a loop may be those of its checks. */
#define LOOP_CHECKS 4
/* Nothing is inferred from a loop with more. */
#define LOOP_LANDMARKS 256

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
	struct landmarks marks;
	bool has_marks;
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
	landmarks_deinit(&info->marks);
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

static size_t first_mark_after(const struct landmarks *marks, size_t offset)
{
	return partition_point(i, 0, marks->places.len, marks->places.at[i].offset <= offset);
}

static u32 scope_of_mark(const struct landmarks *marks, size_t index)
{
	return index < marks->places.len ? marks->places.at[index].scope : 0;
}

/* Cuts @chain after its innermost method that is in a loop of its own. False if there is none. */
static bool cut_at_loop(struct jvm *jvm, struct scope_chain *chain)
{
	for (; chain->count > 1; chain->count--) {
		struct inlined_scope *last = &chain->scopes[chain->count - 1];

		if (jvm_is_in_loop(jvm, last->method, last->bci)) {
			last->bci = BCI_UNKNOWN;
			return true;
		}
	}
	return false;
}

/* C2 checks the bounds of a counted loop before it, in the scope of the loop's head. */
static bool infer_from_counted_loop(struct jvm *jvm, struct debug_info *info, size_t offset,
				    struct scope_chain *chain)
{
	const struct landmarks *marks = &info->marks;
	const struct code_loop *loop =
		landmarks_loop_at(marks->counted.at, marks->counted.len, offset);
	size_t next = loop ? first_mark_after(marks, loop->start) : 0;
	struct scope_chain other;

	for (size_t i = 1; i <= min(next, (size_t)LOOP_CHECKS); i++) {
		const struct landmark *mark = &marks->places.at[next - i];

		if (scope_at(info, mark->offset))
			break;
		if (!read_chain(jvm, info, mark->scope, &other))
			return false;
		if (!cut_at_loop(jvm, &other))
			continue;
		if (other.count > chain->count)
			*chain = other;
		break;
	}
	return !jvm->memory.failed;
}

/* Cuts @chain to the calls that it shares with the scope at @place. */
static bool share_with(struct jvm *jvm, struct debug_info *info, u32 place,
		       struct scope_chain *chain)
{
	struct scope_chain other;

	if (!read_chain(jvm, info, place, &other))
		return false;
	keep_shared(chain, &other);
	return true;
}

/* Code of other methods may be laid out within a loop. Its landmarks show that. */
static bool infer_from_polled_loop(struct jvm *jvm, struct debug_info *info, size_t offset,
				   struct scope_chain *chain)
{
	const struct landmarks *marks = &info->marks;
	const struct code_loop *loop =
		landmarks_loop_at(marks->polled.at, marks->polled.len, offset);
	struct scope_chain other;

	if (!loop)
		return true;
	if (!read_chain(jvm, info, loop->scope, &other))
		return false;
	for (size_t i = first_mark_after(marks, loop->start),
		    end = first_mark_after(marks, loop->end - 1);
	     i < end && other.count >= chain->count; i++)
		if (end - i > LOOP_LANDMARKS ||
		    !share_with(jvm, info, scope_of_mark(marks, i), &other))
			return !jvm->memory.failed;
	if (other.count >= chain->count)
		*chain = other;
	return true;
}

static bool find_marks(struct jvm *jvm, struct debug_info *info)
{
	if (info->has_marks)
		return true;
	landmarks_deinit(&info->marks);
	info->has_marks = landmarks_find(jvm, &info->header, info->pcs, info->count, &info->marks);
	return info->has_marks;
}

bool debug_info_scopes_near(struct jvm *jvm, struct debug_info *info, size_t offset,
			    struct scope_chain *chain)
{
	size_t next = first_after(info, offset), mark;

	if (!read_chain(jvm, info, scope_of(info, next), chain))
		return false;
	if (jvm->describes_all)
		return true;
	if (!find_marks(jvm, info))
		return false;
	mark = first_mark_after(&info->marks, offset);
	return share_with(jvm, info, scope_of(info, next - 1), chain) &&
	       share_with(jvm, info, scope_of_mark(&info->marks, mark), chain) &&
	       share_with(jvm, info, scope_of_mark(&info->marks, mark - 1), chain) &&
	       infer_from_polled_loop(jvm, info, offset, chain) &&
	       infer_from_counted_loop(jvm, info, offset, chain);
}
