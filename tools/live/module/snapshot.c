// SPDX-License-Identifier: LGPL-2.1-or-later
#include "live/module/snapshot.h"

#include <errno.h>

#include "live/module/device.h"

struct snapshot {
	struct source source;
	struct device device;
	struct record_queue queue; /* the start record, and later the end record */
	bool dumped;
};

static struct error *snapshot_next(struct source *source, const struct nsd_header **rec)
{
	struct snapshot *snapshot = container_of(source, struct snapshot, source);
	struct device *device = &snapshot->device;
	struct error *err;

	if (!device_peek(device)) {
		if (snapshot->queue.buf.failed)
			return error_oom();
		*rec = record_queue_pop(&snapshot->queue);
		source->ended = !*rec && snapshot->dumped;
		if (*rec || source->ended)
			return NULL;
		err = device_fill(device);
		if (err)
			return err;
		if (!device_peek(device))
			return error_new(EIO,
					 NSD_DEVICE_PATH " ended in the middle of a statedump");
	}
	err = device_take(device, rec);
	if (!err && (*rec)->id == NSD_DUMP_END) {
		snapshot->dumped = true;
		record_put(&snapshot->queue.buf, NSD_STREAM_END, NULL, (*rec)->timestamp);
	}
	return err;
}

static void snapshot_destroy(struct source *source)
{
	struct snapshot *snapshot = container_of(source, struct snapshot, source);

	device_close(&snapshot->device);
	buf_deinit(&snapshot->queue.buf);
	free(snapshot);
}

static const struct source_ops snapshot_ops = { .next = snapshot_next,
						.destroy = snapshot_destroy };

struct error *snapshot_open(u32 buffer_size, struct source **ret)
{
	struct snapshot *snapshot = calloc(1, sizeof(*snapshot));
	struct error *err;

	if (!snapshot)
		return error_oom();
	snapshot->source = (struct source){ .ops = &snapshot_ops, .fd = -1 };
	err = device_open(&snapshot->device);
	if (!err)
		err = device_start_dump(&snapshot->device, buffer_size, NSD_DUMP_ASKED);
	if (err) {
		snapshot_destroy(&snapshot->source);
		return err;
	}
	device_put_start(&snapshot->device, 0, &snapshot->queue.buf);
	*ret = &snapshot->source;
	return NULL;
}
