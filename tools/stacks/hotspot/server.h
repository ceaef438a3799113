/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The child process that reads the JVMs, since a read can wait for ever: for a page of a file, or for
 * the lock of an address space. It answers requests on a stream socket, in order.
 */
#ifndef NSDUMP_STACKS_HOTSPOT_SERVER_H
#define NSDUMP_STACKS_HOTSPOT_SERVER_H

#include "stacks/hotspot/jvm.h"

/* Every message begins with a u64 that is its whole size, and a multiple of 8. */

enum jvm_verb {
	JVM_WATCH,
	JVM_WALK,
	JVM_DROP, /* has no reply */
};

struct jvm_request {
	u64 size;
	u64 verb; /* enum jvm_verb */
	u64 jvm; /* a number that is never used again */
	s64 pid;
	u64 symbols[JVM_SYMBOLS];

	u64 key; /* of the reply */
	u64 time;
	struct unwind_state from;
	/* The stack follows. */
};

struct jvm_reply {
	u64 size;
	u64 jvm, key;
	char refusal[128]; /* why the JVM can never be read, or empty */
	/* Runs follow, each from where the one before it says that Java code was left. */
};

struct packed_run {
	u64 size;
	u64 end; /* enum jvm_end */
	u64 sp; /* at which it starts */
	u64 caller_pc, caller_sp, caller_fp;
	/* Frames follow. */
};

struct packed_frame {
	u64 size;
	u64 id;
	u32 line;
	u16 flags;
	u16 source; /* its offset in `text` */
	char text[]; /* the function, which is empty for plumbing, and then the source */
};

/* In memory that the child shares with its parent. */
struct jvm_progress {
	u64 jvm; /* which it is reading, or 0 */
	u64 reads;
};

/* Takes the first message off @bytes. NULL if that is not all there, or is less than @least. */
const void *jvm_take_message(struct slice *bytes, size_t least);
/* Pads the message that begins at @start, and fills in its size. */
void jvm_end_message(struct buf *buf, size_t start);

/* A child's `run`. @progress is a struct jvm_progress. */
void jvm_serve(void *progress);

#endif
