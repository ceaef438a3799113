/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the finder's files share. */
#ifndef NSDUMP_SYMBOLS_FINDER_INTERNAL_H
#define NSDUMP_SYMBOLS_FINDER_INTERNAL_H

#include <sys/stat.h>

#include "base/times.h"
#include "symbols/finder.h"

/* Text that lasts as long as the finder. Never NULL. */
const char *finder_text(struct finder *finder, const char *fmt, ...) PRINTF(2, 3);

/* The answer to the question in these bytes; all zeros if *@is_new. NULL without memory. */
struct found_file *finder_answer(struct finder *finder, const struct buf *question, bool *is_new);

/* Frees its JIT map or jitdump. */
void found_file_drop_jit(struct found_file *found);

/* Appends what distinguishes the owner's view from any other. */
void owner_add_identity(struct buf *buf, const struct finder *finder,
			const struct file_owner *owner);

/* As open_regular(), below --symfs. */
int finder_open_symfs(const struct finder *finder, const char *path);

/* Why the recorder did not save @file, which may be NULL. The cure is for the next recording, or NULL. */
struct miss finder_stored_miss(struct finder *finder, const struct model *model,
			       const struct stored_file *file);

#endif
