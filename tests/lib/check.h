/* SPDX-License-Identifier: GPL-2.0-or-later */
/* cmocka, and what unit tests add to it. */
#ifndef NSDUMP_TESTS_CHECK_H
#define NSDUMP_TESTS_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

/* cmocka's own assertions do not tell an analyser that they never return on failure. */
#define must(condition)                             \
	do {                                        \
		if (!(condition)) {                 \
			fail_msg("%s", #condition); \
			abort();                    \
		}                                   \
	} while (0)

static inline void must_succeed(struct error *err)
{
	if (err) {
		fail_msg("%s", err->message);
		abort();
	}
}

/* Returns the error's code, and frees it. */
static inline int must_fail(struct error *err)
{
	int code;

	must(err);
	code = err->code;
	error_free(err);
	return code;
}

/* A number below @limit from a seeded sequence. */
static inline u32 random_below(u64 *seed, u32 limit)
{
	*seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return (u32)(*seed >> 33) % limit;
}

#endif
