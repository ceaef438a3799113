/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The places where a file can be found by its build id alone. */
#ifndef NSDUMP_SYMBOLS_BY_BUILD_ID_H
#define NSDUMP_SYMBOLS_BY_BUILD_ID_H

#include "base/table.h"
#include "elf/extract.h"
#include "symbols/options.h"

struct indexed_file;

/* Set the first two and zero the rest. */
struct id_search {
	const struct symbol_options *options;
	struct extractor *extractor;

	struct table index; /* of options->binaries: build_id_key() -> struct indexed_file */
	struct table alike; /* the ids whose indexed files are known to be of one build */
	struct table asked; /* of debuginfod, in vain */
	void *library;
	void *client;
};

/* Checks the options, and indexes the directories of binaries. */
struct error *id_search_start(struct id_search *search);
void id_search_deinit(struct id_search *search);

#define ID_SEARCH_PLACES 5

/*
 * Opens the program, or with @debug the debug file, that place number @place has for @id, and puts
 * its path in @path; or gives -1. The caller must still check the build id.
 * If different programs there have the id, it takes the one called @name, or fails with ENOTUNIQ.
 */
int id_search_open(struct id_search *search, const struct build_id *id, const char *name,
		   bool debug, int place, struct buf *path);

/* Appends perf's build-id cache. */
void id_search_add_cache(struct buf *path, const struct symbol_options *options);

#endif
