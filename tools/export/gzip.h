/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef NSDUMP_EXPORT_GZIP_H
#define NSDUMP_EXPORT_GZIP_H

#include "base/buf.h"

/* Appends @plain as a gzip file. A failure, also one of @plain, shows in out->failed. */
void gzip_add(struct buf *out, const struct buf *plain);

#endif
