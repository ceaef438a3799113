/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's tracepoints, which it does not export by name. */
#ifndef NSD_HOOKS_H
#define NSD_HOOKS_H

#include <linux/types.h>

enum nsd_hook {
	NSD_HOOK_FORK,
	NSD_HOOK_EXEC,
	NSD_HOOK_RENAME,
	NSD_HOOK_EXIT,
	NSD_HOOK_CGROUP, /* left out if the kernel has no cgroups */
	NSD_NR_HOOKS
};

/* A function for each hook, or NULL. Check their types with check_trace_callback_type_*(). */
struct nsd_probes {
	void *on[NSD_NR_HOOKS];
};

void nsd_hooks_init(void);
bool nsd_hooks_available(void);

/* The probes get @data as their first argument. None runs after a failure, or after the detach. */
int nsd_hooks_attach(const struct nsd_probes *probes, void *data);
void nsd_hooks_detach(const struct nsd_probes *probes, void *data);

#endif
