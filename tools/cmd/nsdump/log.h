/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the parts of nsdump log share. A command line, a container's name and the last of a process's
 * accounts all come after the event that they belong to, so events are queued and printed later.
 */
#ifndef NSDUMP_CMD_NSDUMP_LOG_H
#define NSDUMP_CMD_NSDUMP_LOG_H

#include "base/output.h"
#include "cmd/common/load.h"

struct log_entry {
	u64 time;
	u16 id; /* NSD_FORK, NSD_EXEC, NSD_EXIT, NSD_LOST, or NSD_RESUME for any gap */
	const struct task *leader; /* NULL for a loss or a gap */
	u64 lost, lost_since;
	size_t gap; /* its index in the model */
};

struct task_log {
	struct loaded loaded;
	VEC(struct log_entry) queue;
	struct output out;
	struct buf label;
	bool only_failed, as_json;
	bool follows;
	bool needs_heading;
	size_t label_width, ids_width; /* of the columns; they only grow */
	size_t gaps_queued;
	u64 unknown_ends; /* that --failed could not judge */
};

/* A load_visitor. The model must keep what is queued. */
struct error *log_add(void *context, const struct model *model, const struct nsd_header *rec,
		      const struct task_state *state);
/* Prints those of the entries before @time that are selected, and drops them all. */
struct error *log_print(struct task_log *log, u64 time);

/* Reads, prints and forgets as it goes, until the stream ends or a signal comes. */
struct error *log_follow(struct task_log *log, const struct load_options *options);

#endif
