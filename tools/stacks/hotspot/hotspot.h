/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Java: HotSpot as a runtime of the recorder. */
#ifndef NSDUMP_STACKS_HOTSPOT_HOTSPOT_H
#define NSDUMP_STACKS_HOTSPOT_HOTSPOT_H

#include "stacks/runtime.h"

extern const struct runtime hotspot_runtime;

#endif
