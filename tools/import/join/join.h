/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Joins another tool's samples to a capture. */
#ifndef NSDUMP_IMPORT_JOIN_JOIN_H
#define NSDUMP_IMPORT_JOIN_JOIN_H

#include "capture/source.h"

/*
 * Takes both sources over, also on failure. @name is that of the samples, for messages. The result
 * is never polled: its next() waits for pipes, and fails if the two do not belong together. If
 * the samples are @piped, they and the capture may both still be in the making.
 */
struct error *join_create(struct source *capture, struct source *samples, const char *name,
			  bool piped, struct source **ret);

#endif
