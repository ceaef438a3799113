/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Errors are returned objects: NULL is success, and whoever receives one owns it. Each layer puts
 * its context in front, so the user reads "thing: cause; next step".
 */
#ifndef NSDUMP_BASE_ERROR_H
#define NSDUMP_BASE_ERROR_H

#include "base/util.h"

struct error {
	int code; /* an errno value, for callers that decide by it */
	char *message; /* may hold users' text: escape it for display */
};

/* None of these returns NULL: without memory they return error_no_memory. */
struct error *error_new(int code, const char *fmt, ...) PRINTF(2, 3)
	__attribute__((returns_nonnull));
/* Takes the code from errno, and appends ": " and its description. */
struct error *error_errno(const char *fmt, ...) PRINTF(1, 2) __attribute__((returns_nonnull));

/* Puts the text and ": " in front. Takes @err over, and passes NULL through. */
struct error *error_wrap(struct error *err, const char *fmt, ...) PRINTF(2, 3);

/* Returns the first that is not NULL and frees the other: for clean-up that can fail too. */
struct error *error_first(struct error *first, struct error *second);

void error_free(struct error *err);

extern struct error error_no_memory;

static inline struct error *error_oom(void)
{
	return &error_no_memory;
}

#endif
