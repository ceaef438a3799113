// SPDX-License-Identifier: GPL-2.0-or-later
#include "stacks/python/stacks.h"

#define STACKS_MAX ((size_t)64 << 20)
/* The samples of a sweep follow all of its stacks, within this time. */
#define LONGEST_SWEEP (3 * NSEC_PER_SEC)

static size_t size_of(const struct python_stack *stack)
{
	return sizeof(*stack) + stack->count * sizeof(struct python_frame);
}

void python_stacks_add(struct python_stacks *stacks, struct slice record)
{
	const struct python_stack *sent = (const void *)record.at;
	struct python_stack *copy;
	struct cpu_stacks *cpu;

	if (record.len < sizeof(*sent) || record.len != size_of(sent) || sent->cpu > UINT16_MAX ||
	    stacks->bytes > STACKS_MAX)
		return;
	while (sent->cpu != PYTHON_NO_CPU && stacks->cpus.len <= sent->cpu)
		if (!vec_push(&stacks->cpus, (struct cpu_stacks){ 0 }))
			return;
	cpu = sent->cpu == PYTHON_NO_CPU ? &stacks->swept : &stacks->cpus.at[sent->cpu];
	copy = malloc(record.len);
	if (!copy || !vec_push(cpu, copy))
		return free(copy);
	memcpy(copy, sent, record.len);
	stacks->bytes += record.len;
}

static size_t count_before(const struct cpu_stacks *cpu, u64 time)
{
	return partition_point(i, 0, cpu->len, cpu->at[i]->time < time);
}

static const struct python_stack *if_like(const struct cpu_stacks *cpu, size_t index,
					  const struct python_stack *wanted)
{
	const struct python_stack *stack = index < cpu->len ? cpu->at[index] : NULL;

	if (!stack || stack->registers != wanted->registers || stack->pid != wanted->pid)
		return NULL;
	if (wanted->cpu != PYTHON_NO_CPU &&
	    max(stack->time, wanted->time) > min(stack->time, wanted->time) + PYTHON_TIMES_APART)
		return NULL;
	return stack;
}

/*
 * A sweep's stacks are read before its samples are taken. The last sweep's samples have the time of
 * the recording's end, which is before that.
 */
static const struct python_stack *find_swept(const struct cpu_stacks *swept,
					     const struct python_stack *wanted)
{
	size_t next = count_before(swept, wanted->time);
	const struct python_stack *found = NULL;

	for (size_t i = next; !found && i--;)
		found = if_like(swept, i, wanted);
	for (size_t i = next; i < swept->len; i++) {
		if (found && swept->at[i]->time - wanted->time > wanted->time - found->time)
			break;
		if (if_like(swept, i, wanted))
			return swept->at[i];
	}
	return found;
}

/* Some kernels stamp a sample before they run the program, and some after. */
const struct python_stack *python_stacks_find(const struct python_stacks *stacks,
					      const struct python_stack *wanted)
{
	const struct python_stack *before, *after;
	const struct cpu_stacks *cpu;
	size_t next;

	if (wanted->cpu == PYTHON_NO_CPU)
		return find_swept(&stacks->swept, wanted);
	if (wanted->cpu >= stacks->cpus.len)
		return NULL;
	cpu = &stacks->cpus.at[wanted->cpu];
	next = count_before(cpu, wanted->time);
	before = if_like(cpu, next - 1, wanted);
	after = if_like(cpu, next, wanted);
	if (!before || !after)
		return before ?: after;
	return wanted->time - before->time < after->time - wanted->time ? before : after;
}

static void forget_before(struct python_stacks *stacks, struct cpu_stacks *cpu, u64 time)
{
	size_t count = count_before(cpu, time);

	for (size_t i = 0; i < count; i++) {
		stacks->bytes -= size_of(cpu->at[i]);
		free(cpu->at[i]);
	}
	cpu->len -= count;
	if (count)
		memmove(cpu->at, cpu->at + count, cpu->len * sizeof(*cpu->at));
}

void python_stacks_forget_before(struct python_stacks *stacks, u64 time)
{
	vec_for_each(cpu, &stacks->cpus)
		forget_before(stacks, cpu, time);
	forget_before(stacks, &stacks->swept, time - min(time, LONGEST_SWEEP));
}

void python_stacks_deinit(struct python_stacks *stacks)
{
	python_stacks_forget_before(stacks, UINT64_MAX);
	vec_for_each(cpu, &stacks->cpus)
		vec_deinit(cpu);
	vec_deinit(&stacks->cpus);
	vec_deinit(&stacks->swept);
}
