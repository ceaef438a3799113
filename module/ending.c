// SPDX-License-Identifier: GPL-2.0-only
#include <linux/jiffies.h>
#include <linux/oom.h>
#include <linux/pid_namespace.h>
#include <linux/sched/clock.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#include "ending.h"
#include "record.h"

/* Each thread that is reaped spoils a sum, and preemption may be off. */
#define SUM_TRIES 3
/* Many threads can end at once, and each would walk them all. The last of them finds few. */
#define SUM_THREADS_MAX 1024

void nsd_dying_init(struct nsd_dying *dying)
{
	int i;

	for (i = 0; i < NSD_DYING_SETS; i++)
		raw_spin_lock_init(&dying->sets[i].lock);
}

/* Whether every thread of a process has ended for good, so that none will ask. */
static bool is_over(pid_t tgid, u64 start_time)
{
	struct task_struct *leader = pid_task(find_pid_ns(tgid, &init_pid_ns), PIDTYPE_PID);

	return !leader || leader->start_time != start_time ||
	       (READ_ONCE(leader->exit_state) && READ_ONCE(leader->signal->nr_threads) == 1);
}

static void remember(struct nsd_dying_set *set, u64 start_time)
{
	int i;

	rcu_read_lock();
	for (i = 0; i < NSD_DYING_WAYS; i++) {
		if (is_over(set->tgid[i], set->start_time[i])) {
			set->tgid[i] = current->tgid;
			set->start_time[i] = start_time;
			break;
		}
	}
	rcu_read_unlock();
}

bool nsd_dying_is_first(struct nsd_dying *dying)
{
	struct nsd_dying_set *set = &dying->sets[current->tgid % NSD_DYING_SETS];
	u64 start_time = current->group_leader->start_time;
	bool first = true;
	int i;

	raw_spin_lock(&set->lock);
	for (i = 0; i < NSD_DYING_WAYS && first; i++)
		first = set->tgid[i] != current->tgid || set->start_time[i] != start_time;
	if (first && READ_ONCE(current->signal->nr_threads) > 1)
		remember(set, start_time);
	raw_spin_unlock(&set->lock);
	return first;
}

/*
 * The scheduler adds to a running task's time only now and then, at least at each tick, and exports
 * no way to ask for the rest. For a brief job the rest is most of it, so work it out from when the
 * task got its CPU. Time in interrupts, or another scheduling class, can spoil that: hence the limits.
 */
static u64 own_cpu_time(void)
{
	u64 counted = READ_ONCE(current->se.sum_exec_runtime);
#ifdef CONFIG_SCHED_INFO
	u64 before = READ_ONCE(current->se.prev_sum_exec_runtime);
	u64 arrival = READ_ONCE(current->sched_info.last_arrival);

	if (arrival)
		return clamp_t(u64, before + local_clock() - arrival, counted, counted + TICK_NSEC);
#endif
	return counted;
}

/* Every thread is exiting, so the list has only the leader and those that are not yet reaped. */
static u64 process_cpu_time(struct signal_struct *signal)
{
	struct task_struct *thread;
	int i;

	/* Under PREEMPT_RT, to wait for this lock's writer is to sleep. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT) || get_nr_threads(current) > SUM_THREADS_MAX)
		return 0;
	for (i = 0; i < SUM_TRIES; i++) {
		unsigned int seq = read_seqbegin(&signal->stats_lock);
		u64 sum = signal->sum_sched_runtime;

		/* for_each_thread() names a lock that is not exported, where lists are checked. */
		list_for_each_entry_rcu(thread, &signal->thread_head, thread_node)
			if (thread != current)
				sum += READ_ONCE(thread->se.sum_exec_runtime);
		if (!read_seqretry(&signal->stats_lock, seq))
			return sum + own_cpu_time();
	}
	return 0;
}

static u32 oom_flag(void)
{
	/*
	 * The OOM killer sends its signal first and marks its victim then, both under this lock.
	 * Some kernels reach the tracepoint without having taken it.
	 */
	if (!IS_ENABLED(CONFIG_PREEMPT_RT)) {
		task_lock(current);
		task_unlock(current);
	}
	return tsk_is_oom_victim(current) ? NSD_EXIT_OOM : NSD_EXIT_NOT_OOM;
}

u64 nsd_peak_memory(void)
{
	return (u64)READ_ONCE(current->signal->maxrss) << PAGE_SHIFT;
}

void nsd_ending_read(struct nsd_ending *ending, struct nsd_dying *dying)
{
	struct signal_struct *signal = current->signal;
	bool last = !atomic_read(&signal->live);

	*ending = (struct nsd_ending){};
	/* Pairs with each thread's atomic_dec_and_test() of `live`. */
	smp_rmb();
	if (READ_ONCE(signal->flags) & SIGNAL_GROUP_EXIT)
		ending->exit_code = READ_ONCE(signal->group_exit_code);
	else
		ending->exit_code = READ_ONCE((last ? current->group_leader : current)->exit_code);
	/* The OOM killer also marks a task that was exiting anyway, to let it finish. */
	if (ending->exit_code == SIGKILL)
		ending->flags = oom_flag();
	if (!last)
		return;
	if (nsd_dying_is_first(dying))
		ending->flags |= NSD_EXIT_GROUP_DEAD;
	ending->cpu_time = process_cpu_time(signal);
	ending->peak_memory = nsd_peak_memory();
}
