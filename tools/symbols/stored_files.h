/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files that a stream carries. All zeros is an empty store. */
#ifndef NSDUMP_SYMBOLS_STORED_FILES_H
#define NSDUMP_SYMBOLS_STORED_FILES_H

#include <nsstatedump/records.h>

#include "base/error.h"
#include "base/table.h"
#include "base/vec.h"
#include "elf/extract.h"

struct stored_piece {
	u64 end; /* the length of the file's data with it */
	u64 time; /* when it entered the stream */
	s64 mtime; /* the file's, when the piece was read; or 0 */
};

struct stored_file {
	u64 id;
	struct buf data; /* does not change once the file is whole */
	VEC(struct stored_piece) pieces;
	bool has_gap;
	bool is_sealed; /* its data may not change any more */

	/* From its file record. */
	bool has_outcome;
	u32 kind; /* enum nsd_file_kind */
	u32 miss; /* enum nsd_miss */
	u64 same_as;
	u64 data_size;
	u64 size;
	s64 mtime;
	struct build_id build_id;
	char *path;
	char *detail;
};

struct stored_files {
	VEC(struct stored_file *) files;
	struct table by_id;
	struct table by_build_id; /* whole ELF files only */
};

/* Takes file and file_data records, and ignores others. */
struct error *stored_files_apply(struct stored_files *store, const struct nsd_header *rec);
void stored_files_deinit(struct stored_files *store);

/* The file whose data serves for @id; NULL if there is no record of it. */
const struct stored_file *stored_files_find(const struct stored_files *store, u64 id);
const struct stored_file *stored_files_find_build(const struct stored_files *store,
						  const struct build_id *id);
/* Whether the store has different programs with @id. */
bool stored_files_id_is_shared(const struct stored_files *store, struct extractor *extractor,
			       const struct build_id *id);

/* Whether @fd is another program than @file. */
bool stored_file_differs(const struct stored_file *file, struct extractor *extractor, int fd);
/* How many of its pieces had come by @time. */
size_t stored_pieces_at(const struct stored_file *file, u64 time);
/* False for NULL. */
bool stored_file_is_whole(const struct stored_file *file);

#endif
