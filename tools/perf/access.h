/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the kernel's settings let this process do with perf events, and how to get more. */
#ifndef NSDUMP_PERF_ACCESS_H
#define NSDUMP_PERF_ACCESS_H

#include "base/error.h"

/* The number in /proc/sys/kernel/@name. */
long perf_setting(const char *name, long fallback);

/* True if it cannot be told. */
bool cpu_is_online(size_t cpu);

/* Why perf_event_open refuses to sample all CPUs, and the cure. Its code is EACCES. */
struct error *perf_refusal(void);

#endif
