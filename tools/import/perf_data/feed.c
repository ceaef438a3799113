// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf_data/feed.h"

#include <errno.h>

/* How many records are read from one part before looking which is furthest behind. */
#define BATCH 64

static struct error *add_part(struct perf_feed *feed, struct input *in, u64 end)
{
	if (vec_push(&feed->parts, (struct perf_part){ { in, end, feed->header.swapped } }))
		return NULL;
	input_close(in);
	return error_oom();
}

static struct error *add_numbered_parts(struct perf_feed *feed, const char *folder)
{
	CLEANUP(buf_deinit) struct buf path = { 0 };

	for (unsigned int i = 0; i < PERF_MAX_PARTS; i++) {
		struct error *err;
		struct input *in;

		path.len = 0;
		buf_printf(&path, "%s/data.%u", folder, i);
		err = path.failed ? error_oom() : input_open(buf_str(&path), &in);
		if (err && err->code == ENOENT && i) {
			error_free(err);
			return NULL;
		}
		if (!err)
			err = add_part(feed, in, UINT64_MAX);
		if (err)
			return err;
	}
	return error_new(E2BIG, "has %d parts or more", PERF_MAX_PARTS);
}

struct error *perf_feed_init(struct perf_feed *feed, struct input *in, const char *folder)
{
	struct error *err = perf_header_read(&in, &feed->header, &feed->meta);

	if (err) {
		input_close(in);
		return err;
	}
	err = add_part(feed, in, feed->header.data_end);
	if (err || !feed->meta.in_folder)
		return err;
	if (!folder)
		return error_new(EINVAL, "is one part of a recording made with --threads; name the "
					 "folder that holds it");
	return add_numbered_parts(feed, folder);
}

void perf_feed_deinit(struct perf_feed *feed)
{
	vec_for_each(part, &feed->parts)
		perf_reader_deinit(&part->reader);
	vec_deinit(&feed->parts);
	perf_order_deinit(&feed->order);
	perf_meta_deinit(&feed->meta);
}

static bool is_used(u32 type)
{
	return type == PERF_RECORD_SAMPLE || type == PERF_RECORD_MMAP || type == PERF_RECORD_LOST ||
	       type == PERF_RECORD_COMM || type == PERF_RECORD_EXIT || type == PERF_RECORD_FORK ||
	       type == PERF_RECORD_MMAP2 || type == PERF_RECORD_LOST_SAMPLES ||
	       type == RECORD_NAMESPACES || type == RECORD_KSYMBOL || type == RECORD_CGROUP ||
	       type == RECORD_CALLCHAIN_DEFERRED;
}

static struct error *take_own(struct perf_feed *feed, const struct perf_record *rec)
{
	feed->has_aux |= rec->type == RECORD_AUXTRACE;
	if (rec->type != RECORD_FINISHED_ROUND)
		return perf_meta_add_record(&feed->meta, rec);
	/* One part's rounds say nothing about the others. */
	return feed->parts.len > 1 || perf_order_end_round(&feed->order) ? NULL : error_oom();
}

static struct error *take(struct perf_feed *feed, struct perf_convert *convert,
			  struct perf_part *part, const struct perf_record *rec)
{
	const struct perf_event *event;

	if (!is_used(rec->type)) {
		if (rec->type > RECORD_LAST_KNOWN ||
		    (rec->type > RECORD_CALLCHAIN_DEFERRED && rec->type < RECORD_ATTR)) {
			feed->unknown++;
			feed->unknown_type = rec->type;
		}
		return rec->type >= RECORD_ATTR ? take_own(feed, rec) : NULL;
	}
	if (rec->type == RECORD_CALLCHAIN_DEFERRED &&
	    !perf_chains_keep_deferred(&convert->chains, rec))
		return error_oom();
	/* A record without a time stays behind the one before it. */
	event = perf_meta_event_of(&feed->meta, rec);
	if (event)
		perf_record_time(event, rec, &part->time);
	if (part->time && (!feed->first_time || part->time < feed->first_time))
		feed->first_time = part->time;
	return perf_order_add(&feed->order, rec, part->time) ? NULL : error_oom();
}

static struct error *read_batch(struct perf_feed *feed, struct perf_convert *convert)
{
	struct perf_part *behind = NULL;

	vec_for_each(part, &feed->parts)
		if (!part->reader.ending && (!behind || part->time < behind->time))
			behind = part;
	if (!behind) {
		feed->drained = true;
		return perf_order_end(&feed->order) ? NULL : error_oom();
	}
	for (unsigned int i = 0; i < BATCH; i++) {
		struct perf_record rec;
		struct error *err = perf_reader_next(&behind->reader, &rec);

		if (err || behind->reader.ending)
			return err;
		err = take(feed, convert, behind, &rec);
		if (err || rec.type == RECORD_FINISHED_ROUND)
			return err;
	}
	return NULL;
}

struct error *perf_feed_next(struct perf_feed *feed, struct perf_convert *convert,
			     struct perf_record *rec, u64 *time)
{
	while (!perf_order_pop(&feed->order, rec, time)) {
		struct error *err;

		if (feed->drained) {
			rec->type = 0;
			return NULL;
		}
		err = read_batch(feed, convert);
		if (err)
			return err;
	}
	return NULL;
}
