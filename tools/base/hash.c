// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/hash.h"

/* Compiled in, which spares nsdump-read a shared library at start-up. */
#define XXH_INLINE_ALL
#include <xxhash.h>

u64 hash_bytes(const void *data, size_t size, u64 seed)
{
	return XXH64(data, size, seed);
}
