// SPDX-License-Identifier: LGPL-2.1-or-later
/* Opening a session and feeding its model. */
#include "lib/session.h"

#include <errno.h>
#include <string.h>

#include "base/times.h"
#include "base/host_clock.h"
#include "journal/reader.h"
#include "live/live.h"

#define DEFAULT_HISTORY (600 * NSEC_PER_SEC)
/* Forgetting visits every task, so it waits until this part of the history is overdue. */
#define PRUNE_FRACTION 8
#define RECORDS_PER_POLL 4096
#define MOST_NOTES 100

struct nsdump *nsdump_new(void)
{
	struct nsdump *session = calloc(1, sizeof(*session));

	if (session && session_fail(session, model_create(&session->model))) {
		nsdump_free(session);
		return NULL;
	}
	return session;
}

void nsdump_free(struct nsdump *session)
{
	if (!session)
		return;
	source_destroy(session->source);
	model_destroy(session->model);
	error_free(session->error);
	vec_for_each(note, &session->notes)
		free(*note);
	vec_deinit(&session->notes);
	free(session);
}

int session_fail(struct nsdump *session, struct error *err)
{
	if (!err)
		return 0;
	error_free(session->error);
	session->error = err;
	return -(err->code ?: EIO);
}

const char *nsdump_error(const struct nsdump *session)
{
	return session->error ? session->error->message : "no error";
}

const char *nsdump_version(void)
{
	return NSDUMP_VERSION;
}

int session_open(struct nsdump *session, struct source *source)
{
	if (session->source) {
		source_destroy(source);
		return session_fail(session, error_new(EBUSY, "the session is open already"));
	}
	session->source = source;
	return 0;
}

int nsdump_open_live(struct nsdump *session, unsigned int flags)
{
	struct live_options options = {
		.source = flags & NSDUMP_NEED_MODULE ? &module_source : NULL,
		.follow = flags & NSDUMP_FOLLOW,
	};
	struct source *source = NULL;
	int result;

	if (flags & ~(NSDUMP_FOLLOW | NSDUMP_NEED_MODULE))
		return session_fail(session, error_new(EINVAL, "unknown flags %#x", flags));
	result = session_fail(session, live_open(&options, &source)) ?:
								       session_open(session, source);
	if (result || !options.follow)
		return result;
	session->following = true;
	if (!session->history_set)
		session->history = DEFAULT_HISTORY;
	return 0;
}

int nsdump_open_capture(struct nsdump *session, const char *path)
{
	struct source *source = NULL;
	struct error *err;

	if (is_journal(path))
		return nsdump_open_journal(session, path, 0, NSDUMP_ANY_TIME);
	err = journal_or_capture_open(path, &source);
	return session_fail(session, err) ?: session_open(session, source);
}

void nsdump_set_history(struct nsdump *session, uint64_t nanoseconds)
{
	session->history = nanoseconds;
	session->history_set = true;
}

int nsdump_fd(const struct nsdump *session)
{
	return session->source ? session->source->fd : -1;
}

struct error *session_add_note(struct nsdump *session, const char *text)
{
	char *note = strdup(text);

	if (note && vec_push(&session->notes, note))
		return NULL;
	free(note);
	return error_oom();
}

static struct error *take(struct nsdump *session, const struct nsd_header *rec)
{
	if (rec->id == NSD_SAMPLE)
		return NULL;
	if (rec->id != NSD_NOTE || session->notes.len == MOST_NOTES)
		return model_apply(session->model, rec);
	return session_add_note(session, record_text(rec, record_as(rec, nsd_note)->text));
}

/* The stream has come to @time. While a dump is under way, older tasks may still be missing. */
static void advance(struct nsdump *session, u64 time)
{
	const struct model *model = session->model;
	u64 history = session->history;

	if (!session->source->ended && (!model->info.dumps || model->in_dump))
		return;
	session->known_until = max(session->known_until, time);
	if (history && time > history &&
	    time - history > session->forgotten_before + history / PRUNE_FRACTION) {
		session->forgotten_before = time - history;
		model_prune(session->model, session->forgotten_before);
	}
}

int nsdump_poll(struct nsdump *session)
{
	struct source *source = session->source;
	u64 reached = 0;

	if (!source)
		return session_fail(session, error_new(EBADF, "the session is not open"));
	for (int i = 0; i < RECORDS_PER_POLL; i++) {
		const struct nsd_header *rec;
		struct error *err = source_next(source, &rec);

		if (!err && rec)
			err = take(session, rec);
		if (err)
			return session_fail(session, err);
		if (source->ended) {
			advance(session, session->model->info.last_time);
			return NSDUMP_END;
		}
		/* More records with the same time may follow. */
		reached = (rec ? rec->timestamp : source->horizon) ?: 1;
		if (!rec) {
			advance(session, reached - 1);
			return NSDUMP_WAIT;
		}
	}
	advance(session, reached - 1);
	return NSDUMP_MORE;
}

int nsdump_sync(struct nsdump *session, uint64_t time, int timeout_ms)
{
	u64 deadline = times_now(CLOCK_MONOTONIC) + (u64)timeout_ms * NSEC_PER_MSEC;

	if (time == NSDUMP_ANY_TIME && session->following)
		time = host_now();
	for (;;) {
		int result = nsdump_poll(session);
		u64 now = times_now(CLOCK_MONOTONIC);
		int left_ms = -1;

		if (result <= NSDUMP_END)
			return result;
		if (session->known_until && session->known_until >= time)
			return 0;
		if (timeout_ms >= 0 && now >= deadline)
			return session_fail(session,
					    error_new(ETIMEDOUT, "timed out waiting for events"));
		if (timeout_ms >= 0)
			left_ms = (int)((deadline - now + NSEC_PER_MSEC - 1) / NSEC_PER_MSEC);
		if (result == NSDUMP_WAIT)
			result = session_fail(session, source_wait(session->source, left_ms));
		if (result < 0)
			return result;
	}
}

const char *nsdump_note(const struct nsdump *session, size_t index)
{
	return index < session->notes.len ? session->notes.at[index] : NULL;
}
