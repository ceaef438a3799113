/* SPDX-License-Identifier: GPL-2.0-only */
/* The probes that see mremap() move or grow a mapping, of which perf is not told. */
#ifndef NSD_MOVES_H
#define NSD_MOVES_H

#include <linux/kprobes.h>
#include <linux/mm_types.h>

/* Set `report` and zero the rest. */
struct nsd_moves {
	/* @vma now reaches to @end. Called with the mmap lock, and must not sleep. */
	void (*report)(struct nsd_moves *moves, const struct vm_area_struct *vma,
		       unsigned long end);
	struct kretprobe move;
	struct kretprobe growth;
};

int nsd_moves_attach(struct nsd_moves *moves);
void nsd_moves_detach(struct nsd_moves *moves);

/* How often the kernel skipped a probe. */
u64 nsd_moves_missed(const struct nsd_moves *moves);

#endif
