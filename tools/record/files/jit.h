/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows the /tmp/perf-PID.map in which a JIT names its code, by the PID and /tmp that it sees. */
#ifndef NSDUMP_RECORD_FILES_JIT_H
#define NSDUMP_RECORD_FILES_JIT_H

#include "record/context.h"

struct jit;

/* A map last written before @started (since the epoch) is another process's. */
struct jit *jit_create(struct record_context *context, s32 vpid, s64 started);
/* In the present recording. A new one gets the map from its start. */
u64 jit_file_id(struct jit *jit);

/* The process has had a sample. The map of one that has none is never read. */
void jit_touch(struct jit *jit, struct file_origin origin);
/* Saves what was appended, if there were samples since the last time. */
void jit_poll(struct jit *jit, struct file_origin origin);
/* Saves the rest, and then frees it and ends the origin's hold. */
void jit_finish(struct jit *jit, struct file_origin origin);

#endif
