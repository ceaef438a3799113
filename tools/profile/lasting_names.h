/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names without what a new build or a restart changes, by which two profiles can be matched. */
#ifndef NSDUMP_PROFILE_LASTING_NAMES_H
#define NSDUMP_PROFILE_LASTING_NAMES_H

#include "profile/profile.h"

/* The base name, without a library's version: "libz.so". */
void lasting_add_file(struct buf *buf, const struct profile_file *file);
/* Without the numbers of a compiler's clones, or the address of a function that has no name. */
void lasting_add_function(struct buf *buf, const struct profile *profile,
			  const struct profile_frame *frame);

/*
 * Like profile_add_places(), with each container by its name. A place without a name is
 * "[unnamed]", unless @other, the model that it will be compared with, is known to have it too.
 */
void lasting_add_places(struct buf *buf, const struct profile *profile,
			const struct task_state *state, const struct model *other);

#endif
