// SPDX-License-Identifier: GPL-2.0-or-later
#include "stacks/python/weave.h"

#include "stacks/python/stacks.h"

struct weaver {
	const struct python_build *build;
	const struct runtime_sample *sample;
	struct python_codes *codes;
	struct runtime_chain *chain;
	const struct python_frame *next, *end;
	const struct python_frame *last; /* of those that one call runs, from `next` on */
	bool lacks_code;
};

static bool is_in(const struct unwind_frame *frame, u64 start, u64 size)
{
	return frame->address - frame->is_return - start < size;
}

static bool is_loop(const struct python_build *build, const struct unwind_frame *frame)
{
	return is_in(frame, build->loop[0].start, build->loop[0].size) ||
	       is_in(frame, build->loop[1].start, build->loop[1].size);
}

static size_t count_loops(const struct python_build *build, const struct runtime_sample *sample,
			  size_t from)
{
	size_t count = 0;

	for (size_t i = from; i < sample->count; i++)
		count += is_loop(build, &sample->frames[i]);
	return count;
}

static void find_last(struct weaver *weaver)
{
	weaver->last = weaver->next;
	while (weaver->last + 1 < weaver->end && !weaver->last->entry)
		weaver->last++;
}

static void add_frames_of_call(struct weaver *weaver)
{
	for (; weaver->next <= weaver->last; weaver->next++) {
		struct runtime_frame frame;

		if (python_codes_find(weaver->codes, weaver->next, &frame))
			runtime_chain_add_frame(weaver->chain, &frame);
		else
			weaver->lacks_code = true;
	}
	find_last(weaver);
}

/* Whether native frame @index is the call that runs the next Python frames. */
static bool runs_next(const struct weaver *weaver, size_t index)
{
	const struct unwind_frame *frame = &weaver->sample->frames[index];
	u64 top = index + 1 < weaver->sample->count ? frame[1].sp : 0;

	if (weaver->next == weaver->end)
		return false;
	if (!(weaver->last->entry & 1) || !frame->sp || !top)
		return is_loop(weaver->build, frame);
	return top > frame->sp && top - frame->sp <= UINT32_MAX &&
	       weaver->last->entry - (u32)frame->sp < top - frame->sp;
}

/* Up to 3.10 each call runs one frame, except as it begins and ends. Only counting tells that. */
static bool leaf_runs_nothing(const struct weaver *weaver, const struct python_stack *stack)
{
	return weaver->next->entry == PYTHON_ENTRY_UNKNOWN &&
	       weaver->sample->end == UNWIND_OUTERMOST &&
	       count_loops(weaver->build, weaver->sample, 0) == stack->count + 1U;
}

static enum runtime_outcome merge(struct weaver *weaver, const struct python_stack *stack)
{
	const struct python_interpreter *python = &weaver->build->interpreter;
	const struct runtime_sample *sample = weaver->sample;
	bool is_cut = stack->end == PYTHON_STACK_CUT, is_whole = sample->end == UNWIND_OUTERMOST;
	bool skips_leaf = leaf_runs_nothing(weaver, stack);

	find_last(weaver);
	/* Beyond a stack that is cut, native frames would seem to call its last function. */
	for (size_t i = 0; i < sample->count && !(is_cut && weaver->next == weaver->end); i++) {
		const struct unwind_frame *frame = &sample->frames[i];

		runtime_chain_add_native(weaver->chain, frame,
					 is_in(frame, python->text_start, python->text_size) &&
						 !(is_whole && i + 1 == sample->count));
		if (!(skips_leaf && !i) && runs_next(weaver, i))
			add_frames_of_call(weaver);
	}
	if (is_whole && weaver->next < weaver->end)
		return RUNTIME_LOST;
	while (weaver->next < weaver->end)
		add_frames_of_call(weaver);
	weaver->chain->is_truncated |= is_cut;
	return weaver->lacks_code ? RUNTIME_LOST : RUNTIME_WOVEN;
}

enum runtime_outcome python_weave(const struct python_build *build,
				  const struct python_stack *stack, struct python_codes *codes,
				  const struct runtime_sample *sample, struct runtime_chain *chain)
{
	struct weaver weaver = { .build = build, .sample = sample, .codes = codes, .chain = chain };

	if (!stack)
		return count_loops(build, sample, 0) || sample->end != UNWIND_OUTERMOST ?
			       RUNTIME_LOST :
			       RUNTIME_NATIVE;
	if (stack->end != PYTHON_STACK_WHOLE && stack->end != PYTHON_STACK_CUT)
		return RUNTIME_LOST;
	/* A thread's only call of the loop has no frame yet as it begins. */
	if (!stack->count)
		return count_loops(build, sample, 1) ? RUNTIME_LOST : RUNTIME_NATIVE;
	weaver.next = python_frames_of(stack);
	weaver.end = weaver.next + stack->count;
	/* The thread was just linking or unlinking a frame. */
	if (stack->end == PYTHON_STACK_WHOLE && !weaver.end[-1].entry)
		return RUNTIME_LOST;
	return merge(&weaver, stack);
}
