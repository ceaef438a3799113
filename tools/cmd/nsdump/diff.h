/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The forms of nsdump diff, but for the page. Each appends to an output, which the caller commits. */
#ifndef NSDUMP_CMD_NSDUMP_DIFF_H
#define NSDUMP_CMD_NSDUMP_DIFF_H

#include "base/output.h"
#include "profile/diff.h"

/* Up to @limit rows in each table. Those within the noise are shown only with @all. */
struct error *diff_write_text(const struct diff *diff, size_t limit, bool all, struct output *out);
struct error *diff_write_json(const struct diff *diff, size_t limit, struct output *out);

#endif
