/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What this process may do to the whole machine. */
#ifndef NSDUMP_BASE_PRIVILEGE_H
#define NSDUMP_BASE_PRIVILEGE_H

#include "base/util.h"

bool in_user_ns(void);
/* Whether this process has a CAP_* over the whole machine. */
bool has_capability(unsigned int capability);
/* How to get every capability: what "run as root" means for this process. */
const char *privilege_cure(void);

#endif
