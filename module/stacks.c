// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mm.h>
#include <linux/perf_event.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "compat.h"
#include "stacks.h"
#include "user_stacks.h"

#define PIECE_MAX (NSD_READ_MIN - sizeof(struct nsd_lost) - sizeof(struct nsd_stack_piece))

struct nsd_stacks {
	struct kretprobe probe;
	const struct nsd_scope *scope;
	struct nsd_feed *feed;
	struct pid *reader;
};

/* What the probe's entry leaves for its return. */
struct deep_sample {
	u64 since;
	struct nsd_user_stack running, suspended; /* as much as is copied */
	u32 size; /* of the whole copy */
	u32 perf_size;
	pid_t tid;
};

/* NULL while the probe is being removed. */
static struct nsd_stacks *stacks_of(struct kretprobe_instance *instance)
{
	struct kretprobe *probe = nsd_kretprobe_of(instance);

	return probe ? container_of(probe, struct nsd_stacks, probe) : NULL;
}

/* A large local variable can leave pages of a stack untouched, with callers beyond them. */
static void read_stack(u8 *to, unsigned long from, u32 size)
{
	while (size) {
		u32 part = min_t(u32, size, PAGE_SIZE - offset_in_page(from));

		if (!nsd_read_user(to, from, part))
			memset(to, NSD_STACK_FILL, part);
		to += part;
		from += part;
		size -= part;
	}
}

/* perf's copy stops at the first page that is not in memory. */
static bool is_in_memory(unsigned long sp, u32 size)
{
	unsigned long at;
	u8 byte;

	for (at = sp & PAGE_MASK; at < sp + size; at += PAGE_SIZE)
		if (!nsd_read_user(&byte, at, 1))
			return false;
	return true;
}

/* Sends the copy from @offset, up to the end of that part. Returns the size, or 0 if it is lost. */
static u32 send_piece(struct nsd_feed *feed, const struct deep_sample *sample, u32 offset)
{
	const struct nsd_user_stack *stack = &sample->running;
	struct nsd_stack_trailer trailer = { .sp = sample->suspended.sp,
					     .size = sample->suspended.size,
					     .magic = NSD_STACK_TRAILER_MAGIC };
	struct nsd_stack_piece *piece;
	u32 at = offset, size;

	if (sample->suspended.calls_back)
		trailer.magic = NSD_STACK_CALLBACK_MAGIC;
	if (at >= stack->size) {
		at -= stack->size;
		stack = &sample->suspended;
	}
	size = at == stack->size ? sizeof(trailer) : min_t(u32, stack->size - at, PIECE_MAX);
	piece = nsd_feed_reserve(feed, NSD_STACK_PIECE, sizeof(*piece), sizeof(*piece) + size);
	if (!piece)
		return 0;
	piece->since = sample->since;
	piece->sp = sample->running.sp;
	piece->tid = sample->tid;
	piece->cpu = smp_processor_id();
	piece->offset = offset;
	piece->stack_size = sample->size;
	if (at == stack->size)
		*(struct nsd_stack_trailer *)(piece + 1) = trailer;
	else
		read_stack((u8 *)(piece + 1), stack->sp + at, size);
	nsd_feed_commit(&piece->header);
	return size;
}

/* Without ftrace a probe is a breakpoint, which x86 counts as an NMI. A return is not. */
static int after_sample(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct deep_sample *sample = (void *)instance->data;
	struct nsd_stacks *stacks = stacks_of(instance);
	u32 offset, size;

	if (!stacks)
		return 0;
	offset = min_t(u32, sample->perf_size, sample->running.size);
	if (!is_in_memory(sample->running.sp, offset))
		offset = 0;
	for (; offset < sample->size; offset += size) {
		size = send_piece(stacks->feed, sample, offset);
		if (!size)
			break;
	}
	return 0;
}

