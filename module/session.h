/* SPDX-License-Identifier: GPL-2.0-only */
/* What one open() of the device owns. Any number of threads may use a session at once. */
#ifndef NSD_SESSION_H
#define NSD_SESSION_H

#include <linux/mutex.h>
#include <linux/poll.h>

#include "follow.h"
#include "mappings.h"
#include "stacks.h"
#include "walk.h"

enum nsd_session_kind {
	NSD_SESSION_NEW,
	NSD_SESSION_DUMP,
	NSD_SESSION_FOLLOW,
	NSD_SESSION_HOLD,
	NSD_SESSION_STACKS,
};

struct nsd_session {
	struct nsd_scope scope;
	struct dentry *dentry; /* the device's, borrowed from the file */
	wait_queue_head_t readers;
	struct mutex mutex; /* for choosing the kind, for reading, and for the walk */
	enum nsd_session_kind kind; /* set once, after the members that it needs */
	struct nsd_channel channel;
	struct nsd_walk walk; /* to dump */
	struct nsd_feed feed; /* for every other kind */
	struct nsd_follower follower;
	struct nsd_mappings *mappings;
	struct nsd_stacks *stacks;
};

/* For the current task. Returns an ERR_PTR() on failure. */
struct nsd_session *nsd_session_create(struct dentry *dentry);
void nsd_session_destroy(struct nsd_session *session);

/* Whether the current task may use the session. Having its descriptor is not enough. */
bool nsd_session_allows(const struct nsd_session *session);

/* The arguments have been checked and have their defaults. A failure leaves the session as it was. */
int nsd_session_dump(struct nsd_session *session, const struct nsd_dump_args *args);
int nsd_session_follow(struct nsd_session *session, const struct nsd_follow_args *args);
int nsd_session_hold(struct nsd_session *session, const struct nsd_hold_args *args);
int nsd_session_copy_stacks(struct nsd_session *session, const struct nsd_stacks_args *args);

ssize_t nsd_session_read(struct nsd_session *session, struct iov_iter *to, bool may_wait);
bool nsd_session_is_readable(const struct nsd_session *session);

/* Returns an ERR_PTR() unless this is a session that holds and the current task may use it. */
struct nsd_holds *nsd_session_borrow_holds(struct nsd_session *session);

int nsd_session_get_stats(struct nsd_session *session, struct nsd_stats *stats);

#endif
