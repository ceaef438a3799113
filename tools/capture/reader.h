/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a capture from a file or a pipe. */
#ifndef NSDUMP_CAPTURE_READER_H
#define NSDUMP_CAPTURE_READER_H

#include "base/input.h"
#include "capture/source.h"

#define CAPTURE_MAGIC_SIZE 8

/* Whether these first bytes of an input are, as far as they go, those of a capture. */
bool capture_has_magic(const void *data, size_t size);

/*
 * Takes @in over, also on failure. Waits for the first 16 bytes, and never after that.
 *
 * Damage is skipped and reported as NSD_LOST_BYTES with a note. A cut capture is read up to the
 * cut, and ends with a note instead of its end record.
 */
struct error *capture_reader_create(struct input *in, struct source **ret);

/*
 * While @more is set, the end of a file that lacks its end record is not a cut: next() gives NULL
 * there, with no descriptor to wait on. Does nothing to a pipe, or to another kind of source.
 */
void capture_reader_expect_more(struct source *source, bool more);

#endif
