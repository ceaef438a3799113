// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mm.h>
#include <linux/sched/signal.h>

#include "compat.h"
#include "exits.h"

/* Preemption is off during the walk. Few processes have a tenth as many. */
#define MAPPINGS_MAX 16384
#define FILES_MAX 1024

/* NULL while the probe is being removed. */
static struct nsd_exit_probe *exits_of(struct kretprobe_instance *instance)
{
	struct kretprobe *probe = nsd_kretprobe_of(instance);

	return probe ? container_of(probe, struct nsd_exit_probe, probe) : NULL;
}

static void report(struct nsd_exit_probe *exits)
{
	int mappings = MAPPINGS_MAX, files = FILES_MAX;
	struct vm_area_struct *vma, *jit = NULL;
	struct mm_struct *mm = current->mm;

	if (!nsd_dying_is_first(&exits->dying))
		return;
	if (!mmap_read_trylock(mm)) {
		atomic_inc(&exits->incomplete);
		return;
	}
	for (vma = find_vma(mm, 0); vma && files && mappings--; vma = find_vma(mm, vma->vm_end)) {
		const struct inode *inode = vma->vm_file ? file_inode(vma->vm_file) : NULL;

		if (!(vma->vm_flags & VM_EXEC))
			continue;
		if (vma_is_anonymous(vma) || (inode && !inode->i_nlink))
			jit = vma;
		if (inode && S_ISREG(inode->i_mode)) {
			exits->on_file(exits, vma);
			files--;
		}
	}
	if (vma)
		atomic_inc(&exits->incomplete);
	if (jit)
		exits->on_jit(exits, jit);
	mmap_read_unlock(mm);
}

/* Each exiting thread comes here, and perhaps one that execs. 0 asks for after_release(). */
static int before_release(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct nsd_exit_probe *exits = exits_of(instance);

	if (!exits || !current->mm || !current->fs || !current->nsproxy ||
	    atomic_read(&current->signal->live) || !nsd_scope_id(exits->scope, task_pid(current)))
		return 1;
	/* Without ftrace a probe is a breakpoint, which x86 counts as an NMI. A return is not. */
	if (in_nmi())
		return 0;
	report(exits);
	return 1;
}

static int after_release(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct nsd_exit_probe *exits = exits_of(instance);

	if (exits)
		report(exits);
	return 0;
}

int nsd_exit_probe_attach(struct nsd_exit_probe *exits)
{
	static const char *const names[] = { NSD_MM_RELEASE_FUNCTIONS };
	int i, err = -ENOENT;

	nsd_dying_init(&exits->dying);
	exits->probe.entry_handler = before_release;
	exits->probe.handler = after_release;
	exits->probe.maxactive = NSD_PROBE_INSTANCES;
	for (i = 0; i < ARRAY_SIZE(names) && err && err != -ENOMEM; i++) {
		exits->probe.kp.symbol_name = names[i];
		err = register_kretprobe(&exits->probe);
	}
	return !err || err == -ENOMEM ? err : -EOPNOTSUPP;
}

void nsd_exit_probe_detach(struct nsd_exit_probe *exits)
{
	unregister_kretprobe(&exits->probe);
}

u64 nsd_exit_probe_missed(const struct nsd_exit_probe *exits)
{
	return READ_ONCE(exits->probe.nmissed) + READ_ONCE(exits->probe.kp.nmissed) +
	       atomic_read(&exits->incomplete);
}