/* How much stack the reader's event copies, or 0 if the timer is of another or too fast. */
static u32 perf_size_of(const struct nsd_stacks *stacks, struct hrtimer *timer)
{
	u32 size = 0;
#ifdef CONFIG_PERF_EVENTS
	const struct perf_event *event = container_of(timer, struct perf_event, hw.hrtimer);
	struct task_struct *owner;

	rcu_read_lock();
	owner = READ_ONCE((event->parent ?: event)->owner);
	if (owner && task_tgid(owner) == stacks->reader &&
	    event->hw.sample_period >= NSD_STACKS_PERIOD_MIN &&
	    event->attr.sample_type & PERF_SAMPLE_STACK_USER)
		size = event->attr.sample_stack_user;
	rcu_read_unlock();
#endif
	return size;
}

/* A suspended stack is of no use unless all of the running one is there. */
static void limit_copy(struct deep_sample *sample)
{
	unsigned long room = NSD_STACK_MAX - sizeof(struct nsd_stack_trailer);

	sample->running.size =
		nsd_padded(min_t(unsigned long, sample->running.size, NSD_STACK_MAX));
	room -= min(room, sample->running.size);
	sample->suspended.size = nsd_padded(min(sample->suspended.size, room));
	sample->size = sample->running.size;
	if (sample->suspended.size)
		sample->size += sample->suspended.size + sizeof(struct nsd_stack_trailer);
}

/*
 * perf_swevent_hrtimer(timer) takes each sample of cpu-clock and task-clock, in an interrupt that is
 * never an NMI. 0 asks for after_sample().
 */
static int before_sample(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct deep_sample *sample = (void *)instance->data;
	struct nsd_stacks *stacks = stacks_of(instance);
	unsigned long sp;

	if (!stacks || !current->mm || current->flags & PF_KTHREAD)
		return 1;
	sp = user_stack_pointer(task_pt_regs(current));
	sample->perf_size = perf_size_of(stacks, (void *)nsd_argument(regs, 0));
	sample->tid = nsd_scope_id(stacks->scope, task_pid(current));
	if (!sp || !sample->perf_size || !sample->tid)
		return 1;
	nsd_find_user_stacks(sp, &sample->running, &sample->suspended);
	limit_copy(sample);
	if (sample->size <= sample->perf_size && !sample->suspended.size &&
	    (sample->size <= PAGE_SIZE || is_in_memory(sp, sample->size)))
		return 1;
	sample->since = ktime_get_mono_fast_ns();
	return 0;
}

static void free_stacks(struct nsd_stacks *stacks)
{
	put_pid(stacks->reader);
	kfree(stacks);
}

struct nsd_stacks *nsd_stacks_create(const struct nsd_scope *scope, struct nsd_feed *feed)
{
	struct nsd_stacks *stacks;
	int err;

	if (!NSD_CAN_PROBE)
		return ERR_PTR(-EOPNOTSUPP);
	stacks = kzalloc(sizeof(*stacks), GFP_KERNEL_ACCOUNT);
	if (!stacks)
		return ERR_PTR(-ENOMEM);
	stacks->scope = scope;
	stacks->feed = feed;
	stacks->reader = get_pid(task_tgid(current));
	stacks->probe.kp.symbol_name = "perf_swevent_hrtimer";
	stacks->probe.entry_handler = before_sample;
	stacks->probe.handler = after_sample;
	stacks->probe.data_size = sizeof(struct deep_sample);
	stacks->probe.maxactive = NSD_PROBE_INSTANCES;
	err = register_kretprobe(&stacks->probe);
	if (!err)
		return stacks;
	free_stacks(stacks);
	return ERR_PTR(err == -ENOMEM ? err : -EOPNOTSUPP);
}

void nsd_stacks_destroy(struct nsd_stacks *stacks)
{
	unregister_kretprobe(&stacks->probe);
	free_stacks(stacks);
}

u64 nsd_stacks_missed(const struct nsd_stacks *stacks)
{
	return READ_ONCE(stacks->probe.nmissed) + nsd_missed_entries(&stacks->probe.kp);
}
