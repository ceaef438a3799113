/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the names of a wait's frames tell. @frames are those of a stack, leaf first. */
#ifndef NSDUMP_PROFILE_WAIT_NAMES_H
#define NSDUMP_PROFILE_WAIT_NAMES_H

#include "profile/profile.h"

/* The name of the frame that ends the stacks of a kind of wait, such as "[lock]". */
const char *wait_mark(enum nsd_wait kind);

/* @kind, or for a sleep, what its functions are known to do: take a lock, or only sleep. */
enum nsd_wait wait_refine(const struct profile *profile, const u32 *frames, u32 count,
			  enum nsd_wait kind);

/*
 * The index of the function that waits: the innermost of a language's runtime, outside its standard
 * library if there is one; or else the innermost outside the kernel and the C library; or else 0.
 */
u32 wait_find_waiter(const struct profile *profile, const u32 *frames, u32 count);

#endif
