/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The work that other processes do on a JIT's files. For jit.c. */
#ifndef NSDUMP_RECORD_FILES_JIT_WORK_H
#define NSDUMP_RECORD_FILES_JIT_WORK_H

#include "record/helpers/job.h"

/*
 * A keeper is a child that keeps a container's /tmp, or its jitdump, within reach for the last
 * reading. It runs one of these, with the struct job of the readings.
 */
void jit_keep_tmp(void *data);
void jit_keep_dump(void *data);

/* Each of these is a job_work, whose `flags` are the pid of the keeper, or 0. */

/* Gives the lines that follow `version.size` and `hash`, of a map that is not older than `time`. */
void jit_read_map(const struct job_args *args, const char *path, struct job_result *result);
/* Gives what follows `progress` in the mapped file, reduced. `version.mtime` is when it looked. */
void jit_read_dump(const struct job_args *args, const char *path, struct job_result *result);

#endif
