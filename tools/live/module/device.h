/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A session of /dev/nsstatedump. <nsstatedump/abi.h> describes what it can be asked. */
#ifndef NSDUMP_LIVE_MODULE_DEVICE_H
#define NSDUMP_LIVE_MODULE_DEVICE_H

#include <nsstatedump/abi.h>

#include "capture/record.h"

struct device {
	int fd; /* non-blocking */
	struct nsd_info info; /* as of device_open(), or the last device_read_clocks() */

	/* Private: what was read and not yet taken. */
	char *data;
	size_t next;
	size_t len;
	struct buf scratch;
};

#define DEVICE_NONE ((struct device){ .fd = -1 })

/*
 * Opens a session and checks its ABI. The error names the cause and the cure, with the codes of
 * live_open(). device_close() is harmless after a failure, and on DEVICE_NONE.
 */
struct error *device_open(struct device *device);
void device_close(struct device *device);

/* @buffer_size 0 is the module's default. */
struct error *device_start_dump(struct device *device, u32 buffer_size,
				enum nsd_dump_reason reason);
struct error *device_start_following(struct device *device, u32 buffer_size);

/* The next record without taking it, or NULL if none has been read. Only its header is usable. */
static inline const struct nsd_header *device_peek(const struct device *device)
{
	return device->next < device->len ? (const void *)(device->data + device->next) : NULL;
}

/* Reads once, unless records are left. Never waits. */
struct error *device_fill(struct device *device);
/* Takes the record that device_peek() showed. It is valid until the next fill or take. */
struct error *device_take(struct device *device, const struct nsd_header **rec);

/* Appends the NSD_REFRESH about @tid to @out, where *@answer then points. */
struct error *device_query(struct device *device, s32 tid, struct buf *out,
			   const struct nsd_header **answer);

struct error *device_now(const struct device *device, u64 *now);
struct error *device_read_clocks(struct device *device);
/* The offsets in `info`. */
struct nsd_clocks device_clocks(const struct device *device);

/* Appends the start record of a stream from this session, with @flags besides its own. */
void device_put_start(const struct device *device, u32 flags, struct buf *out);

#endif
