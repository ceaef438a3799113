/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef NSDUMP_BASE_TEMPORARY_H
#define NSDUMP_BASE_TEMPORARY_H

#include "base/error.h"

/* An empty file without a name, in $TMPDIR or else in /var/tmp, which is seldom held in memory. */
struct error *temporary_open(int *fd);

#endif
