// SPDX-License-Identifier: GPL-2.0-only
#include <linux/capability.h>
#include <linux/slab.h>
#include <linux/user_namespace.h>

#include "session.h"

static atomic_t nr_sessions;

static enum nsd_session_kind kind_of(const struct nsd_session *session)
{
	/* Pairs with set_kind(). */
	return smp_load_acquire(&session->kind);
}

static void set_kind(struct nsd_session *session, enum nsd_session_kind kind)
{
	/* Whoever sees the kind sees the members that were set up for it. */
	smp_store_release(&session->kind, kind);
}

struct nsd_session *nsd_session_create(struct dentry *dentry)
{
	struct nsd_session *session;

	if (!perfmon_capable())
		return ERR_PTR(-EPERM);
	if (!atomic_add_unless(&nr_sessions, 1, NSD_SESSIONS_MAX))
		return ERR_PTR(-EUSERS);
	session = kzalloc(sizeof(*session), GFP_KERNEL_ACCOUNT);
	if (!session) {
		atomic_dec(&nr_sessions);
		return ERR_PTR(-ENOMEM);
	}
	nsd_scope_init(&session->scope, task_active_pid_ns(current));
	session->dentry = dentry;
	init_waitqueue_head(&session->readers);
	mutex_init(&session->mutex);
	return session;
}

void nsd_session_destroy(struct nsd_session *session)
{
	if (session->kind == NSD_SESSION_FOLLOW)
		nsd_follower_stop(&session->follower);
	if (session->kind == NSD_SESSION_HOLD)
		nsd_mappings_destroy(session->mappings);
	if (session->kind == NSD_SESSION_STACKS)
		nsd_stacks_destroy(session->stacks);
	if (session->kind != NSD_SESSION_NEW && session->kind != NSD_SESSION_DUMP)
		nsd_feed_deinit(&session->feed);
	if (session->kind != NSD_SESSION_NEW)
		nsd_channel_deinit(&session->channel);
	nsd_scope_deinit(&session->scope);
	mutex_destroy(&session->mutex);
	kfree(session);
	atomic_dec(&nr_sessions);
}

static bool allows(const struct nsd_session *session, enum nsd_session_kind kind)
{
	if (task_active_pid_ns(current) != session->scope.ns)
		return false;
	if (kind != NSD_SESSION_HOLD && kind != NSD_SESSION_STACKS &&
	    ns_capable_noaudit(&init_user_ns, CAP_PERFMON))
		return true;
	return capable(CAP_SYS_ADMIN);
}

bool nsd_session_allows(const struct nsd_session *session)
{
	return allows(session, kind_of(session));
}

static int start_dump(struct nsd_session *session, const struct nsd_dump_args *args)
{
	if (session->kind == NSD_SESSION_NEW) {
		int err = nsd_channel_init(&session->channel, args->buffer_size, session->dentry);

		if (err)
			return err;
		nsd_walk_init(&session->walk, &session->scope, &session->channel);
		set_kind(session, NSD_SESSION_DUMP);
	}
	if (session->kind != NSD_SESSION_DUMP)
		return -EBUSY;
	return nsd_walk_start(&session->walk, args->reason);
}

int nsd_session_dump(struct nsd_session *session, const struct nsd_dump_args *args)
{
	int err;

	if (mutex_lock_interruptible(&session->mutex))
		return -ERESTARTSYS;
	err = start_dump(session, args);
	mutex_unlock(&session->mutex);
	return err;
}

/* On success the mutex is held, for end_feed_setup() to drop. */
static int begin_feed_setup(struct nsd_session *session, enum nsd_loss loss_kind, u32 buffer_size,
			    u32 latency_ms)
{
	int err = -EBUSY;

	if (mutex_lock_interruptible(&session->mutex))
		return -ERESTARTSYS;
	if (session->kind == NSD_SESSION_NEW)
		err = nsd_channel_init(&session->channel, buffer_size, session->dentry);
	if (err) {
		mutex_unlock(&session->mutex);
		return err;
	}
	nsd_feed_init(&session->feed, &session->channel, &session->readers, loss_kind, latency_ms);
	return 0;
}

static int end_feed_setup(struct nsd_session *session, enum nsd_session_kind kind, int err)
{
	if (err) {
		nsd_feed_deinit(&session->feed);
		nsd_channel_deinit(&session->channel);
	} else {
		set_kind(session, kind);
	}
	mutex_unlock(&session->mutex);
	return err;
}

