/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lengths of time, as systemd writes them. */
#ifndef NSDUMP_BASE_SPAN_H
#define NSDUMP_BASE_SPAN_H

#include "base/buf.h"

/* "90s", "1h30m", "1.5 hours", "2d 3h". A number by itself is seconds. At most INT64_MAX ns. */
bool span_parse(const char *text, u64 *ns);

/* "7d2h3m4.567s", to the millisecond. */
void span_add(struct buf *buf, u64 ns);

#endif
