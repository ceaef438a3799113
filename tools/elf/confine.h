/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes from a child of child_start(), for good, all but computing and talking over its socket. */
#ifndef NSDUMP_ELF_CONFINE_H
#define NSDUMP_ELF_CONFINE_H

#include "base/util.h"

/* Returns 0 or an errno value. */
int confine_self(void);

#endif
