/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the tasks of an LTTng kernel trace, and the samples of a CTF trace made from perf's. */
#ifndef NSDUMP_IMPORT_LTTNG_LTTNG_H
#define NSDUMP_IMPORT_LTTNG_LTTNG_H

#include "base/output.h"
#include "base/vec.h"
#include "capture/source.h"

struct trace_list {
	VEC(char *) paths; /* of all but LTTng-UST's */
	size_t nr_userspace;
	bool has_ctf2;
	bool failed; /* memory ran out */
};

/*
 * Finds the CTF traces in a folder, such as that of an LTTng session. @list starts as all zeros.
 * The search is bounded in depth and in the number of entries.
 */
void trace_list_find(struct trace_list *list, const char *path);
void trace_list_deinit(struct trace_list *list);

/* Reads the @traces found in @path, of which there are some. ENOTSUP without nsdump-lttng. */
struct error *lttng_open(const char *path, const struct trace_list *traces, struct source **ret);

/* For nsdump-lttng: writes a stream's bare records to @out, and leaves the last ones unflushed. */
struct error *lttng_convert(const char *name, const struct trace_list *traces, struct output *out);

#endif
