/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the text of perf script as a stream. It is never polled: its next() waits for a pipe. */
#ifndef NSDUMP_IMPORT_PERF_SCRIPT_PERF_SCRIPT_H
#define NSDUMP_IMPORT_PERF_SCRIPT_PERF_SCRIPT_H

#include "base/input.h"
#include "capture/source.h"

#define SCRIPT_MAX_LINE (256 << 10)

/*
 * Takes @in over, also on failure. EMEDIUMTYPE if it does not open as perf script's text does. If it
 * is read @alone, a note says what it lacks.
 */
struct error *perf_script_open(struct input *in, bool alone, struct source **ret);

#endif
