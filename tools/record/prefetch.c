// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/prefetch.h"

#include "base/host_clock.h"

#define PUMP_TIME (10 * NSEC_PER_MSEC)
#define RECORDS_PER_CHECK 16
#define QUEUE_MAX ((size_t)16 << 20)

static bool is_open(const struct prefetch *prefetch)
{
	return prefetch->inner && !prefetch->inner->ended && !prefetch->cut;
}

static bool wants_more(const struct prefetch *prefetch)
{
	return is_open(prefetch) && prefetch->queue.buf.len - prefetch->queue.next < QUEUE_MAX;
}

static struct error *prefetch_next(struct source *source, const struct nsd_header **rec)
{
	struct prefetch *prefetch = container_of(source, struct prefetch, source);
	const struct nsd_header *next = record_queue_pop(&prefetch->queue);

	source->ended = !next && !is_open(prefetch);
	if (!next) {
		source->horizon = prefetch->fetched_until;
		return NULL;
	}
	/* The merge keeps a record across pumps, which may move the queue. */
	prefetch->current.len = 0;
	buf_add(&prefetch->current, next, next->size);
	*rec = (const void *)prefetch->current.data;
	return prefetch->current.failed ? error_oom() : NULL;
}

static void prefetch_stop(struct source *source)
{
	struct prefetch *prefetch = container_of(source, struct prefetch, source);

	if (prefetch->abrupt)
		prefetch->cut = true;
	else
		source_stop(prefetch->inner);
}

static void stay(struct source *source)
{
}

void prefetch_init(struct prefetch *prefetch, struct source *inner)
{
	static const struct source_ops ops = { .next = prefetch_next,
					       .stop = prefetch_stop,
					       .destroy = stay };

	*prefetch = (struct prefetch){ .source = { .ops = &ops, .fd = -1 }, .inner = inner };
}

void prefetch_deinit(struct prefetch *prefetch)
{
	source_cleanup(&prefetch->inner);
	buf_deinit(&prefetch->queue.buf);
	buf_deinit(&prefetch->current);
}

struct error *prefetch_pump(struct prefetch *prefetch, bool *more)
{
	u64 deadline = 0;

	for (unsigned int count = 1; wants_more(prefetch); count++) {
		const struct nsd_header *rec;
		struct error *err = source_next(prefetch->inner, &rec);

		if (err)
			return err;
		prefetch->fetched_until = max(prefetch->fetched_until,
					      rec ? rec->timestamp : prefetch->inner->horizon);
		if (!rec)
			break;
		prefetch->last_time = rec->timestamp;
		buf_add(&prefetch->queue.buf, rec, rec->size);
		if (prefetch->preview && !prefetch->queue.buf.failed)
			prefetch->preview(prefetch->context,
					  (void *)(prefetch->queue.buf.data +
						   prefetch->queue.buf.len - rec->size));
		if (count % RECORDS_PER_CHECK)
			continue;
		if (!deadline) {
			deadline = host_now() + PUMP_TIME;
		} else if (host_now() > deadline) {
			*more = true;
			break;
		}
	}
	return prefetch->queue.buf.failed ? error_oom() : NULL;
}

int prefetch_fd(const struct prefetch *prefetch)
{
	return wants_more(prefetch) ? prefetch->inner->fd : -1;
}
