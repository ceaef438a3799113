/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The search for one mapped file: checking a candidate, and taking it if it is right. */
#ifndef NSDUMP_SYMBOLS_SEARCH_H
#define NSDUMP_SYMBOLS_SEARCH_H

#include "symbols/finder_internal.h"

#define CURE_BY_PATH "name a copy of the process's root with --symfs"

struct file_search {
	struct finder *finder;
	const struct file_query *query;
	const struct stored_file *stored; /* what the recorder knew, or NULL */
	const struct mounts *mounts; /* NULL for a process of the host */
	struct found_file *found;
	struct error *err;
};

static inline bool search_is_over(const struct file_search *search)
{
	return search->err || search->found->binary;
}

/* The mapped file's name, or NULL if several files had its path. */
const char *search_name(const struct file_search *search);
/* How the user can supply the file, given what is known of it. */
const char *search_cure(const struct file_search *search);
/* Notes why a candidate was not taken. The first reason stays. */
void search_refuse(struct file_search *search, enum profile_miss kind, const char *where,
		   const char *why);

/* Whether the user has supplied debug files, whose DWARF is then worth reading. */
bool search_wants_lines(const struct symbol_options *options);
/* False on a miss or an error. */
bool search_extract(struct file_search *search, int fd, u32 flags, struct extract_result *result);

/* @file may be NULL. */
void search_try_stored(struct file_search *search, const struct stored_file *file);
/* Takes @fd over, which may be -1 with errno. Checks found->build_id, if that is set. */
void search_try_file(struct file_search *search, int fd, const char *origin);

#endif
