// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/join/capture.h"

#include <poll.h>

#include "capture/reader.h"
#include "base/host_clock.h"

#define LOOKAHEAD_BYTES ((size_t)256 << 20)
/* Twice as long as an event may take to come out of nsdump-read. */
#define WRITE_DELAY (400 * NSEC_PER_MSEC)
#define RETRY_MS 20
/* perf holds samples back until a buffer is half full, which takes long on a quiet machine. */
#define RECENT (3600 * NSEC_PER_SEC)

static struct error *take(struct join_capture *capture, const struct nsd_header *rec)
{
	struct stream_info *info = &capture->model->info;

	if (rec->id == NSD_SAMPLE || rec->id == NSD_SAMPLE_EVENT || rec->id == NSD_FRAME) {
		capture->own_samples += rec->id == NSD_SAMPLE;
		info->last_time = max(info->last_time, rec->timestamp);
		return NULL;
	}
	if (rec->id == NSD_FORK &&
	    !table_put(&capture->births, (u32)record_task(rec)->tid, rec->timestamp | 1))
		return error_oom();
	if (rec->id != NSD_STREAM_END)
		buf_add(&capture->ahead.buf, rec, rec->size);
	return capture->ahead.buf.failed ? error_oom() : model_apply(capture->model, rec);
}

struct error *join_capture_read(struct join_capture *capture)
{
	const struct nsd_header *rec;
	struct error *err = capture->is_growing ? source_next(capture->source, &rec) :
						  source_read(capture->source, &rec);

	capture->ended = capture->source->ended;
	capture->caught_up = !rec && !capture->ended;
	return err || !rec ? err : take(capture, rec);
}

static bool has_reached(const struct join_capture *capture, u64 time)
{
	const struct stream_info *info = &capture->model->info;

	return capture->ended || capture->ahead.buf.len - capture->ahead.next >= LOOKAHEAD_BYTES ||
	       (info->dumps && info->last_time > time &&
		info->last_time - time > JOIN_BIRTH_DELAY) ||
	       (capture->is_growing && time + JOIN_SKEW <= capture->whole_until);
}

/* A quiet machine's capture does not grow, so only the clock can tell that nothing is on its way. */
static void wait_for_writer(struct join_capture *capture, u64 time, u64 asked)
{
	capture->whole_until = asked - min(asked, WRITE_DELAY);
	if (time > asked + JOIN_BIRTH_DELAY)
		join_capture_let_end(capture);
	else if (!has_reached(capture, time))
		poll(NULL, 0, RETRY_MS);
}

struct error *join_capture_reach(struct join_capture *capture, u64 time)
{
	struct error *err = NULL;

	while (!err && !has_reached(capture, time)) {
		u64 now = capture->is_growing ? host_now() : 0;

		err = join_capture_read(capture);
		if (!err && capture->caught_up)
			wait_for_writer(capture, time, now);
	}
	return err;
}

void join_capture_keep_up(struct join_capture *capture, u64 time)
{
	u64 now = host_now();

	capture->is_growing = capture->model->info.flags & NSD_STREAM_FOLLOW &&
			      time <= now + JOIN_BIRTH_DELAY && time + RECENT >= now;
	capture_reader_expect_more(capture->source, capture->is_growing);
}

void join_capture_let_end(struct join_capture *capture)
{
	capture->is_growing = false;
	capture->caught_up = false;
	capture_reader_expect_more(capture->source, false);
}

void join_capture_deinit(struct join_capture *capture)
{
	model_destroy(capture->model);
	buf_deinit(&capture->ahead.buf);
	table_deinit(&capture->births);
}
