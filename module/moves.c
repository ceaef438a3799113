// SPDX-License-Identifier: GPL-2.0-only
/*
 * Only mremap() calls the functions that are probed here, so no other system call is slowed.
 * munmap() needs no probe: nothing runs at an address until something is mapped or moved there.
 */
#include <linux/mm.h>
#include <linux/ptrace.h>

#include "compat.h"
#include "moves.h"

/* The mapping that the function returned, or NULL. */
static const struct vm_area_struct *returned(struct pt_regs *regs)
{
	const struct vm_area_struct *vma = (void *)regs_return_value(regs);

	return IS_ERR(vma) ? NULL : vma;
}

static int after_move(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct kretprobe *probe = nsd_kretprobe_of(instance);
	const struct vm_area_struct *vma = returned(regs);
	struct nsd_moves *moves;

	if (!probe || !vma)
		return 0;
	moves = container_of(probe, struct nsd_moves, move);
	moves->report(moves, vma, vma->vm_end);
	return 0;
}

/* Only for the older function. */
static int before_growth(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	*(unsigned long *)instance->data = nsd_growth_end(regs);
	return 0;
}

static int after_growth(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct kretprobe *probe = nsd_kretprobe_of(instance);
	const struct vm_area_struct *vma = returned(regs);
	struct nsd_moves *moves;
	unsigned long end;

	if (!probe || !vma)
		return 0;
	end = probe->entry_handler ? *(unsigned long *)instance->data : 0;
	/* If it has yet to grow, it can only do so into room that is free. */
	if (end && (end <= vma->vm_end || find_vma_intersection(vma->vm_mm, vma->vm_end, end)))
		return 0;
	moves = container_of(probe, struct nsd_moves, growth);
	moves->report(moves, vma, end ?: vma->vm_end);
	return 0;
}

static int attach_growth(struct kretprobe *probe)
{
	int err;

	probe->kp.symbol_name = NSD_GROWTH_FUNCTION;
	probe->handler = after_growth;
	probe->maxactive = NSD_PROBE_INSTANCES;
	err = register_kretprobe(probe);
	if (!err || err == -ENOMEM)
		return err;
	probe->kp = (struct kprobe){ .symbol_name = NSD_OLD_GROWTH_FUNCTION };
	probe->entry_handler = before_growth;
	probe->data_size = sizeof(unsigned long);
	return register_kretprobe(probe);
}

int nsd_moves_attach(struct nsd_moves *moves)
{
	int err;

	moves->move.kp.symbol_name = "copy_vma";
	moves->move.handler = after_move;
	moves->move.maxactive = NSD_PROBE_INSTANCES;
	err = register_kretprobe(&moves->move);
	if (!err) {
		err = attach_growth(&moves->growth);
		if (err)
			unregister_kretprobe(&moves->move);
	}
	return !err || err == -ENOMEM ? err : -EOPNOTSUPP;
}

void nsd_moves_detach(struct nsd_moves *moves)
{
	struct kretprobe *probes[] = { &moves->move, &moves->growth };

	unregister_kretprobes(probes, ARRAY_SIZE(probes));
}

u64 nsd_moves_missed(const struct nsd_moves *moves)
{
	return READ_ONCE(moves->move.nmissed) + READ_ONCE(moves->move.kp.nmissed) +
	       READ_ONCE(moves->growth.nmissed) + READ_ONCE(moves->growth.kp.nmissed);
}
