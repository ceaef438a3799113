// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cache.h>
#include <linux/sched.h>
#include <linux/proc_ns.h>
#include <linux/uaccess.h>

#include "mntns.h"

bool nsd_mntns_known __ro_after_init;

void nsd_mntns_init(void)
{
	struct ns_common *guess = (void *)current->nsproxy->mnt_ns + NSD_MNT_NS_COMMON_OFFSET;
	const struct proc_ns_operations *ops;
	char name[sizeof("mnt")];
	struct ns_common *actual;
	const char *name_at;

	if (copy_from_kernel_nofault(&ops, &guess->ops, sizeof(guess->ops)) ||
	    copy_from_kernel_nofault(&name_at, &ops->name, sizeof(name_at)) ||
	    copy_from_kernel_nofault(name, name_at, sizeof(name)) ||
	    memcmp(name, "mnt", sizeof(name)))
		return;

	actual = ops->get(current);
	nsd_mntns_known = actual == guess;
	ops->put(actual);
}