int nsd_session_follow(struct nsd_session *session, const struct nsd_follow_args *args)
{
	int err = begin_feed_setup(session, NSD_LOST_EVENTS, args->buffer_size, args->latency_ms);

	if (err)
		return err;
	err = nsd_follower_start(&session->follower, &session->scope, &session->feed);
	return end_feed_setup(session, NSD_SESSION_FOLLOW, err);
}

int nsd_session_hold(struct nsd_session *session, const struct nsd_hold_args *args)
{
	int err;

	if (!allows(session, NSD_SESSION_HOLD))
		return -EPERM;
	err = begin_feed_setup(session, NSD_LOST_MAPPINGS, args->buffer_size, args->latency_ms);
	if (err)
		return err;
	session->mappings = nsd_mappings_create(&session->scope, &session->feed, args);
	return end_feed_setup(session, NSD_SESSION_HOLD, PTR_ERR_OR_ZERO(session->mappings));
}

int nsd_session_copy_stacks(struct nsd_session *session, const struct nsd_stacks_args *args)
{
	int err;

	if (!allows(session, NSD_SESSION_STACKS))
		return -EPERM;
	err = begin_feed_setup(session, NSD_LOST_STACKS, args->buffer_size, args->latency_ms);
	if (err)
		return err;
	session->stacks = nsd_stacks_create(&session->scope, &session->feed);
	return end_feed_setup(session, NSD_SESSION_STACKS, PTR_ERR_OR_ZERO(session->stacks));
}

static int read_locked(struct nsd_session *session, struct iov_iter *to, size_t *done)
{
	static const struct nsd_dump_args defaults = { .buffer_size = NSD_DUMP_BUFFER_DEFAULT };
	int err;

	/* Checked under the mutex, where the session cannot turn into one that asks for more. */
	if (!nsd_session_allows(session))
		return -EPERM;
	if (!iov_iter_count(to))
		return 0;
	if (session->kind == NSD_SESSION_NEW) {
		err = start_dump(session, &defaults);
		if (err)
			return err;
	}
	if (session->kind == NSD_SESSION_DUMP)
		return nsd_walk_read(&session->walk, to, done);
	return nsd_feed_read(&session->feed, to, done) ?: -EAGAIN;
}

ssize_t nsd_session_read(struct nsd_session *session, struct iov_iter *to, bool may_wait)
{
	size_t done = 0;
	int err;

	for (;;) {
		if (mutex_lock_interruptible(&session->mutex))
			return -ERESTARTSYS;
		err = read_locked(session, to, &done);
		mutex_unlock(&session->mutex);
		if (done)
			return done;
		if (err != -EAGAIN || !may_wait)
			return err;
		if (wait_event_interruptible(session->readers, nsd_feed_is_ready(&session->feed)))
			return -ERESTARTSYS;
	}
}

bool nsd_session_is_readable(const struct nsd_session *session)
{
	enum nsd_session_kind kind = kind_of(session);

	return kind == NSD_SESSION_NEW || kind == NSD_SESSION_DUMP ||
	       nsd_feed_is_ready(&session->feed);
}

struct nsd_holds *nsd_session_borrow_holds(struct nsd_session *session)
{
	if (kind_of(session) != NSD_SESSION_HOLD)
		return ERR_PTR(-EINVAL);
	if (!allows(session, NSD_SESSION_HOLD))
		return ERR_PTR(-EPERM);
	return nsd_mappings_borrow_holds(session->mappings);
}

int nsd_session_get_stats(struct nsd_session *session, struct nsd_stats *stats)
{
	enum nsd_session_kind kind = kind_of(session);

	if (kind == NSD_SESSION_NEW)
		return 0;
	stats->buffer_size = session->channel.size;
	if (kind == NSD_SESSION_DUMP) {
		if (mutex_lock_interruptible(&session->mutex))
			return -ERESTARTSYS;
		nsd_walk_get_stats(&session->walk, stats);
		mutex_unlock(&session->mutex);
		return 0;
	}
	nsd_feed_get_stats(&session->feed, stats);
	if (kind == NSD_SESSION_HOLD)
		nsd_mappings_get_stats(session->mappings, stats);
	if (kind == NSD_SESSION_STACKS)
		stats->missed_mappings = nsd_stacks_missed(session->stacks);
	return 0;
}
