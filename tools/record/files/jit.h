/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows a file in which a JIT names its code: /tmp/perf-PID.map, by the PID and /tmp that it sees,
 * or the jitdump that it has mapped.
 */
#ifndef NSDUMP_RECORD_FILES_JIT_H
#define NSDUMP_RECORD_FILES_JIT_H

#include "record/context.h"
#include "stacks/mapping.h"

struct jit;

/* A map last written before @started (since the epoch) is another process's. */
struct jit *jit_create_map(struct record_context *context, s32 vpid, s64 started);
struct jit *jit_create_dump(struct record_context *context, const struct mapping *mapping);
/* Where a jitdump is mapped. */
u64 jit_dump_address(const struct jit *jit);
/* In the present recording. A new one gets the file from its start. */
u64 jit_file_id(struct jit *jit);

/*
 * Takes over @hold, which has a map's /tmp or the jitdump itself, or is 0. It lasts until the last
 * reading. Unless that is near (@is_brief), it may be ended for want of room.
 */
void jit_hold(struct jit *jit, u64 hold, bool is_brief);
bool jit_is_held(const struct jit *jit);

/* The process has had a sample. The file of one that has none is never read. */
void jit_touch(struct jit *jit, struct file_origin origin);
/* Saves what was appended, if there were samples since the last time. */
void jit_poll(struct jit *jit, struct file_origin origin);
/* Saves the rest, and then frees it. */
void jit_finish(struct jit *jit, struct file_origin origin);

#endif
