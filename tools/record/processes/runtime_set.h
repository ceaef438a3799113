/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds which processes have a language's runtime, and tells that runtime of them. */
#ifndef NSDUMP_RECORD_PROCESSES_RUNTIME_SET_H
#define NSDUMP_RECORD_PROCESSES_RUNTIME_SET_H

#include <poll.h>

#include "record/files/mapped_files.h"
#include "stacks/runtime.h"

struct recorded_process;
struct sampler;

/* What is known of one process's runtime. The process and its waiting samples share it. */
struct runtime_search {
	struct runtime_process process;
	const struct runtime *likely; /* by the name of a file, or NULL */
	size_t users;
	u64 version, files_seen; /* of the address space and of the set, when none was found */
};

/* A process as it was at some time, and so a way to its files. */
struct process_view {
	struct address_space *space; /* or NULL */
	struct runtime_search *search; /* or NULL */
	struct file_origin origin;
	u64 time;
};

/* All zeros but for `files` is one that looks for no runtime. */
struct runtime_set {
	struct runtime_host host;
	struct mapped_files *files;
	struct sampler *sampler;
	struct source *waits; /* or NULL */
	struct runtime_reader *readers[RUNTIMES_MAX];
	VEC(struct process_view) expected; /* whose likely files are being looked at */
	u64 files_seen; /* how often a mapping turned out to be of a runtime's file */
	struct table noted; /* hashes of the notes */
};

void runtimes_enable(struct runtime_set *set, struct sampler *sampler, struct source *waits);
/* After the last process and view have gone, but for those in `expected`. */
void runtimes_deinit(struct runtime_set *set);

/* Borrows from @process. The other two take and drop references, for a view that is kept. */
struct process_view process_view_of(struct runtime_set *set, struct recorded_process *process,
				    u64 time);
void process_view_get(const struct process_view *view);
void process_view_put(const struct process_view *view);
/* The process has ended, or begins another program. */
void runtime_search_end(struct runtime_search **search);

/* Sets the `table` of a recorded_mapping. False while that is being made. */
bool runtimes_find_table(struct runtime_set *set, const struct process_view *view,
			 struct mapping *mapping);
/* Settles the view's runtime, or else returns the mapping whose table that has to wait for. */
struct mapping *runtimes_search(struct runtime_set *set, const struct process_view *view);
/* @process has just mapped @mapping. */
void runtimes_add_mapping(struct runtime_set *set, struct recorded_process *process,
			  struct mapping *mapping);

/* At each step. No sample from before @horizon is left to unwind. */
void runtimes_pump(struct runtime_set *set, u64 horizon);
void runtimes_fds(const struct runtime_set *set, struct pollfd fds[RUNTIMES_MAX]);
/* Whether samples would have more frames if they began a little later. */
bool runtimes_are_starting(const struct runtime_set *set);
/* Whether samples should be fetched from the kernel sooner than usual. */
bool runtimes_are_eager(const struct runtime_set *set);
/* Before a sweep. */
void runtimes_keep_files(struct runtime_set *set);

#endif
