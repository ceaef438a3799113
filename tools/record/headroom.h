/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a process does for itself before it runs a recorder. */
#ifndef NSDUMP_RECORD_HEADROOM_H
#define NSDUMP_RECORD_HEADROOM_H

/* Raises its priority if it may, and has large blocks of memory given back once they are free. */
void headroom_make(void);

#endif
