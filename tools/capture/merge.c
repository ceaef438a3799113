// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/merge.h"

#include <sys/epoll.h>

struct merge_lane {
	struct source *source;
	const struct nsd_header *head; /* taken from the source, not yet given out */
	bool open; /* it gave a start record, and no end record so far */
	bool watched;
	bool starved; /* it had nothing when last asked */
};

struct merge {
	struct source source;
	struct nsd_stream_end end;
	u64 last_time;
	struct merge_lane
		*leader; /* the last to give a record. Those before `lead` need no choosing */
	u64 lead;
	bool started;
	bool finished;
	size_t count;
	struct merge_lane lanes[];
};

/*
 * A lane with a record in hand is not read, so its descriptor may stay readable. Watching it then
 * would make the caller spin.
 */
static struct error *watch(struct merge *merge, struct merge_lane *lane, bool wanted)
{
	struct epoll_event event = { .events = EPOLLIN };

	if (lane->source->fd < 0 || lane->watched == wanted)
		return NULL;
	lane->watched = wanted;
	if (!epoll_ctl(merge->source.fd, wanted ? EPOLL_CTL_ADD : EPOLL_CTL_DEL, lane->source->fd,
		       &event) ||
	    !wanted)
		return NULL;
	return error_errno("cannot watch a source of events");
}

static struct error *refill(struct merge *merge, struct merge_lane *lane)
{
	while (!lane->head) {
		struct error *err = source_next(lane->source, &lane->head);

		lane->starved = !lane->head;
		if (err || !lane->head)
			return err;
		if (lane->head->id == NSD_STREAM_END) {
			merge->end.header.timestamp =
				max(merge->end.header.timestamp, lane->head->timestamp);
			lane->open = false;
			lane->head = NULL;
		} else if (lane->head->id == NSD_STREAM_START) {
			lane->open = true;
			merge->started = true;
			if (lane != merge->lanes)
				lane->head = NULL;
		}
	}
	return NULL;
}

/* The lane whose record may go now, or NULL. Starved lanes are asked again only if @retry. */
static struct error *choose(struct merge *merge, bool retry, struct merge_lane **ret)
{
	struct merge_lane *first = NULL;
	u64 horizon = UINT64_MAX, second = UINT64_MAX;

	for (struct merge_lane *lane = merge->lanes; lane < merge->lanes + merge->count; lane++) {
		struct error *err = retry || !lane->starved ? refill(merge, lane) : NULL;

		if (err)
			return err;
		if (!lane->head && !lane->source->ended)
			horizon = min(horizon, lane->source->horizon);
		if (lane->head && first)
			second = min(second, max(lane->head->timestamp, first->head->timestamp));
		if (lane->head && (!first || lane->head->timestamp < first->head->timestamp))
			first = lane;
	}
	merge->source.horizon = horizon;
	merge->leader = first;
	merge->lead = min(horizon, second);
	if (merge->lanes->head && merge->lanes->head->id == NSD_STREAM_START) {
		*ret = merge->lanes;
		merge->leader = NULL;
	} else {
		*ret = first && first->head->timestamp <= horizon ? first : NULL;
	}
	return NULL;
}

/* With nothing to give: prepares to wait, or ends the stream. */
static struct error *rest(struct merge *merge, const struct nsd_header **rec)
{
	bool running = false, whole = merge->started;

	for (struct merge_lane *lane = merge->lanes; lane < merge->lanes + merge->count; lane++) {
		struct error *err = watch(merge, lane, !lane->head && !lane->source->ended);

		if (err)
			return err;
		running |= !lane->source->ended;
		whole &= !lane->open;
	}
	if (running)
		return NULL;
	if (whole && !merge->finished) {
		merge->end.header.timestamp = max(merge->end.header.timestamp, merge->last_time);
		*rec = &merge->end.header;
	}
	merge->source.ended = !*rec;
	merge->finished = true;
	return NULL;
}

static struct error *merge_next(struct source *source, const struct nsd_header **rec)
{
	struct merge *merge = container_of(source, struct merge, source);
	struct merge_lane *lane = merge->leader;
	struct error *err = lane ? refill(merge, lane) : NULL;

	if (!err && !(lane && lane->head && lane->head->timestamp < merge->lead))
		err = choose(merge, false, &lane);
	if (!err && !lane)
		err = choose(merge, true, &lane);
	if (err || !lane)
		return err ? err : rest(merge, rec);
	*rec = lane->head;
	lane->head = NULL;
	merge->last_time = (*rec)->timestamp;
	return NULL;
}

static void merge_stop(struct source *source)
{
	struct merge *merge = container_of(source, struct merge, source);

	for (size_t i = 0; i < merge->count; i++)
		source_stop(merge->lanes[i].source);
}

static void merge_destroy(struct source *source)
{
	struct merge *merge = container_of(source, struct merge, source);

	for (size_t i = 0; i < merge->count; i++)
		source_destroy(merge->lanes[i].source);
	close_fd(&source->fd);
	free(merge);
}

static const struct source_ops merge_ops = { .next = merge_next,
					     .stop = merge_stop,
					     .destroy = merge_destroy };

struct error *merge_create(struct source **sources, size_t count, struct source **ret)
{
	struct merge *merge = calloc(1, sizeof(*merge) + count * sizeof(*merge->lanes));
	struct error *err = NULL;
	bool waits = false;

	if (!merge) {
		for (size_t i = 0; i < count; i++)
			source_destroy(sources[i]);
		return error_oom();
	}
	merge->count = count;
	merge->end.header = (struct nsd_header){ .id = NSD_STREAM_END,
						 .fixed_size = sizeof(merge->end),
						 .size = sizeof(merge->end) };
	for (size_t i = 0; i < count; i++) {
		merge->lanes[i].source = sources[i];
		waits |= sources[i]->fd >= 0;
	}
	merge->source = (struct source){ .ops = &merge_ops,
					 .fd = waits ? epoll_create1(EPOLL_CLOEXEC) : -1 };
	if (waits && merge->source.fd < 0)
		err = error_errno("cannot watch the sources of events");
	return source_give(&merge->source, err, ret);
}
