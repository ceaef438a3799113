/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The running system as /proc shows it. */
#ifndef NSDUMP_LIVE_PROCFS_PROCFS_H
#define NSDUMP_LIVE_PROCFS_PROCFS_H

#include "live/session.h"

extern const struct live_source procfs_source;

#endif
