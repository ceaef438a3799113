/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opens any file that we can read as a stream of records, and joins outside samples to a capture. */
#ifndef NSDUMP_IMPORT_IMPORT_H
#define NSDUMP_IMPORT_IMPORT_H

#include "base/input.h"
#include "capture/source.h"

/*
 * Opens a capture, perf.data, perf script's text or a folder with a CTF trace, told apart by
 * content. "-" is standard input. What the format cannot tell travels as NSD_NOTE.
 */
struct error *import_open(const char *path, struct source **ret);

/* The same for an open input, which it takes over. If @alone, a note says what a join would add. */
struct error *import_from_input(struct input *in, bool alone, struct source **ret);

/*
 * One stream from @capture and the samples in the file at @samples_path, on the capture's clock and
 * at its level. Takes @capture over, also on failure.
 */
struct error *import_join(struct source *capture, const char *samples_path, struct source **ret);

#endif
