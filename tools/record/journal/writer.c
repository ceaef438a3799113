// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/journal/writer.h"

#include <errno.h>

#include "capture/writer.h"
#include "record/consumer.h"
#include "record/journal/file_table.h"

#define ZSTD_LEVEL 1
#define LARGEST_CHUNK ((u64)512 << 10)
/* Of the journal's limit: the most that a segment takes, and a chunk before it is compressed. */
#define SEGMENT_SHARE 8
#define CHUNK_SHARE 32
#define RETRY_PAUSE (2 * NSEC_PER_SEC)
#define TIDY_PERIOD (10 * NSEC_PER_SEC)
/* A segment's name gives one offset for the wall clock, so a step begins a new segment. */
#define CLOCK_STEP (50 * NSEC_PER_MSEC)

struct record_counts {
	u64 samples;
	u64 events;
};

struct journal_writer {
	struct excerpt excerpt;
	struct journal_store store;
	struct journal_files files;
	void (*tell)(const char *note);
	struct error *error; /* one that no retry will cure */
	u64 run; /* above each file id, so that no two recorders have the same */
	u64 tidied;

	int fd; /* of the open segment, or -1 */
	struct capture_writer *out;
	u64 opening_size; /* of what it restates; 0 until that is written */
	struct record_counts pending; /* put, and not yet written */
	bool is_synced;

	struct error *pause; /* why no segment is open, or NULL */
	struct record_counts lost;
	u64 retry_at;
};

static void count(struct record_counts *counts, const struct nsd_header *rec)
{
	counts->samples += rec->id == NSD_SAMPLE;
	counts->events += rec->id != NSD_TASK && record_task(rec);
}

static void close_segment(struct journal_writer *writer)
{
	capture_writer_destroy(writer->out);
	writer->out = NULL;
	close_fd(&writer->fd);
	writer->excerpt.is_open = false;
}

static void tell_of(const struct journal_writer *writer, const char *what, const char *why)
{
	char note[512];

	snprintf(note, sizeof(note), "%s: %s", what, why);
	writer->tell(note);
}

/* Takes @err over. The segment stays as far as it was written. */
static void pause_writing(struct journal_writer *writer, struct error *err)
{
	bool may_pass = err->code == ENOSPC || err->code == EDQUOT || err->code == EIO ||
			err->code == EROFS;

	if (writer->fd >= 0 && !writer->opening_size)
		store_remove_last(&writer->store);
	close_segment(writer);
	/* What an opening restates is not news. */
	if (writer->opening_size) {
		writer->lost.samples += writer->pending.samples;
		writer->lost.events += writer->pending.events;
	}
	writer->pending = (struct record_counts){ 0 };
	writer->retry_at = writer->excerpt.now + RETRY_PAUSE;
	if (!may_pass) {
		writer->error = error_first(writer->error, err);
		return;
	}
	if (!writer->pause)
		tell_of(writer, "the journal pauses until it can be written", err->message);
	writer->pause = error_first(writer->pause, err);
}

static void write_chunk(struct journal_writer *writer)
{
	u64 pending = writer->out ? capture_writer_pending(writer->out) : 0;
	struct error *err;

	if (!pending)
		return;
	err = store_make_room(&writer->store, pending) ?: capture_writer_flush(writer->out);
	store_resize_last(&writer->store, (u64)max(lseek(writer->fd, 0, SEEK_CUR), (off_t)0));
	if (err)
		return pause_writing(writer, err);
	store_last(&writer->store)->end = writer->excerpt.now;
	writer->pending = (struct record_counts){ 0 };
	writer->is_synced = false;
}

static void put(struct excerpt *excerpt, const struct nsd_header *rec)
{
	struct journal_writer *writer = container_of(excerpt, struct journal_writer, excerpt);
	struct error *err = capture_writer_add(writer->out, rec);

	count(&writer->pending, rec);
	if (err)
		pause_writing(writer, err);
	else if (capture_writer_pending(writer->out) >=
		 min(LARGEST_CHUNK, store_limit(&writer->store) / CHUNK_SHARE))
		write_chunk(writer);
}

static void need_file(struct excerpt *excerpt, u64 file_id)
{
	journal_files_need(&container_of(excerpt, struct journal_writer, excerpt)->files, file_id);
}

