/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The work that helpers do on mapped files. Each is a job_work. */
#ifndef NSDUMP_RECORD_FILES_COPY_H
#define NSDUMP_RECORD_FILES_COPY_H

#include "record/helpers/job.h"

/*
 * Gives the version of the file that the origin has mapped, with this @path, range, device and inode,
 * if it has not changed since `time`.
 */
void copy_find(const struct job_args *args, const char *path, struct job_result *result);

/* Gives the symbols of that file, if it still has this version. `flags` are EXTRACT_*. */
void copy_symbols(const struct job_args *args, const char *path, struct job_result *result);

/* The same for the vDSO. */
void copy_vdso(const struct job_args *args, const char *path, struct job_result *result);

/* For other work: an O_PATH descriptor of that file, which stays the job's; or -1 and a miss. */
int copy_reach(const struct job_args *args, const char *path, struct job_result *result);

/* Ends the parser process that these have started. */
void copy_retire(void);

#endif
