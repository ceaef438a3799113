/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One process's address space, as far as the recorder must know it. For spaces.c. */
#ifndef NSDUMP_RECORD_SPACE_H
#define NSDUMP_RECORD_SPACE_H

#include "record/files.h"
#include "record/jit.h"
#include "record/moves.h"
#include "record/roots.h"

#define SPACE_RECENT 4

struct region {
	u64 start;
	u64 end;
	u64 file_id;
	bool asked; /* a sample has touched it */
};

struct space {
	s32 pid;
	struct nsd_level innermost; /* zeros if not known */
	u32 mnt_ns;
	u64 start_time;
	u64 start_boottime;
	u64 generation; /* unique to this process running this program */
	u64 seen; /* when a record last told that it lives */
	u64 ended; /* or 0 */
	bool known; /* all its mappings are in the stream */
	bool announced; /* so is its command line */
	bool in_exec; /* perf has told of an exec, and its event is still to come */
	struct root *root; /* or NULL */
	struct jit *jit; /* NULL until it maps anonymous code */
	struct moves moves;
	/* The mappings whose files are not settled, by address. */
	VEC(struct region) idle;
	/* Addresses of the latest mappings that the module reported, and perf will report again. */
	u64 recent[SPACE_RECENT];
	unsigned int next_recent;
};

struct origin space_origin(const struct space *space);
/* Among the idle ones, or NULL. */
const struct region *space_region(const struct space *space, u64 address);

/* These two give false when memory runs out. */
bool space_add_region(struct space *space, struct files *files, struct region region);
bool space_inherit(struct space *space, const struct space *creator, const struct files *files);

/* Asks for the files that the sample touches. */
void space_add_sample(struct space *space, struct files *files, const struct nsd_sample *sample);

/* Saves the rest of its JIT map. Takes @hold over, which has its /tmp, or is 0. */
void space_finish_jit(struct space *space, u64 hold);
/* It has ended: drops the holds that no sample has asked for. */
void space_leave_files(struct space *space, struct files *files);
/* For an exec or an exit. */
void space_clear(struct space *space, struct files *files);

#endif