static void sync_segment(struct journal_writer *writer)
{
	write_chunk(writer);
	if (!writer->out || writer->is_synced)
		return;
	store_sync_names(&writer->store);
	writer->is_synced = true;
	if (fdatasync(writer->fd))
		pause_writing(writer, error_errno("cannot write %s", writer->store.catalog.path));
}

static void put_losses(struct journal_writer *writer, u64 since)
{
	struct nsd_lost lost = { .since = since, .cpu = -1 };
	CLEANUP(buf_deinit) struct buf out = { 0 };
	u64 now = writer->excerpt.now;

	lost.kind = NSD_LOST_SAMPLES;
	lost.count = writer->lost.samples;
	if (lost.count)
		record_put(&out, NSD_LOST, &lost, now);
	lost.kind = NSD_LOST_EVENTS;
	lost.count = writer->lost.events;
	if (lost.count)
		record_put(&out, NSD_LOST, &lost, now);
	record_put_note(&out, now, "the journal was paused: %s", writer->pause->message);
	for (size_t at = 0; at < out.len && writer->out;
	     at += record_as(out.data + at, nsd_header)->size)
		put(&writer->excerpt, record_as(out.data + at, nsd_header));
}

static u64 wall_time(const struct journal_writer *writer, u64 time)
{
	return time + (u64)model_clock_offset(writer->excerpt.model, NSD_CLOCK_REALTIME, TIME_MAX);
}

static void begin_segment(struct journal_writer *writer, bool continues)
{
	struct excerpt *excerpt = &writer->excerpt;
	struct journal_segment segment = { .start = excerpt->now,
					   .wall = wall_time(writer, excerpt->now) };
	const char *boot_id = excerpt->model->info.boot_id;
	struct error *err;

	snprintf(segment.boot_id, BOOT_ID_SIZE, "%.*s", (int)strspn(boot_id, BOOT_ID_LETTERS),
		 boot_id);
	writer->opening_size = 0;
	err = store_add_segment(&writer->store, segment, continues, &writer->fd);
	err = err   ?:
		      capture_writer_create(writer->fd, writer->store.catalog.path, ZSTD_LEVEL,
					    &writer->out);
	if (err)
		return pause_writing(writer, err);
	capture_writer_pack(writer->out);
	writer->error = error_first(writer->error, excerpt_begin(excerpt, excerpt->now));
	if (writer->pause && writer->out)
		put_losses(writer, store_last(&writer->store)->previous_end);
	write_chunk(writer);
	if (!writer->out)
		return;
	writer->opening_size = capture_writer_size(writer->out);
	writer->is_synced = false;
	if (writer->pause)
		tell_of(writer, "the journal is being written again", writer->store.catalog.path);
	error_free(writer->pause);
	writer->pause = NULL;
	writer->lost = (struct record_counts){ 0 };
	store_expire(&writer->store);
}

/* False if it could not be written to its end. */
static bool end_segment(struct journal_writer *writer)
{
	excerpt_end(&writer->excerpt, writer->excerpt.now);
	sync_segment(writer);
	if (!writer->out)
		return false;
	close_segment(writer);
	store_seal_last(&writer->store);
	store_save_needs(&writer->store);
	return true;
}

static bool segment_is_due(const struct journal_writer *writer)
{
	const struct journal_settings *settings = &writer->store.folder->settings;
	const struct journal_segment *segment = store_last(&writer->store);
	u64 step = wall_time(writer, segment->start) - segment->wall;

	return writer->excerpt.now - segment->start >=
		       min(settings->segment_length, settings->keep) ||
	       capture_writer_size(writer->out) - writer->opening_size >=
		       store_limit(&writer->store) / SEGMENT_SHARE ||
	       step + CLOCK_STEP > 2 * CLOCK_STEP;
}

static void keep_time(struct journal_writer *writer)
{
	const struct excerpt *excerpt = &writer->excerpt;

	/* What a segment restates must be every task. */
	if (excerpt->model->in_dump || !excerpt->model->info.dumps)
		return;
	if (writer->out && segment_is_due(writer) && end_segment(writer))
		begin_segment(writer, true);
	else if (!writer->out && excerpt->now >= writer->retry_at)
		begin_segment(writer, false);
	if (excerpt->now - writer->tidied >= TIDY_PERIOD) {
		writer->tidied = excerpt->now;
		journal_files_tidy(&writer->files);
		store_expire(&writer->store);
	}
}

