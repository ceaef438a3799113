/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps a command from writing over what it reads. */
#ifndef NSDUMP_CMD_COMMON_PROTECT_H
#define NSDUMP_CMD_COMMON_PROTECT_H

#include <string.h>

#include "base/error.h"

/* Standard input or output. */
static inline bool is_dash(const char *path)
{
	return !strcmp(path, "-");
}

/* Fails if writing @output would harm @input, which may be NULL. Compares files, not names. */
struct error *protect_input(const char *input, const char *output);

#endif
