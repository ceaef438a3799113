/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The names that a Sysprof capture embeds as its file __symbols__. That has one name for a pid and
 * an address for all time, so a frame that cannot have its own address gets a made-up one: an
 * inlined frame, or one whose address meant something else before an exec.
 */
#ifndef NSDUMP_EXPORT_SYSPROF_NAMES_H
#define NSDUMP_EXPORT_SYSPROF_NAMES_H

#include "base/intern.h"
#include "profile/profile.h"

#define SYSPROF_NAMES_FILE "__symbols__"

/* All zeros is empty. */
struct sysprof_names {
	struct intern spots; /* of (pid, address) */
	VEC(const struct profile_frame *) frames; /* for each spot */
	bool failed;
};

/*
 * The address under which @frame has its name in process @pid. One frame that is not the profile's
 * may have no file, and nr_functions as its function.
 */
u64 sysprof_names_add(struct sysprof_names *names, u32 pid, const struct profile_frame *frame);
/* Fills the empty @file. */
struct error *sysprof_names_encode(const struct sysprof_names *names, const struct profile *profile,
				   struct buf *file);
void sysprof_names_deinit(struct sysprof_names *names);

#endif
