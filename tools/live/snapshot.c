// SPDX-License-Identifier: LGPL-2.1-or-later
#include "live/stream_open.h"
#include "live/ticker.h"

/* Repeated dumps are this far apart at least, and rest this many times as long as they work. */
#define REPEAT_PAUSE NSEC_PER_SEC
#define REPEAT_REST 50

struct snapshot {
	struct source source;
	struct live_session *session;
	struct record_queue own; /* the start record, and later the end record */
	struct ticker ticker;
	u64 dump_began;
	u64 dump_due;
	u64 last_time;
	bool dumping;
	bool repeat; /* the dump that is due is not the last */
	bool last_dump; /* no other is due */
	bool closed; /* the end record has been given */
};

static struct error *start_dump(struct snapshot *snapshot, u32 buffer_size)
{
	snapshot->dumping = true;
	snapshot->last_dump = !snapshot->repeat;
	return snapshot->session->source->dump(snapshot->session, buffer_size, NSD_DUMP_ASKED);
}

static struct error *start_dump_if_due(struct snapshot *snapshot)
{
	struct error *err =
		snapshot->session->source->now(snapshot->session, &snapshot->source.horizon);

	if (!err && snapshot->source.horizon >= snapshot->dump_due)
		return start_dump(snapshot, 0);
	ticker_clear(&snapshot->ticker);
	return err;
}

static struct error *take(struct snapshot *snapshot, const struct nsd_header **rec)
{
	struct error *err = live_fill_dump(snapshot->session) ?: live_take(snapshot->session, rec);
	u64 time;

	if (err)
		return err;
	time = snapshot->last_time = (*rec)->timestamp;
	if ((*rec)->id == NSD_DUMP_START)
		snapshot->dump_began = time;
	if ((*rec)->id != NSD_DUMP_END)
		return NULL;
	snapshot->dumping = false;
	if (snapshot->repeat)
		snapshot->dump_due =
			time + max(REPEAT_PAUSE, REPEAT_REST * (time - snapshot->dump_began));
	return NULL;
}

static struct error *snapshot_next(struct source *source, const struct nsd_header **rec)
{
	struct snapshot *snapshot = container_of(source, struct snapshot, source);
	struct error *err;

	if (live_peek(snapshot->session))
		return take(snapshot, rec);
	*rec = record_queue_pop(&snapshot->own);
	source->ended = !*rec && snapshot->closed;
	if (*rec || source->ended)
		return NULL;
	if (!snapshot->dumping && snapshot->last_dump) {
		record_put(&snapshot->own.buf, NSD_STREAM_END, NULL, snapshot->last_time);
		snapshot->closed = true;
		*rec = record_queue_pop(&snapshot->own);
		return *rec ? NULL : error_oom();
	}
	err = snapshot->dumping ? NULL : start_dump_if_due(snapshot);
	return err || !snapshot->dumping ? err : take(snapshot, rec);
}

static void snapshot_stop(struct source *source)
{
	struct snapshot *snapshot = container_of(source, struct snapshot, source);

	if (snapshot->repeat)
		ticker_hurry(&snapshot->ticker);
	/* A dump that has not given a record yet can be the last. */
	snapshot->last_dump |= !snapshot->dump_began;
	snapshot->repeat = false;
	snapshot->dump_due = 0;
}

static void snapshot_destroy(struct source *source)
{
	struct snapshot *snapshot = container_of(source, struct snapshot, source);

	live_close(&snapshot->session);
	ticker_deinit(&snapshot->ticker);
	buf_deinit(&snapshot->own.buf);
	free(snapshot);
}

struct error *snapshot_open(const struct live_source *from, const struct live_options *options,
			    const char *note, struct source **ret)
{
	static const struct source_ops ops = { .next = snapshot_next,
					       .stop = snapshot_stop,
					       .destroy = snapshot_destroy };
	struct snapshot *snapshot = calloc(1, sizeof(*snapshot));
	struct error *err;

	if (!snapshot)
		return error_oom();
	snapshot->repeat = options->follow;
	snapshot->ticker = TICKER_NONE;
	err = from->open(&snapshot->session);
	if (!err && options->follow)
		err = from->follow(snapshot->session, 0) ?:
							   ticker_init(&snapshot->ticker, -1, true);
	if (!err)
		err = start_dump(snapshot, options->buffer_size);
	if (!err)
		err = live_put_start(snapshot->session, 0, note, &snapshot->own.buf);
	snapshot->source = (struct source){ .ops = &ops, .fd = snapshot->ticker.fd };
	return source_give(&snapshot->source, err, ret);
}
