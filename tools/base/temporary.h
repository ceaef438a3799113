/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef NSDUMP_BASE_TEMPORARY_H
#define NSDUMP_BASE_TEMPORARY_H

#include "base/error.h"

/* An empty file without a name, in $TMPDIR or else in /var/tmp, which is seldom held in memory. */
struct error *temporary_open(int *fd);
/* The same in @folder. Its descriptor, or -1 with errno. */
int temporary_open_in(const char *folder);

#endif
