/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorder's end of the child that reads the JVMs. Nothing here blocks. */
#ifndef NSDUMP_STACKS_HOTSPOT_CLIENT_H
#define NSDUMP_STACKS_HOTSPOT_CLIENT_H

#include "base/child.h"
#include "stacks/hotspot/server.h"

/* All zeros is one that has no child yet. */
struct jvm_client {
	struct child child;
	size_t unanswered;

	/* Private. */
	struct jvm_progress *progress;
	struct buf out, in;
	size_t sent, taken; /* of those two */
	u64 reads, last_progress;
};

void jvm_client_stop(struct jvm_client *client);

/* Starts the child if need be. False if that fails, or if too much is waiting for it. */
bool jvm_client_send(struct jvm_client *client, const struct jvm_request *request,
		     struct slice stack);
/* The next reply, which lasts until the next call, or NULL. */
const struct jvm_reply *jvm_client_receive(struct jvm_client *client);

/*
 * Whether the child has ended or is stuck. Then it is stopped, and no request will be answered.
 * *@culprit is the JVM that it was reading, or 0.
 */
bool jvm_client_has_failed(struct jvm_client *client, u64 *culprit);

#endif
