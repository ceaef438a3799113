/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A source produces a stream of valid records in time order: the device, /proc, perf's rings, a
 * capture, an imported file, or several of these merged.
 *
 * A whole stream opens with NSD_STREAM_START and, unless it was cut short, closes with
 * NSD_STREAM_END. Whatever the user should know travels in it, as NSD_NOTE and NSD_LOST.
 * Consumers skip the ids that they do not know.
 */
#ifndef NSDUMP_CAPTURE_SOURCE_H
#define NSDUMP_CAPTURE_SOURCE_H

#include "capture/record.h"

struct source;

struct source_ops {
	/*
	 * Gives the next record, valid until the next call. Gives NULL when there is none for
	 * now, or, having set `ended`, none any more.
	 */
	struct error *(*next)(struct source *source, const struct nsd_header **rec);
	/* Optional: asks a live source to deliver what it has and end. */
	void (*stop)(struct source *source);
	void (*destroy)(struct source *source);
};

/* Embedded in each implementation's own struct. */
struct source {
	const struct source_ops *ops;
	/* Readable when next() is worth calling again; -1 if it never has to be waited for. */
	int fd;
	bool ended;
	/* When next() gives NULL: no later record will be stamped before this time. */
	u64 horizon;
	/* The source that this one wraps, or NULL. It is stopped and destroyed with this one. */
	struct source *inner;
};

static inline struct error *source_next(struct source *source, const struct nsd_header **rec)
{
	*rec = NULL;
	return source->ended ? NULL : source->ops->next(source, rec);
}

/* Waits for the source's descriptor, a signal or @timeout_ms (-1: no limit). */
struct error *source_wait(struct source *source, int timeout_ms);
/* source_next() that waits: NULL only at the end. */
struct error *source_read(struct source *source, const struct nsd_header **rec);

void source_stop(struct source *source);
void source_destroy(struct source *source);

/*
 * Allocates a zeroed struct of @size bytes that begins with a source, which wraps @inner. Takes
 * @inner over, also when it gives NULL for want of memory.
 */
void *source_wrap(struct source *inner, const struct source_ops *ops, size_t size);
/* Ends a constructor: destroys @source if there is an @err, or else sets *@ret. Returns @err. */
struct error *source_give(struct source *source, struct error *err, struct source **ret);

/* For CLEANUP(). */
void source_cleanup(struct source **source);

/* "module", "procfs" and so on, for an enum nsd_source. */
const char *source_kind_name(u32 kind);

#endif
