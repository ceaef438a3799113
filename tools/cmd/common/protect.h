/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps a command from writing over what it reads. */
#ifndef NSDUMP_CMD_COMMON_PROTECT_H
#define NSDUMP_CMD_COMMON_PROTECT_H

#include "base/file.h"

/* Fails if writing @output would harm @input, which may be NULL. Compares files, not names. */
struct error *protect_input(const char *input, const char *output);
/* A part of that: fails if @input is a journal, and @output is or would be in it. */
struct error *protect_journal(const char *input, const char *output);

#endif
