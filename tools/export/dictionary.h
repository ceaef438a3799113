/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The tables that pprof and OTLP have in common: strings, functions, mappings and locations, each
 * without repeats. A string's number is its index. The id of anything else is its index plus 1, and
 * 0 is none.
 */
#ifndef NSDUMP_EXPORT_DICTIONARY_H
#define NSDUMP_EXPORT_DICTIONARY_H

#include "base/intern.h"
#include "profile/profile.h"

/* None of these has padding, so that they can be hashed. */
struct dictionary_function {
	u32 name, system_name, source;
};

struct dictionary_mapping {
	u64 start, limit, offset;
	u32 path, build_id;
};

struct dictionary_line {
	u32 function, line;
};

struct dictionary_location {
	u64 address;
	u32 mapping; /* 0 for a mark */
	u16 language; /* enum nsd_language */
	u16 is_kernel;
	struct dictionary_line lines[]; /* the inlined functions, and then their caller */
};

/* Set the first two, and zero the rest. */
struct dictionary {
	const struct profile *profile;
	bool has_addresses; /* and mangled names. Without them, frames of one line are one location */
	struct intern strings, functions, mappings, locations;
	size_t bytes; /* the most that these take in either format */
	bool failed; /* for want of memory */

	/* Private. */
	struct table by_frame; /* -> the location that is this frame alone */
	struct buf location, text;
};

void dictionary_deinit(struct dictionary *dictionary);

/* @text is users' text. The empty string is number 0. */
u32 dictionary_string(struct dictionary *dictionary, const char *text);
/* The id of the mapping that one of the profile's frames lies in. */
u32 dictionary_mapping(struct dictionary *dictionary, u32 frame);
/* The id of a location that is only a name. */
u32 dictionary_mark(struct dictionary *dictionary, const char *name);
/* Appends the ids of the first @count of @frames to @ids, as varints. */
void dictionary_add_frames(struct dictionary *dictionary, const u32 *frames, u32 count,
			   struct buf *ids);

/* Appends each line of the location with this index as a Line, which is the same in both formats. */
void dictionary_add_lines(const struct dictionary *dictionary, u32 index, struct buf *out,
			  u32 field);
/* Appends the table of strings, after which no more can be added. */
void dictionary_add_strings(const struct dictionary *dictionary, struct buf *out, u32 field);

#endif
