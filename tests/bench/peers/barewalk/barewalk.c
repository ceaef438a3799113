// SPDX-License-Identifier: GPL-2.0-only
/*
 * The floor for any statedump: a walk that writes ids into memory, for no reader. Reading the
 * parameter "walk" does one, and gives its microseconds and the bytes that it wrote.
 */
#include <linux/module.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/vmalloc.h>

#include "../row.h"

#define ROOM (16 << 20)
#define BATCH 64

static char *memory;

static size_t put_task(struct row *row, struct task_struct *task, struct pid *own)
{
	struct pid *group = task_tgid(task),
		   *parent = task_tgid(rcu_dereference(task->real_parent));
	unsigned int level;

	if (!group || !parent)
		return 0;
	memcpy(row->name, task->comm, sizeof(row->name));
	row->nr_levels = own->level + 1;
	for (level = 0; level <= own->level; level++)
		row->levels[level] = (struct row_level){
			own->numbers[level].nr,
			group->numbers[level].nr,
			level <= parent->level ? parent->numbers[level].nr : 0,
			own->numbers[level].ns->ns.inum,
		};
	return ROW_SIZE(row->nr_levels);
}

static int walk(char *result, const struct kernel_param *unused)
{
	u64 start = ktime_get_ns();
	size_t used = 0;
	int next = 1, count = 0;
	struct pid *pid;

	rcu_read_lock();
	while (used + sizeof(struct row) <= ROOM && (pid = find_ge_pid(next, &init_pid_ns))) {
		struct task_struct *task = pid_task(pid, PIDTYPE_PID);

		if (task && pid_alive(task))
			used += put_task((void *)(memory + used), task, pid);
		next = pid_nr(pid) + 1;
		if (++count % BATCH == 0)
			cond_resched_rcu();
	}
	rcu_read_unlock();
	return sprintf(result, "%llu %zu\n", (ktime_get_ns() - start) / NSEC_PER_USEC, used);
}

static const struct kernel_param_ops walk_ops = { .get = walk };
module_param_cb(walk, &walk_ops, NULL, 0400);

/* It is loaded into a guest and never removed. */
static int __init barewalk_init(void)
{
	memory = vzalloc(ROOM);
	return memory ? 0 : -ENOMEM;
}
module_init(barewalk_init);

MODULE_DESCRIPTION("A bare task walk, for the benchmark");
MODULE_LICENSE("GPL");
