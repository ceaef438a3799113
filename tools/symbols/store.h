/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files that a stream carries. All zeros is an empty store. */
#ifndef NSDUMP_SYMBOLS_STORE_H
#define NSDUMP_SYMBOLS_STORE_H

#include <nsstatedump/records.h>

#include "base/error.h"
#include "base/table.h"
#include "base/vec.h"
#include "symbols/build_id.h"

struct stored_file {
	u64 id;
	struct buf data; /* does not change once the file is whole */
	VEC(u64) piece_ends; /* the length of `data` after each piece */
	bool has_gap;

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

struct store {
	VEC(struct stored_file *) files;
	struct table by_id;
	struct table by_build_id; /* whole ELF files only */
};

/* Takes file and file_data records, and ignores others. */
struct error *store_apply(struct store *store, const struct nsd_header *rec);
void store_deinit(struct store *store);

/* The file with this id, made empty if nothing has been seen of it. NULL without memory. */
struct stored_file *store_file(struct store *store, u64 id);
/* The file whose data serves for @id; NULL if there is no record of it. */
const struct stored_file *store_find(const struct store *store, u64 id);
const struct stored_file *store_find_build(const struct store *store, const struct build_id *id);

/* False for NULL. */
bool stored_file_is_whole(const struct stored_file *file);

#endif
