/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One process, as far as the recorder must know it. */
#ifndef NSDUMP_RECORD_PROCESSES_PROCESS_H
#define NSDUMP_RECORD_PROCESSES_PROCESS_H

#include "record/files/jit.h"
#include "record/files/mapped_files.h"
#include "record/files/roots.h"
#include "record/processes/moves.h"
#include "record/processes/runtime_set.h"

#define RECENT_MAPPINGS 4

/* Its file_id is a key of `struct mapped_files`, and so lasts from one recording to the next. */
struct recorded_mapping {
	struct mapping base;
	const struct unwind_table *table; /* its file's, once that was found */
	bool sampled;
	bool is_likely_runtime; /* by its name */
	char path[];
};

struct recorded_process {
	s32 pid;
	struct nsd_level innermost; /* zeros if not known */
	u32 mnt_ns;
	u64 start_time;
	u64 start_boottime;
	u64 generation; /* unique to this process running this program */
	u64 seen; /* when a record last told that it lives */
	u64 ended; /* or 0 */
	bool has_mappings; /* all of them are in the stream, or asked for */
	bool has_program; /* so are its command line and its root */
	bool is_own; /* the recorder, or its descendant without an exec */
	bool in_exec; /* perf has told of an exec, and its event is still to come */
	struct address_space *space;
	struct root *root; /* or NULL */
	struct jit *jit; /* NULL until it maps anonymous code */
	struct jit *jitdumps[JITDUMPS_MAX]; /* those that it has mapped itself; any may be NULL */
	unsigned int next_jitdump;
	struct runtime_search *search; /* NULL until its runtime is asked for */
	struct moves moves;
	/* Addresses of the latest mappings that the module reported, and perf will report again. */
	u64 recent[RECENT_MAPPINGS];
	unsigned int next_recent;
};

struct file_origin process_origin(const struct recorded_process *process);

/* Asks for the mapping's file, the first time. It was there at @time. */
struct recorded_mapping *mapping_need(struct mapping *base, struct mapped_files *files,
				      const struct file_origin *origin, u64 time);
/* Asks for the files that the sample touches, unless it is yet to be unwound here. */
void process_add_sample(struct recorded_process *process, struct mapped_files *files,
			const struct nsd_sample *sample);

/* The size of the range from *@start on that covers the files which mapping_need() has not had. */
u64 space_find_unsampled(const struct address_space *space, const struct mapped_files *files,
			 u64 *start);
/* Keeps the files of @space through the next sweep. One that was out of reach is tried again. */
void space_keep_files(const struct address_space *space, struct mapped_files *files);

/* The place of the jitdump that it has mapped at @address, or NULL. */
struct jit **process_find_jitdump(struct recorded_process *process, u64 address);
/* Calls @visit for its JIT map and each of its jitdumps. */
void process_visit_jits(const struct recorded_process *process,
			void (*visit)(struct jit *jit, struct file_origin origin));
/* Saves the rest of one of those, and empties its place. Passes NULL and an empty place over. */
void process_finish_jit(const struct recorded_process *process, struct jit **jit);
void process_finish_jits(struct recorded_process *process);

/* It has ended: drops the holds that no sample has asked for, and soon those of its jitdumps. */
void process_leave_files(struct recorded_process *process, struct mapped_files *files);
/* For an exec or an exit. */
void process_clear(struct recorded_process *process);

#endif
