/* SPDX-License-Identifier: GPL-2.0-only */
/* struct mnt_namespace is private, so where it keeps its struct ns_common is checked at load. */
#ifndef NSD_MNTNS_H
#define NSD_MNTNS_H

#include <linux/nsproxy.h>

#include "compat.h"

extern bool nsd_mntns_known;

/* Call from a process. Leaves nsd_mntns_known false if the layout is not the expected one. */
void nsd_mntns_init(void);

/* Borrowed from @nsproxy. NULL if the layout is not known. */
static inline struct ns_common *nsd_mntns_of(const struct nsproxy *nsproxy)
{
	return nsd_mntns_known ? (void *)nsproxy->mnt_ns + NSD_MNT_NS_COMMON_OFFSET : NULL;
}

#endif
