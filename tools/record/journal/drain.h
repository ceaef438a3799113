/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef NSDUMP_RECORD_JOURNAL_DRAIN_H
#define NSDUMP_RECORD_JOURNAL_DRAIN_H

#include "record/journal/folder.h"
#include "record/spool.h"

/* Takes a spool's capture into the open @folder, whose `dir` is the spool's output. */
struct spool_drain journal_drain(struct journal_folder *folder);

#endif