static void qualify(const struct journal_writer *writer, u64 *file_id)
{
	*file_id |= *file_id ? writer->run << 40 : 0;
}

static void qualify_ids(const struct journal_writer *writer, struct nsd_header *rec)
{
	switch (rec->id) {
	case NSD_MAP:
		qualify(writer, &((struct nsd_map *)rec)->file_id);
		qualify(writer, &((struct nsd_map *)rec)->jit_id);
		break;
	case NSD_PROCESS:
		qualify(writer, &((struct nsd_process *)rec)->mountinfo_id);
		qualify(writer, &((struct nsd_process *)rec)->flatpak_info_id);
		break;
	case NSD_FILE:
		qualify(writer, &((struct nsd_file *)rec)->file_id);
		qualify(writer, &((struct nsd_file *)rec)->same_as);
		break;
	case NSD_FILE_DATA:
		qualify(writer, &((struct nsd_file_data *)rec)->file_id);
		break;
	case RECORD_FILE_FORGOTTEN:
		qualify(writer, &((struct file_forgotten *)rec)->file_id);
		break;
	}
}

static struct error *take_error(struct journal_writer *writer)
{
	struct error *err = writer->error ?: writer->files.failed ? error_oom() : NULL;

	writer->error = NULL;
	return err;
}

static struct error *finish(struct journal_writer *writer, u64 time)
{
	struct error *err;

	writer->excerpt.now = max(writer->excerpt.now, time);
	if (writer->out && end_segment(writer))
		store_sync_names(&writer->store);
	err = error_first(take_error(writer), writer->pause);
	writer->pause = NULL;
	return err;
}

struct error *journal_writer_add(struct journal_writer *writer, struct nsd_header *rec)
{
	struct excerpt *excerpt = &writer->excerpt;
	struct error *err = NULL;

	if (rec->id == NSD_STREAM_END)
		return finish(writer, rec->timestamp);
	qualify_ids(writer, rec);
	excerpt->now = max(excerpt->now, (u64)rec->timestamp);
	if (!journal_files_take(&writer->files, rec)) {
		u64 before = writer->pending.samples + writer->lost.samples +
			     writer->pending.events + writer->lost.events;

		err = excerpt_add(excerpt, rec);
		/* It was not put. */
		if (!writer->out && before == writer->lost.samples + writer->lost.events)
			count(&writer->lost, rec);
	}
	if (err)
		return err;
	if (rec->id == NSD_STREAM_START)
		begin_segment(writer, false);
	else
		keep_time(writer);
	if (rec->id == NSD_DUMP_END && excerpt->model->info.dumps == 1)
		sync_segment(writer);
	return take_error(writer);
}

struct error *journal_writer_sync(struct journal_writer *writer)
{
	sync_segment(writer);
	return take_error(writer);
}

struct error *journal_writer_create(const struct journal_folder *folder,
				    void (*tell)(const char *note), struct journal_writer **ret)
{
	struct journal_writer *writer = calloc(1, sizeof(*writer));
	struct error *err;

	if (!writer)
		return error_oom();
	writer->fd = -1;
	writer->tell = tell;
	writer->excerpt = (struct excerpt){ .put = put, .need_file = need_file };
	writer->files =
		(struct journal_files){ .store = &writer->store, .excerpt = &writer->excerpt };
	err = store_open(&writer->store, folder);
	if (err) {
		journal_writer_destroy(writer);
		return err;
	}
	writer->run = store_last(&writer->store) ? store_last(&writer->store)->number + 1 : 1;
	*ret = writer;
	return NULL;
}

void journal_writer_destroy(struct journal_writer *writer)
{
	if (!writer)
		return;
	close_segment(writer);
	journal_files_deinit(&writer->files);
	excerpt_deinit(&writer->excerpt);
	store_deinit(&writer->store);
	error_free(writer->error);
	error_free(writer->pause);
	free(writer);
}
