// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/capture_file.h"

#define ZSTD_LEVEL 1
#define UNWRITTEN_MAX ((u64)64 << 20)
/* For the counts of losses and the end record. */
#define CLOSING_ROOM 2048
#define CHUNK_OVERHEAD 64

static bool fits(const struct capture_file *file, u64 size)
{
	size += capture_writer_size(file->writer) + capture_writer_pending(file->writer);
	return !file->max_size ||
	       size + CHUNK_OVERHEAD + (file->consumer.closing ? 0 : CLOSING_ROOM) <=
		       file->max_size;
}

static struct error *add(struct consumer *consumer, const struct nsd_header *rec, bool *taken)
{
	struct capture_file *file = container_of(consumer, struct capture_file, consumer);
	/* What is pending counts at its full size, so only a flush tells the truth. */
	struct error *err = fits(file, rec->size) ? NULL : capture_writer_flush(file->writer);

	file->ended = rec->id == NSD_STREAM_END;
	*taken = fits(file, rec->size);
	return err ?: *taken ? capture_writer_add(file->writer, rec) : NULL;
}

static struct error *update(struct consumer *consumer, bool flush)
{
	struct capture_file *file = container_of(consumer, struct capture_file, consumer);
	struct error *err = flush || file->ended ? capture_writer_flush(file->writer) : NULL;
	u64 size = capture_writer_size(file->writer);

	spool_announce(&file->spool, size);
	if (file->ended)
		spool_finish(&file->spool);
	err = err ?: spool_update(&file->spool);
	consumer->congested = capture_file_unwritten(file) > UNWRITTEN_MAX;
	consumer->nearly_full = file->max_size && size > file->max_size / 8 * 7;
	consumer->caught_up = file->ended ? file->spool.closed : !capture_file_unwritten(file);
	return err;
}

struct error *capture_file_init(struct capture_file *file, u64 max_size, int fd, const char *name,
				const struct spool_drain *drain)
{
	static const struct consumer_ops ops = { .add = add, .update = update };
	struct error *err = spool_init(&file->spool, fd, name, drain);

	file->consumer = (struct consumer){ .ops = &ops, .fd = file->spool.writer.socket };
	file->max_size = max_size;
	return err   ?:
		       capture_writer_create(file->spool.queue, name, drain ? 0 : ZSTD_LEVEL,
					     &file->writer);
}

void capture_file_deinit(struct capture_file *file)
{
	capture_writer_destroy(file->writer);
	if (file->consumer.ops)
		spool_deinit(&file->spool);
}
