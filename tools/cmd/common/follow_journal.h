/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef NSDUMP_CMD_COMMON_FOLLOW_JOURNAL_H
#define NSDUMP_CMD_COMMON_FOLLOW_JOURNAL_H

#include "cmd/common/load.h"

/*
 * Takes over *@source, which reads the part of @journal, and replaces it by one that goes on with
 * what is written later, until the recorder stops or the part ends. @journal must outlive it.
 */
struct error *follow_journal(const struct loaded_journal *journal, struct source **source);

#endif
