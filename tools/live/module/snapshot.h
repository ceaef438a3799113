/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef NSDUMP_LIVE_MODULE_SNAPSHOT_H
#define NSDUMP_LIVE_MODULE_SNAPSHOT_H

#include "capture/source.h"

/* A whole stream with one statedump from the module. */
struct error *snapshot_open(u32 buffer_size, struct source **ret);

#endif
