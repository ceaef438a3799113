/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The stage that follows every process's address space. Its input has perf's and the module's own
 * accounts of mappings and programs. Its output has NSD_MAP, NSD_PROCESS and NSD_CMDLINE in their
 * place, each before the samples that need it, and it asks for the files that samples touch.
 */
#ifndef NSDUMP_RECORD_PROCESSES_PROCESS_TRACKER_H
#define NSDUMP_RECORD_PROCESSES_PROCESS_TRACKER_H

#include "capture/source.h"
#include "record/processes/process.h"

struct process_tracker {
	struct source source; /* ends once its input has, and helpers have nothing more to add */
	struct mapped_files files;
	struct runtime_set runtimes;
	struct recorded_process *sampled; /* of the last sample with user frames, or NULL */
	s32 own_pid; /* it and its helpers are not unwound, which spares parsing their files; or 0 */
	bool omit_host; /* its mounts tell of other containers */
	bool hurried; /* no record waits for a helper any more */

	/* Private to this folder. */
	struct source *input;
	struct record_context *context;
	struct record_queue made;
	const struct nsd_header *waiting; /* taken from the input, and waiting for a helper */
	struct roots roots;
	struct table by_pid;
	u64 last_generation;
	u64 dump_began;
	u64 scan_ended; /* on the real clock, which is ahead of the stream */
	u64 last_rescan;
	bool lost_mappings; /* so /proc must be read again */
	bool has_dumped;
	bool finished;
};

/* @tracker starts as all zeros. @input stays the caller's. Deinit it once no job is left. */
void process_tracker_init(struct process_tracker *tracker, struct record_context *context,
			  struct source *input);
void process_tracker_deinit(struct process_tracker *tracker);

/* To be called a few times a second. */
void process_tracker_poll(struct process_tracker *tracker);
/* Forgets the files that nothing has mapped since the last call. See unwinder_keep_files(). */
void process_tracker_sweep(struct process_tracker *tracker);
/* Starts on a held file ahead of its turn in the stream, so that its mount is free sooner. */
void process_tracker_preview(void *context, struct nsd_header *header);

/* Between the files of this folder. The first gives NULL without memory. */
struct recorded_process *tracker_get(struct process_tracker *tracker, s32 pid);
/* @mapping's file_id is a key of `files`, or 0. @flags are NSD_MAP_*. */
void mappings_put(struct process_tracker *tracker, struct recorded_process *process,
		  const struct mapping *mapping, u32 flags);
void mappings_add(struct process_tracker *tracker, const struct nsd_map *rec);
void mappings_add_held(struct process_tracker *tracker, const struct nsd_mapped *rec);
/* From the @lines of its /proc/PID/maps, and the target of its /proc/PID/root. */
void mappings_add_listed(struct process_tracker *tracker, struct recorded_process *process,
			 char *lines, const char *root);
void programs_add_held(struct process_tracker *tracker, const struct nsd_program *rec);
void programs_add_host(struct process_tracker *tracker);

#define ASK_MAPPINGS 0x1
#define ASK_PROGRAM 0x2
#define ASK_IN_DUMP 0x4
/* Has a helper read these of the process from /proc. */
void programs_ask(struct process_tracker *tracker, struct recorded_process *process, u32 what);

#endif
