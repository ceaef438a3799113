/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The module, through its device. */
#ifndef NSDUMP_LIVE_MODULE_DEVICE_H
#define NSDUMP_LIVE_MODULE_DEVICE_H

#include <nsstatedump/abi.h>

#include "live/session.h"

/* What the module said of itself, when @session was opened or last read the clocks. */
const struct nsd_info *device_info(struct live_session *session);

#endif
