/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a capture from a file or a pipe. */
#ifndef NSDUMP_CAPTURE_READER_H
#define NSDUMP_CAPTURE_READER_H

#include "base/input.h"
#include "base/magic.h"
#include "capture/source.h"

/*
 * Takes @in over, also on failure. Waits for the first 16 bytes, and never after that.
 *
 * Damage is skipped and reported as NSD_LOST_BYTES with a note. A capture that is cut, or still
 * being written, is read as far as it goes and ends with a note instead of its end record.
 */
struct error *capture_reader_create(struct input *in, struct source **ret);

/*
 * While @more is set, the end of a file that lacks its end record is not a cut: next() gives NULL
 * there, with no descriptor to wait on. Does nothing to a pipe, or to another kind of source.
 */
void capture_reader_expect_more(struct source *source, bool more);
/* For a capture reader: an end that is missing gets no note. */
void capture_reader_allow_cut(struct source *source);

/* The time of the last record of a file, found from its end; 0 if it has none. Closes @in. */
struct error *capture_last_time(struct input *in, u64 *time);

#endif
