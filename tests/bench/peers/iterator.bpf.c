// SPDX-License-Identifier: GPL-2.0-only
/* A task iterator that writes each task's ids in binary, with one call. */
#include "ebpf/kernel.bpf.h"
#include "row.h"

struct upid_copy {
	int nr;
	struct pid_namespace *ns;
};

/* The verifier allows a direct load, which is quicker than a helper call, only at a fixed index. */
static __always_inline void read_level(struct row_level *out, unsigned int level, struct pid *own,
				       struct pid *group, struct pid *parent)
{
	struct pid_namespace *ns;
	struct upid_copy upid;
	unsigned long offset = level * sizeof(upid);

	bpf_probe_read_kernel(&upid, sizeof(upid), (char *)own->numbers + offset);
	out->vtid = upid.nr;
	out->vpid = upid.nr;
	out->vppid = 0;
	ns = upid.ns;
	bpf_core_read(&out->ns_inum, sizeof(out->ns_inum), &ns->ns.inum);
	if (group != own)
		bpf_probe_read_kernel(&out->vpid, sizeof(int), (char *)group->numbers + offset);
	if (level <= parent->level)
		bpf_probe_read_kernel(&out->vppid, sizeof(int), (char *)parent->numbers + offset);
}

static struct row row;

SEC("iter/task")
int dump(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	struct pid *own, *group, *parent;
	unsigned long levels;

	if (!task)
		return 0;
	own = task->thread_pid;
	group = task->group_leader->thread_pid;
	parent = task->real_parent->group_leader->thread_pid;
	levels = own->level + 1UL;
	if (levels > ROW_LEVELS)
		return 0;
	__builtin_memcpy(row.name, task->comm, sizeof(row.name));
	row.nr_levels = levels;
	row.levels[0] = (struct row_level){ own->numbers[0].nr, group->numbers[0].nr,
					    parent->numbers[0].nr, own->numbers[0].ns->ns.inum };
	for (unsigned int level = 1; level < levels; level++)
		read_level(&row.levels[level], level, own, group, parent);
	bpf_seq_write(context->meta->seq, &row, ROW_SIZE(levels));
	return 0;
}
