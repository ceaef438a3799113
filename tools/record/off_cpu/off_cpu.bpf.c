// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Times every wait, and reports some with their stacks. A stack does not change while its task is
 * off the CPU, so it is taken when the wait is over and its length known, or by a sweep over all
 * tasks while it lasts. Nothing here writes to the kernel's or a task's memory.
 */
#include "record/off_cpu/scheduler.bpf.h"
#include "record/off_cpu/wait.bpf.h"

#define PERIOD_BITS 28 /* a place in a period is a fraction with so many */
#define BURST 32 /* each time that a CPU gets so many samples ahead, its period doubles */
#define MOST_DOUBLINGS 16
#define UNKNOWN_STACK (16 << 10)
#define SMALLEST_PAGE 4096

struct task_wait {
	__u64 since; /* the wait is reported up to this time; 0 while the task runs */
	__u64 began;
	__u64 queued_at; /* 0 while it is asleep */
	struct cfs_rq *queue;
	__u64 throttled_before; /* that queue's total */
	__s32 place, chosen_place; /* see weigh() */
	__u32 flags;
	__u64 kernel_lock; /* that it is trying to take, or 0 */
};

struct draft {
	__u64 busy_until; /* when the samples so far would all have been due */
	__u64 is_pending; /* the report lacks only the user stack */
	struct wait_report report;
};

volatile struct wait_globals globals;

/* Entries are made only where the scheduler's locks are not held. */
struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct task_wait);
} waits SEC(".maps");

/* The recorder sizes these two. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, struct draft);
} drafts SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} reports SEC(".maps");

/* A language's runtime can put a program here. */
struct {
	__uint(type, BPF_MAP_TYPE_PROG_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} after_waits SEC(".maps");

static __always_inline __u64 least(__u64 a, __u64 b)
{
	return a < b ? a : b;
}

static __always_inline __u64 time_now(void)
{
	return least(bpf_ktime_get_ns(), globals.until);
}

static __always_inline struct task_wait *wait_of(struct task_struct *task, __u64 flags)
{
	return bpf_task_storage_get(&waits, (void *)task, NULL, flags);
}

static __always_inline struct draft *draft_of(__u32 index)
{
	return bpf_map_lookup_elem(&drafts, &index);
}

static __always_inline __s32 random_place(void)
{
	return bpf_get_prandom_u32() >> (32 - PERIOD_BITS);
}

static __always_inline void note_queued(struct task_wait *wait, struct task_struct *task, __u64 now)
{
	if (can_throttle()) {
		struct cfs_rq *queue = task->se.cfs_rq;

		wait->queue = queue;
		wait->throttled_before = throttled_time_quickly(queue);
	}
	wait->queued_at = now;
}

static __always_inline void note_state(struct task_wait *wait, struct task_struct *task,
				       bool preempted, __u64 now)
{
	unsigned int state = task->__state;

	wait->flags = (state & (TASK_UNINTERRUPTIBLE | TASK_NOLOAD)) == TASK_UNINTERRUPTIBLE ?
			      WAIT_UNINTERRUPTIBLE :
			      0;
	wait->queued_at = 0;
	if (preempted || !state)
		note_queued(wait, task, now);
}

/* How much of the time from @since to @now the task has been in a run queue. */
static __always_inline __u64 time_queued(const struct task_wait *wait, __u64 since, __u64 now)
{
	__u64 from = wait->queued_at;

	return from && from < now ? least(now - from, now - since) : 0;
}

/*
 * What a wait of @length counts for. A long one counts as it is. A task's short ones are laid end
 * to end and cut into periods, and each period goes to the wait at one random place in it.
 */
static __always_inline __u64 weigh(struct task_wait *wait, __u64 length, __u64 period)
{
	__u64 weight = 0;

	if (!length || length >= period)
		return length;
	wait->place += (length << PERIOD_BITS) / period;
	for (int i = 0; i < 2 && wait->place > wait->chosen_place; i++) {
		wait->place -= 1 << PERIOD_BITS;
		wait->chosen_place = random_place();
		weight += period;
	}
	return weight;
}

/* All of a report but its times and its user stack. Sets nr_blocks to those that it needs. */
static __always_inline void describe(struct wait_report *report, struct task_struct *task,
				     const struct task_wait *wait)
{
	long size = bpf_get_task_stack((void *)task, report->kernel, sizeof(report->kernel), 0);
	__u64 sp;

	report->nr_kernel = size > 0 ? (__u64)size / sizeof(__u64) : 0;
	report->tid = (__s32)thread_id_in(task, globals.pid_ns);
	report->pid = (__s32)process_id_in(task, globals.pid_ns);
	report->began = wait->began;
	report->flags = wait->flags | (wait->kernel_lock ? WAIT_FOR_KERNEL_LOCK : 0) |
			(BPF_CORE_READ_BITFIELD_PROBED(task, in_iowait) ? WAIT_FOR_IO : 0);
	report->nr_blocks = 0;
	if (!task->mm || task->flags & PF_KTHREAD ||
	    bpf_probe_read_kernel(report->regs, REGS_WORDS * sizeof(__u64),
				  (void *)bpf_task_pt_regs((void *)task)) ||
	    !report->regs[REGS_IP])
		return;
	sp = report->regs[REGS_SP];
	report->nr_blocks =
		least((sp % WAIT_BLOCK + stack_in_use(task, sp, UNKNOWN_STACK)) / WAIT_BLOCK + 1,
		      WAIT_BLOCKS);
}

/* @task is NULL for the current one. Another's memory can only be read where sleep is allowed. */
static __always_inline void copy_stack(struct wait_report *report, struct task_struct *task)
{
	const char *from = (const char *)(report->regs[REGS_SP] & ~(WAIT_BLOCK - 1ULL));

	report->unread_blocks = 0;
	for (__u64 i = 0; i < WAIT_BLOCKS && i < report->nr_blocks; i++, from += WAIT_BLOCK) {
		void *to = report->blocks[i];
		long err = task ? bpf_copy_from_user_task(to, WAIT_BLOCK, from, (void *)task, 0) :
				  bpf_probe_read_user(to, WAIT_BLOCK, from);

		report->unread_blocks |= (__u64)err >> 63 << i;
	}
}

/* The recorder looks in several times a second, and is woken only if the buffer is filling up. */
static __always_inline void send(struct wait_report *report)
{
	__u64 size = offsetof(struct wait_report, blocks) + (__u64)report->nr_blocks * WAIT_BLOCK;
	bool is_urgent = bpf_ringbuf_query(&reports, BPF_RB_AVAIL_DATA) >
			 bpf_ringbuf_query(&reports, BPF_RB_RING_SIZE) / 4;

	barrier_var(size);
	if (size > sizeof(*report) ||
	    bpf_ringbuf_output(&reports, report, size,
			       is_urgent ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP))
		__sync_fetch_and_add(&globals.lost, 1);
}

static __always_inline void end_wait(struct draft *draft, struct task_wait *wait,
				     struct task_struct *task, __u64 now)
{
	/* A sweep on another CPU may be claiming a part of it. */
	__u64 since = __sync_lock_test_and_set(&wait->since, 0);
	__u64 interval = globals.sample_interval, period, ahead, queued, of_sleep, of_queue;

