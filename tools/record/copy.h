/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The work that helpers do on mapped files. Each is a job_work. */
#ifndef NSDUMP_RECORD_COPY_H
#define NSDUMP_RECORD_COPY_H

#include "record/job.h"

/*
 * Finds @path below root_fd, if it is still the file with the stamp's device and inode, as perf
 * and /proc/PID/maps give them, and has not changed since `time` (unless that is 0). The result has
 * its O_PATH descriptor and stamp.
 */
void copy_find(const struct job_args *args, const char *path, struct job_result *result);

/*
 * Gives the symbols of the file at fd, which had this stamp and @path when it was mapped. `flags`
 * are EXTRACT_*. Debug files are looked for below root_fd.
 */
void copy_symbols(const struct job_args *args, const char *path, struct job_result *result);

/* The same for the vDSO. */
void copy_vdso(const struct job_args *args, const char *path, struct job_result *result);

/* Ends the parser process that these have started. */
void copy_retire(void);

#endif
