/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows every process's mappings, and writes all that it takes to name its frames. */
#ifndef NSDUMP_RECORD_SPACES_H
#define NSDUMP_RECORD_SPACES_H

#include "record/space.h"

struct spaces {
	struct store *store;
	struct roots roots;
	struct files files;
	struct table by_pid;
	struct space *sampled; /* the last sample's, or NULL */
	u64 last_generation;
	u64 dump_began;
	u64 scan_ended; /* on the real clock, which is ahead of the stream */
	bool omit_host; /* its mounts tell of other containers */
	bool in_doubt; /* records were lost, so /proc must be read again */
	u64 doubt_settled;
};

/* @spaces starts as all zeros. Deinit it once no job is left. */
void spaces_init(struct spaces *spaces, struct store *store);
void spaces_deinit(struct spaces *spaces);

/* Starts on a held file ahead of its turn in the stream, so that its mount is free sooner. */
void spaces_preview(void *context, struct nsd_header *header);
/* False while helpers are reading the mappings that must come before @rec. */
bool spaces_can_take(struct spaces *spaces, const struct nsd_header *rec);
/* Takes each record about tasks, dumps and losses after it was written. */
void spaces_follow(struct spaces *spaces, const struct nsd_header *rec);
/* Takes an NSD_MAP, NSD_MAPPED or NSD_PROGRAM, and writes what is to stand in its place. */
void spaces_convert(struct spaces *spaces, const struct nsd_header *rec);
/* The process has dropped its address space for a new program. */
void spaces_begin_exec(struct spaces *spaces, s32 pid);
/* Takes a sample before it is written. */
void spaces_add_sample(struct spaces *spaces, const struct nsd_sample *sample);

/* To be called a few times a second. */
void spaces_poll(struct spaces *spaces);
/* Saves the rest of every JIT map. */
void spaces_finish(struct spaces *spaces);

/* Between spaces.c, mappings.c and programs.c. The first gives NULL without memory. */
struct space *spaces_get(struct spaces *spaces, s32 pid);
void mappings_put(struct spaces *spaces, struct space *space, const struct mapping *mapping,
		  u64 file_id, u32 flags);
void mappings_add(struct spaces *spaces, const struct nsd_map *rec);
void mappings_add_held(struct spaces *spaces, const struct nsd_mapped *rec);
/* From the @lines of its /proc/PID/maps, and the target of its /proc/PID/root. */
void mappings_add_listed(struct spaces *spaces, struct space *space, char *lines, const char *root);
void programs_add_held(struct spaces *spaces, const struct nsd_program *rec);
void programs_add_host(struct spaces *spaces);

#define ASK_MAPPINGS 0x1
#define ASK_PROGRAM 0x2
#define ASK_IN_DUMP 0x4
/* Has a helper read these of the process from /proc. */
void programs_ask(struct spaces *spaces, struct space *space, u32 what);

#endif
