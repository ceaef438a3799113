/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns a CTF trace into records. It needs libbabeltrace2, and is for nsdump-lttng. */
#ifndef NSDUMP_IMPORT_LTTNG_CONVERT_H
#define NSDUMP_IMPORT_LTTNG_CONVERT_H

#include "base/output.h"
#include "import/lttng/find.h"

/* Writes a stream's bare records to @out, and leaves the last ones unflushed. */
struct error *lttng_convert(const char *name, const struct trace_list *traces, struct output *out);

#endif
