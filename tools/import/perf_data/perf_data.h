/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads perf.data as a stream. It is never polled: its next() waits for a pipe. */
#ifndef NSDUMP_IMPORT_PERF_DATA_PERF_DATA_H
#define NSDUMP_IMPORT_PERF_DATA_PERF_DATA_H

#include "base/input.h"
#include "capture/source.h"

/*
 * Takes @in over, also on failure. @folder, if not NULL, holds @in as "data", and more records in
 * "data.0" and so on, as from perf record --threads. If it is read @alone, a note says what it lacks.
 */
struct error *perf_data_open(struct input *in, const char *folder, bool alone, struct source **ret);

#endif
