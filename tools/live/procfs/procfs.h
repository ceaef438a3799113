/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The running system without the module. */
#ifndef NSDUMP_LIVE_PROCFS_PROCFS_H
#define NSDUMP_LIVE_PROCFS_PROCFS_H

#include "capture/source.h"

/*
 * A whole stream with one statedump. With @repeat it lasts until it is stopped, with another
 * statedump now and then and one at the end. @note, unless NULL, follows the start record.
 */
struct error *procfs_open(bool repeat, const char *note, struct source **ret);

#endif