	if (!since || since >= now)
		return;
	ahead = draft->busy_until > now ? (draft->busy_until - now) / (BURST * interval) : 0;
	period = least(globals.shortest_period << ahead, globals.longest_period);
	queued = time_queued(wait, since, now);
	of_sleep = weigh(wait, now - since - queued, period);
	of_queue = weigh(wait, queued, period);
	if (!of_sleep && !of_queue)
		return;
	if (ahead < MOST_DOUBLINGS)
		draft->busy_until = (draft->busy_until > now ? draft->busy_until : now) + interval;
	draft->is_pending = true;
	draft->report.time = now;
	draft->report.cpu = bpf_get_smp_processor_id();
	draft->report.asleep = of_sleep;
	draft->report.queued = of_queue;
	draft->report.throttled = 0;
	if (can_throttle() && of_queue) {
		__u64 throttled = throttled_time(wait->queue) - wait->throttled_before;

		if ((__s64)throttled > 0)
			draft->report.throttled =
				of_queue * ((least(throttled, queued) << 10) / queued) >> 10;
	}
	describe(&draft->report, task, wait);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempted, struct task_struct *previous, struct task_struct *next)
{
	struct draft *draft = draft_of(bpf_get_smp_processor_id());
	struct task_wait *wait = wait_of(previous, 0);
	__u64 now = time_now();

	if (!draft)
		return 0;
	/* The kernel can skip a probe. The report must not get the next task's stack then. */
	if (draft->is_pending) {
		draft->is_pending = false;
		__sync_fetch_and_add(&globals.lost, 1);
	}
	/* One that has exited may have lost its ids. */
	if (wait && !previous->exit_state) {
		note_state(wait, previous, preempted, now);
		wait->began = wait->since = now;
	}
	wait = wait_of(next, 0);
	if (wait)
		end_wait(draft, wait, next, now);
	return 0;
}

/* Now the task that has come in is the current one, and its memory can be read. */
static __always_inline int after_switch(void *context)
{
	struct draft *draft = draft_of(bpf_get_smp_processor_id());

	if (!draft || !draft->is_pending)
		return 0;
	draft->is_pending = false;
	copy_stack(&draft->report, NULL);
	send(&draft->report);
	bpf_tail_call(context, &after_waits, 0);
	return 0;
}

/* The recorder takes one of these two. The tracepoint came with Linux 6.15. */
SEC("raw_tp/sched_exit_tp")
int on_schedule_exit(void *context)
{
	return after_switch(context);
}

SEC("kprobe")
int on_switch_finish(void *context)
{
	return after_switch(context);
}

static __always_inline int note_wakeup(struct task_struct *task)
{
	struct task_wait *wait = wait_of(task, 0);

	if (wait && !wait->queued_at)
		note_queued(wait, task, time_now());
	return 0;
}

SEC("tp_btf/sched_wakeup")
int BPF_PROG(on_wakeup, struct task_struct *task)
{
	return note_wakeup(task);
}

SEC("tp_btf/sched_wakeup_new")
int BPF_PROG(on_first_wakeup, struct task_struct *task)
{
	struct task_wait *wait = wait_of(task, 0);

	if (wait)
		wait->began = wait->since = time_now();
	return note_wakeup(task);
}

/* A mutex spins before it sleeps. A per-CPU semaphore is what a frozen file system blocks on. */
SEC("tp_btf/contention_begin")
int BPF_PROG(on_contention, void *lock, unsigned int flags)
{
	struct task_wait *wait;

	if ((flags & (LCB_F_SPIN | LCB_F_MUTEX)) == LCB_F_SPIN || flags & LCB_F_PERCPU)
		return 0;
	wait = wait_of((void *)bpf_get_current_task_btf(), 0);
	if (wait)
		wait->kernel_lock = (__u64)lock;
	return 0;
}

SEC("tp_btf/contention_end")
int BPF_PROG(on_contention_end, void *lock)
{
	struct task_wait *wait = wait_of((void *)bpf_get_current_task_btf(), 0);

	if (wait && wait->kernel_lock == (__u64)lock)
		wait->kernel_lock = 0;
	return 0;
}

static __always_inline struct task_wait *follow(struct task_struct *task)
{
	struct task_wait *wait = wait_of(task, BPF_LOCAL_STORAGE_GET_F_CREATE);

	if (wait)
		wait->chosen_place = random_place();
	else
		__sync_fetch_and_add(&globals.lost, 1);
	return wait;
}

SEC("tp_btf/task_newtask")
int BPF_PROG(on_birth, struct task_struct *task)
{
	if (thread_id_in(task, globals.pid_ns))
		follow(task);
	return 0;
}

static __always_inline bool is_off_cpu(struct task_struct *task)
{
	return !BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu) && !task->exit_state;
}

