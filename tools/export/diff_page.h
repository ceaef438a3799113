/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A diff as one self-contained page with a red and blue flame graph. */
#ifndef NSDUMP_EXPORT_DIFF_PAGE_H
#define NSDUMP_EXPORT_DIFF_PAGE_H

#include "base/output.h"
#include "profile/diff.h"

/* @diff was built with its tree. Appends to out->buf and drains it; the caller commits. */
struct error *diff_page_write(const struct diff *diff, struct output *out);

#endif
