/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef NSDUMP_BASE_HASH_H
#define NSDUMP_BASE_HASH_H

#include "base/util.h"

/* XXH64. Captures store it, so it cannot change. */
u64 hash_bytes(const void *data, size_t size, u64 seed);

#endif