/* Runs once, in the recorder, for each task of its PID namespace. */
SEC("iter/task")
int begin(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	struct task_wait *wait = task && !wait_of(task, 0) ? follow(task) : NULL;
	__u64 now = time_now();

	if (wait && is_off_cpu(task) && !wait->began) {
		note_state(wait, task, false, now);
		__sync_val_compare_and_swap(&wait->since, 0, now);
	}
	return 0;
}

/*
 * Reading another task's memory fetches its pages, which must not be those of the next mapping. It
 * also waits for the lock on its mappings, which may be held for good: then this gives false.
 */
static __always_inline bool copy_others_stack(struct wait_report *report, struct task_struct *task)
{
	__u64 sp = report->regs[REGS_SP], size;

	report->unread_blocks = ~0ULL;
	if (!report->nr_blocks || mappings_are_locked(task)) {
		report->nr_blocks = !!report->nr_blocks;
		return !report->nr_blocks;
	}
	size = stack_in_use(task, sp, ~sp % SMALLEST_PAGE);
	report->nr_blocks = least(report->nr_blocks, (sp % WAIT_BLOCK + size) / WAIT_BLOCK + 1);
	copy_stack(report, task);
	return true;
}

/* Reports each wait so far. */
SEC("iter.s/task")
int sweep(struct bpf_iter__task *context)
{
	struct draft *draft = draft_of(globals.spare_draft);
	struct task_struct *task = context->task;
	struct task_wait *wait = task ? wait_of(task, 0) : NULL;
	__u64 since = wait ? wait->since : 0, now, queued, throttled = 0;
	bool has_stack;

	/* A runtime may have read the frames of the wait before a newer one. */
	if (!since || !draft || !is_off_cpu(task) || wait->began > globals.sweep_began)
		return 0;
	if (is_half_full(&reports))
		return ITERATE_AGAIN;
	describe(&draft->report, task, wait);
	has_stack = copy_others_stack(&draft->report, task);
	now = time_now();
	/* The next sweep may have more luck. */
	if (!has_stack && now < globals.until && now - since < globals.longest_period * 3 / 2)
		return 0;
	queued = time_queued(wait, since, now);
	/* If the task has run meanwhile, the stack may be torn, and the wait is reported already. */
	if (since >= now || __sync_val_compare_and_swap(&wait->since, since, now) != since)
		return 0;
	if (can_throttle() && queued) {
		struct cfs_rq *queue = wait->queue;
		__u64 total = throttled_time(queue);

		throttled = total > wait->throttled_before ? total - wait->throttled_before : 0;
		wait->throttled_before = total;
		/* The clock of a CPU that has nothing else to run stands still. */
		if (BPF_CORE_READ(queue, throttle_count))
			throttled = queued;
	}
	draft->report.time = now;
	draft->report.cpu = WAIT_GOES_ON;
	draft->report.asleep = now - since - queued;
	draft->report.queued = queued;
	draft->report.throttled = least(throttled, queued);
	send(&draft->report);
	return 0;
}
