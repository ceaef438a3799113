/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the tasks of an LTTng kernel trace, and the samples of a CTF trace made from perf's. */
#ifndef NSDUMP_IMPORT_LTTNG_LTTNG_H
#define NSDUMP_IMPORT_LTTNG_LTTNG_H

#include "capture/source.h"

/* Whether @path is a folder that holds a CTF trace, at its top or a few levels down. */
bool lttng_is_trace(const char *path);

/* A whole stream, which never has to be waited for. ENOTSUP without nsdump-lttng. */
struct error *lttng_open(const char *path, struct source **ret);

#endif
