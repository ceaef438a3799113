/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A child process for parsing untrusted files. It runs as nobody if it can, has no capability, a
 * limit on its memory, and no system call that opens, creates or signals anything. It sees only
 * what it is sent. What it answers is untrusted too.
 */
#ifndef NSDUMP_ELF_SANDBOX_H
#define NSDUMP_ELF_SANDBOX_H

#include "base/buf.h"
#include "base/child.h"
#include "base/slice.h"

#define SANDBOX_MAX_FILES CHILD_MAX_FDS
#define SANDBOX_MAX_MESSAGE (1ULL << 30)

/* As the child sees it. The handler may take `payload` over by zeroing it. */
struct sandbox_request {
	u32 op;
	u64 argument;
	struct buf payload;
	struct slice files[SANDBOX_MAX_FILES]; /* read-only; empty if absent or not mappable */
};

typedef void (*sandbox_handler)(struct sandbox_request *request, struct buf *reply);

struct sandbox_call {
	u32 op;
	u64 argument;
	struct slice payload;
	u32 nr_files;
	int fds[SANDBOX_MAX_FILES];
	u64 sizes[SANDBOX_MAX_FILES];
};

enum sandbox_outcome {
	SANDBOX_ANSWERED,
	SANDBOX_DIED,
	SANDBOX_TIMED_OUT,
};

/* Set the first two and zero the rest. The child starts when it is needed, and again if it dies. */
struct sandbox {
	sandbox_handler handler;
	unsigned int timeout_ms; /* for one call */
	u64 generation; /* changes whenever a child is lost, and its state with it */
	struct child child;
};

/* Replaces the contents of @reply. It is an error only if no confined child can be had. */
struct error *sandbox_call(struct sandbox *sandbox, const struct sandbox_call *call,
			   struct buf *reply, enum sandbox_outcome *outcome);
void sandbox_stop(struct sandbox *sandbox);

#endif
