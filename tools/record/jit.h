/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows the /tmp/perf-PID.map in which a JIT names its code, by the PID and /tmp that it sees. */
#ifndef NSDUMP_RECORD_JIT_H
#define NSDUMP_RECORD_JIT_H

#include "record/roots.h"

struct jit;

/* @root may be NULL. A map last written before @started (since the epoch) is another process's. */
struct jit *jit_create(struct store *store, struct root *root, s32 vpid, s64 started);
u64 jit_file_id(const struct jit *jit);

/* The process has had a sample. The map of one that has none is never read. */
void jit_touch(struct jit *jit);
/* Saves what was appended, if there were samples since the last time. */
void jit_poll(struct jit *jit);
/* Saves the rest, and then frees it. */
void jit_finish(struct jit *jit);

#endif
