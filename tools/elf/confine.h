/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes from the calling process, for good, all but computing and talking over @socket. */
#ifndef NSDUMP_ELF_CONFINE_H
#define NSDUMP_ELF_CONFINE_H

#include "base/util.h"

/* Returns 0 or an errno value. */
int confine_self(int socket);

#endif
