/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a journal has on disk, and the removal of the oldest of it. Segments go in order, so an
 * object can go with the last segment that refers to it.
 */
#ifndef NSDUMP_RECORD_JOURNAL_STORE_H
#define NSDUMP_RECORD_JOURNAL_STORE_H

#include "base/slice.h"
#include "record/journal/folder.h"

#define DISK_BLOCK 4096

struct stored_object {
	u64 name;
	u64 size;
	u64 last_segment; /* the number of the last that refers to it, or 0 */
	u32 users; /* the files that a later segment may need */
	bool is_intact; /* it was written since the store was opened */
};

struct journal_store {
	const struct journal_folder *folder;
	struct catalog catalog;
	struct table objects; /* by name */
	u64 used; /* bytes on disk */
	u64 in_use; /* of those, in objects that have users */
	u64 ceiling; /* for `used`, while the disk is short of room; else 0 */
	bool has_new_names; /* the folders need to be synced */
};

/* @folder stays the caller's. Deinit it on failure too. */
struct error *store_open(struct journal_store *store, const struct journal_folder *folder);
void store_deinit(struct journal_store *store);

/* The most that the journal may take at present. */
u64 store_limit(const struct journal_store *store);
/* Removes old segments, but never the last, until @bytes more fit. ENOSPC if they do not. */
struct error *store_make_room(struct journal_store *store, u64 bytes);
/* Removes the segments that are older than `keep`, and the objects that nothing needs. */
void store_expire(struct journal_store *store);
/* Makes the names of new files outlast a power cut. */
void store_sync_names(struct journal_store *store);

static inline struct journal_segment *store_last(const struct journal_store *store)
{
	return store->catalog.segments.len ?
		       &store->catalog.segments.at[store->catalog.segments.len - 1] :
		       NULL;
}

/* Creates the next segment, from its `wall`, `boot_id` and `start`. */
struct error *store_add_segment(struct journal_store *store, struct journal_segment segment,
				bool continues, int *fd);
/* The last segment's file has this size now. */
void store_resize_last(struct journal_store *store, u64 size);
void store_remove_last(struct journal_store *store);

/*
 * Appends @frames to the object *@held. If that is NULL, the object @name is to consist of them, and
 * the caller becomes its user. EFBIG if they will never fit.
 */
struct error *store_save(struct journal_store *store, u64 name, struct slice frames,
			 struct stored_object **held);
/* Harmless for NULL. */
void store_release(struct journal_store *store, struct stored_object *object);

/* In needs.c. A file spares the next recorder the reading of every segment for `last_segment`. */
void store_save_needs(const struct journal_store *store);
void store_load_needs(struct journal_store *store);

/* In seal.c. Rewrites the last segment, which has ended, in large chunks. It may do nothing. */
void store_seal_last(struct journal_store *store);

#endif
