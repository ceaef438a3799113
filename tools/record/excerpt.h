/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows a stream, and can begin a new one at any moment of it. The new stream opens with the tasks
 * that live then. It has a mapping, a kernel function, a frame or a file only once a sample needs that, since
 * most processes of a busy machine are never sampled.
 */
#ifndef NSDUMP_RECORD_EXCERPT_H
#define NSDUMP_RECORD_EXCERPT_H

#include "capture/runtime_frame.h"
#include "model/restate.h"
#include "record/excerpt_cgroups.h"
#include "stacks/address_space.h"

/* An address space, and as much of it as the new stream's reader has been told. */
struct told_space {
	struct address_space *real;
	struct address_space *told;
};

/* Embedded in its user's struct. All zeros but for the functions is a new one. */
struct excerpt {
	/* Takes the new stream's records. */
	void (*put)(struct excerpt *excerpt, const struct nsd_header *rec);
	/* The last record that was put refers to this file. Files do not pass through here. */
	void (*need_file)(struct excerpt *excerpt, u64 file_id);
	/* Optional. Whether the mappings and mounts of this process may be told now. */
	bool (*shows)(struct excerpt *excerpt, s32 pid);
	bool is_open; /* records are being put. The user may clear this at any time */
	struct model *model; /* of the last few seconds; NULL before the first record */
	u64 now;

	/* Private. */
	struct buf start; /* the stream's start record */
	struct buf lasting; /* the records that every new stream repeats */
	struct buf made;
	struct table processes; /* by pid */
	struct told_space kernel;
	struct table frames[2]; /* runtimes' frame records by id: the latest, and those before */
	size_t nr_latest_frames;
	struct told_frames told_frames;
	struct watched_cgroups cgroups;
	u64 pruned;
	bool failed;
};

void excerpt_deinit(struct excerpt *excerpt);

/* Takes the next record of the stream, which is not its end, nor about a file's data or outcome. */
struct error *excerpt_add(struct excerpt *excerpt, const struct nsd_header *rec);

/* Opens a new stream at @time, which is not before the last record's, nor in a statedump. */
struct error *excerpt_begin(struct excerpt *excerpt, u64 time);
void excerpt_end(struct excerpt *excerpt, u64 time);

/* Adds the ids of the files that a later sample could need. False without memory. */
bool excerpt_list_files(const struct excerpt *excerpt, struct table *ids);

#endif
