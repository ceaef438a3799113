/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which function a jitdump has at an address, at a given time. */
#ifndef NSDUMP_SYMBOLS_JITDUMP_H
#define NSDUMP_SYMBOLS_JITDUMP_H

#include "base/error.h"
#include "base/slice.h"
#include "base/vec.h"

/* A function came to these addresses, or, without a name, left them. */
struct jit_code {
	u64 start, end;
	u64 time;
	const char *name; /* or NULL */
	u32 pid; /* as the writer knows itself */
};

/* All zeros is an empty one. Its times are on the writer's clock. */
struct jitdump {
	VEC(struct jit_code) code; /* in the order of the file */
	u32 pid; /* of the process that began the file */
	u64 first_time, last_time; /* of its code */
	bool arch_timestamps;
	bool unflushed; /* the writer had more, which is later than all of this */
	s64 complete_at; /* and later than this, since the epoch; or 0 */

	/* Private. */
	char *data;
	VEC(struct jit_cell) cells;
	u64 levels;
};

/* Once for a jitdump, with its reduced form. Takes all that comes before any damage. */
struct error *jitdump_parse(struct jitdump *dump, struct slice reduced);
void jitdump_deinit(struct jitdump *dump);

struct jitdump_query {
	u64 address;
	u32 pid; /* the sampled process, as it knows itself */
	u64 time; /* the sample's */
	u64 born; /* what other processes wrote before this, it has by fork */
	bool undated; /* those two are not known, so all its code at the address must have one name */
};

/* NULL if nothing was there, or, with *@ambiguous set, if that is in doubt. */
const struct jit_code *jitdump_find(const struct jitdump *dump, const struct jitdump_query *query,
				    bool *ambiguous);

/* Whether @address is where the functions that are yet to be flushed most likely went. */
bool jitdump_is_next_to_fill(const struct jitdump *dump, u64 address);

#endif
