/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns a CTF trace into records. It loads libbabeltrace2, and is for a process of its own. */
#ifndef NSDUMP_IMPORT_LTTNG_CONVERT_H
#define NSDUMP_IMPORT_LTTNG_CONVERT_H

#include "base/output.h"
#include "import/lttng/find.h"

/*
 * Writes a stream's bare records to @out, and leaves the last ones unflushed. Weak: its address is
 * NULL in a build without libbabeltrace2.
 */
struct error *lttng_convert(const char *name, const struct trace_list *traces, struct output *out)
	__attribute__((weak));

#endif
