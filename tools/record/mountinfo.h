/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The mounts that a root sees, whether or not a process still has it. For helpers only. */
#ifndef NSDUMP_RECORD_MOUNTINFO_H
#define NSDUMP_RECORD_MOUNTINFO_H

#include "record/job.h"

/*
 * Opens the mountinfo of the root whose key is args->hash: that of args->pid if it still has the
 * root, or else by way of args->root_fd and args->ns_fd. Returns -1 if neither works.
 */
int mountinfo_open(const struct job_args *args);

#endif
