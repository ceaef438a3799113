/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The module, through its device. */
#ifndef NSDUMP_LIVE_MODULE_DEVICE_H
#define NSDUMP_LIVE_MODULE_DEVICE_H

#include <nsstatedump/abi.h>

#include "live/session.h"

/* What the module said of itself, when @session was opened or last read the clocks. */
const struct nsd_info *device_info(struct live_session *session);

extern const struct hold_ops device_hold_ops;

/* A descriptor for a hold, with NSD_OPEN_* @flags, or -1. @device is from hold_device(). */
int device_open_held(int device, u64 id, u32 flags);

#endif
