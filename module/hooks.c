// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cache.h>
#include <linux/string.h>
#include <linux/tracepoint.h>

#include "hooks.h"

static const char *const names[NSD_NR_HOOKS] = {
	/* Not sched_process_fork, which io_uring and vhost workers bypass. */
	[NSD_HOOK_FORK] = "task_newtask",	  [NSD_HOOK_EXEC] = "sched_process_exec",
	[NSD_HOOK_RENAME] = "task_rename",	  [NSD_HOOK_EXIT] = "sched_process_exit",
	[NSD_HOOK_CGROUP] = "cgroup_attach_task",
};

static struct tracepoint *tracepoints[NSD_NR_HOOKS] __ro_after_init;

static void note_tracepoint(struct tracepoint *tracepoint, void *unused)
{
	int hook = match_string(names, NSD_NR_HOOKS, tracepoint->name);

	if (hook >= 0)
		tracepoints[hook] = tracepoint;
}

void nsd_hooks_init(void)
{
	if (IS_ENABLED(CONFIG_TRACEPOINTS))
		for_each_kernel_tracepoint(note_tracepoint, NULL);
}

bool nsd_hooks_available(void)
{
	int i;

	for (i = 0; i < NSD_NR_HOOKS; i++)
		if (!tracepoints[i] && i != NSD_HOOK_CGROUP)
			return false;
	return true;
}

static void detach_first(const struct nsd_probes *probes, void *data, int count)
{
	if (!IS_ENABLED(CONFIG_TRACEPOINTS))
		return;
	while (count--)
		if (probes->on[count] && tracepoints[count])
			tracepoint_probe_unregister(tracepoints[count], probes->on[count], data);
	tracepoint_synchronize_unregister();
}

int nsd_hooks_attach(const struct nsd_probes *probes, void *data)
{
	int i, err;

	if (!IS_ENABLED(CONFIG_TRACEPOINTS) || !nsd_hooks_available())
		return -EOPNOTSUPP;
	for (i = 0; i < NSD_NR_HOOKS; i++) {
		if (!probes->on[i] || !tracepoints[i])
			continue;
		err = tracepoint_probe_register(tracepoints[i], probes->on[i], data);
		if (err) {
			detach_first(probes, data, i);
			return err;
		}
	}
	return 0;
}

void nsd_hooks_detach(const struct nsd_probes *probes, void *data)
{
	detach_first(probes, data, NSD_NR_HOOKS);
}
