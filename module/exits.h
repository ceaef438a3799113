/* SPDX-License-Identifier: GPL-2.0-only */
/* A probe that sees a process's address space for the last time, as the process ends. */
#ifndef NSD_EXITS_H
#define NSD_EXITS_H

#include <linux/kprobes.h>

#include "ending.h"
#include "snapshot.h"

struct nsd_exit_probe {
	const struct nsd_scope *scope;
	/* These run in the ending task, with the mmap lock, and must not sleep. */
	void (*on_file)(struct nsd_exit_probe *exits, const struct vm_area_struct *vma);
	/* Once, if the process has code that no path leads to. */
	void (*on_jit)(struct nsd_exit_probe *exits, const struct vm_area_struct *vma);

	/* Private. */
	struct kretprobe probe;
	struct nsd_dying dying;
	atomic_t incomplete;
};

/* Set the public members, and zero the rest. */
int nsd_exit_probe_attach(struct nsd_exit_probe *exits);
void nsd_exit_probe_detach(struct nsd_exit_probe *exits);

/* How many ends it did not see, or not in full. */
u64 nsd_exit_probe_missed(const struct nsd_exit_probe *exits);

#endif
