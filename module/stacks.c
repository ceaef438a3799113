// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mm.h>
#include <linux/percpu.h>
#include <linux/perf_event.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "stacks.h"

/* An end that is further above the stack pointer than this is taken to be another stack's. */
#define STACK_REACH (8UL << 20)
#define PIECE_MAX (NSD_READ_MIN - sizeof(struct nsd_lost) - sizeof(struct nsd_stack_piece))

/* Room to copy to outside the channel's lock. Interrupts are off while it is in use. */
struct piece_draft {
	u8 data[PIECE_MAX];
};

struct nsd_stacks {
	struct kretprobe probe;
	const struct nsd_scope *scope;
	struct nsd_feed *feed;
	struct pid *reader;
	struct piece_draft __percpu *drafts;
};

/* What the probe's entry leaves for its return. */
struct deep_sample {
	u64 since;
	unsigned long sp;
	u32 size; /* of the stack in use */
	u32 perf_size;
	pid_t tid;
	bool ends_at_thread_pointer;
};

/* NULL while the probe is being removed. */
static struct nsd_stacks *stacks_of(struct kretprobe_instance *instance)
{
	struct kretprobe *probe = nsd_kretprobe_of(instance);

	return probe ? container_of(probe, struct nsd_stacks, probe) : NULL;
}

/* Older kernels warn of a user access in an interrupt unless faults are already disabled. */
static bool read_user(void *to, unsigned long from, size_t size)
{
	long err;

	pagefault_disable();
	err = nsd_copy_from_user_in_irq(to, (const void __user *)from, size);
	pagefault_enable();
	return !err;
}

/* A large local variable can leave pages of a stack untouched, with callers beyond them. */
static void read_stack(u8 *to, unsigned long from, u32 size)
{
	while (size) {
		u32 part = min_t(u32, size, PAGE_SIZE - offset_in_page(from));

		if (!read_user(to, from, part))
			memset(to, NSD_STACK_FILL, part);
		to += part;
		from += part;
		size -= part;
	}
}

/* perf's copy stops at the first page that is not in memory. */
static bool perf_copy_is_whole(const struct deep_sample *sample)
{
	unsigned long at;
	u8 byte;

	for (at = sample->sp & PAGE_MASK; at < sample->sp + sample->perf_size; at += PAGE_SIZE)
		if (!read_user(&byte, at, 1))
			return false;
	return true;
}

/* On x86 a C library's thread pointer points at itself. Go's, which is among its stacks, does not. */
static bool is_c_thread(void)
{
	unsigned long pointer = nsd_thread_pointer(), self;

	return !IS_ENABLED(CONFIG_X86) ||
	       (read_user(&self, pointer, sizeof(self)) && self == pointer);
}

static bool send_piece(struct nsd_feed *feed, const struct deep_sample *sample, u32 offset,
		       const u8 *data, u32 size)
{
	struct nsd_stack_piece *piece;

	raw_spin_lock(&feed->channel->lock);
	piece = nsd_feed_reserve(feed, NSD_STACK_PIECE, sizeof(*piece), sizeof(*piece) + size);
	if (piece) {
		piece->since = sample->since;
		piece->sp = sample->sp;
		piece->tid = sample->tid;
		piece->cpu = smp_processor_id();
		piece->offset = offset;
		piece->stack_size = sample->size;
		memcpy(piece + 1, data, size);
		nsd_feed_commit(feed, &piece->header);
	}
	raw_spin_unlock(&feed->channel->lock);
	return piece;
}

/* Without ftrace a probe is a breakpoint, which x86 counts as an NMI. A return is not. */
static int after_sample(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct deep_sample *sample = (void *)instance->data;
	struct nsd_stacks *stacks = stacks_of(instance);
	unsigned long flags;
	u32 offset, size;
	u8 *data;

	if (!stacks || (sample->ends_at_thread_pointer && !is_c_thread()))
		return 0;
	local_irq_save(flags);
	data = this_cpu_ptr(stacks->drafts)->data;
	offset = perf_copy_is_whole(sample) ? sample->perf_size : 0;
	for (; offset < sample->size; offset += size) {
		size = min_t(u32, sample->size - offset, PIECE_MAX);
		read_stack(data, sample->sp + offset, size);
		if (!send_piece(stacks->feed, sample, offset, data, size))
			break;
	}
	local_irq_restore(flags);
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

/*
 * perf_swevent_hrtimer(timer) takes each sample of cpu-clock and task-clock, in an interrupt that is
 * never an NMI. 0 asks for after_sample().
 */
static int before_sample(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct deep_sample *sample = (void *)instance->data;
	struct nsd_stacks *stacks = stacks_of(instance);
	unsigned long used;

	if (!stacks || !current->mm || current->flags & PF_KTHREAD)
		return 1;
	sample->sp = user_stack_pointer(task_pt_regs(current));
	used = current->mm->start_stack - sample->sp;
	/* C libraries put a thread's own data right above its stack. */
	sample->ends_at_thread_pointer = used > STACK_REACH;
	if (sample->ends_at_thread_pointer)
		used = nsd_thread_pointer() - sample->sp;
	if (!sample->sp || used > STACK_REACH)
		return 1;
	sample->size = nsd_padded(min_t(u32, used, NSD_STACK_MAX));
	sample->perf_size = perf_size_of(stacks, (void *)nsd_argument(regs, 0));
	if (!sample->perf_size || sample->size <= sample->perf_size)
		return 1;
	sample->tid = nsd_scope_id(stacks->scope, task_pid(current));
	sample->since = ktime_get_mono_fast_ns();
	return !sample->tid;
}

static void free_stacks(struct nsd_stacks *stacks)
{
	put_pid(stacks->reader);
	free_percpu(stacks->drafts);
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
	stacks->drafts = alloc_percpu_gfp(struct piece_draft, GFP_KERNEL_ACCOUNT);
	stacks->probe.kp.symbol_name = "perf_swevent_hrtimer";
	stacks->probe.entry_handler = before_sample;
	stacks->probe.handler = after_sample;
	stacks->probe.data_size = sizeof(struct deep_sample);
	stacks->probe.maxactive = NSD_PROBE_INSTANCES;
	err = stacks->drafts ? register_kretprobe(&stacks->probe) : -ENOMEM;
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
	return READ_ONCE(stacks->probe.nmissed) + READ_ONCE(stacks->probe.kp.nmissed);
}
