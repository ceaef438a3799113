/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the fuzz targets share. Whatever is not the input's fault aborts. */
#ifndef NSDUMP_TESTS_FUZZ_H
#define NSDUMP_TESTS_FUZZ_H

#include "base/input.h"
#include "base/slice.h"
#include "capture/source.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

#define fuzz_require(condition) ((condition) ? (void)0 : fuzz_fail(#condition))
_Noreturn void fuzz_fail(const char *what);

/* The bytes as a file. */
struct input *fuzz_input(struct slice bytes);
/* Likewise, but bare records are first wrapped as a capture: no mutation keeps a checksum right. */
struct input *fuzz_capture_input(struct slice bytes);
/* Appends a capture of one chunk, whose @payload stands for @size bytes of records. */
void fuzz_add_capture(struct buf *out, u32 flags, struct slice payload, size_t size);

/* What comes before the first "\n--\n". *@rest gets what follows it. */
struct slice fuzz_split(struct slice *rest);

/* Checks every record, folds them into a model, and walks that as the views do. Destroys @source. */
void fuzz_drain(struct source *source);

#endif
