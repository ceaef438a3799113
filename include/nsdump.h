/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * libnsdump: which task an id means, in any PID namespace, at any moment.
 *
 * Times are nanoseconds on CLOCK_MONOTONIC of the initial time namespace. A namespace is named by
 * its ns_id, which unlike its inode number is never reused within a session.
 *
 * Functions return a negative errno value on failure. The library never prints, exits, starts a
 * thread or touches a signal.
 *
 * Threads: sessions are independent. Any number of threads may call the functions that take a
 * const session at once; a call that takes a non-const one needs the session to itself. The const
 * functions neither allocate nor make system calls.
 *
 * Structs may grow. Set `size` to the struct's size before the call, and no more is written.
 */
#ifndef NSDUMP_H
#define NSDUMP_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define NSDUMP_HOST 1U /* the ns_id of level 0: the host, or a containerised reader's own */
#define NSDUMP_ANY_TIME UINT64_MAX
#define NSDUMP_NOT_ENDED UINT64_MAX

struct nsdump;

/* NULL without memory. A session is opened once. */
struct nsdump *nsdump_new(void);
void nsdump_free(struct nsdump *session);

/* Why the last call with a non-const session failed, and the cure. May hold users' text. */
const char *nsdump_error(const struct nsdump *session);
const char *nsdump_version(void);

#define NSDUMP_FOLLOW 0x1 /* keep up with births and exits; needs the module or BPF */
#define NSDUMP_NEED_MODULE 0x2 /* fail rather than fall back to BPF or /proc */

/* All three return at once: nsdump_poll() or nsdump_sync() does the reading. */
int nsdump_open_live(struct nsdump *session, unsigned int flags);
/* "-" is standard input. Of a journal's folder it reads the last boot, as far as that is written. */
int nsdump_open_capture(struct nsdump *session, const char *path);
/*
 * Reads only those segments of the journal in the folder @path that the window needs. @since and
 * @until are nanoseconds since 1970; 0 and NSDUMP_ANY_TIME leave an end open. A session has one
 * boot, so of a window with several it reads the last, and a note says so. nsdump_get_status()
 * tells the boot, and how to convert times. -ENODATA if nothing was recorded in the window.
 */
int nsdump_open_journal(struct nsdump *session, const char *path, uint64_t since, uint64_t until);

/*
 * How long ended tasks are remembered; 0 is for ever. The default is 10 minutes with
 * NSDUMP_FOLLOW, and otherwise for ever.
 */
void nsdump_set_history(struct nsdump *session, uint64_t nanoseconds);

enum nsdump_progress {
	NSDUMP_END = 0, /* the stream has ended */
	NSDUMP_WAIT = 1, /* call again when nsdump_fd() is readable */
	NSDUMP_MORE = 2, /* call again without waiting */
};

/* For the caller's own poll loop; -1 if the session never has to wait. */
int nsdump_fd(const struct nsdump *session);
/* Takes in a bounded number of records. Waits for no event. Returns an enum nsdump_progress. */
int nsdump_poll(struct nsdump *session);
/*
 * Polls and waits until everything up to @time is known, or the stream ends. NSDUMP_ANY_TIME is
 * now with NSDUMP_FOLLOW, and otherwise the end. -ETIMEDOUT after @timeout_ms, unless that is -1.
 */
int nsdump_sync(struct nsdump *session, uint64_t time, int timeout_ms);

#define NSDUMP_STATUS_MODULE 0x1 /* the records came from the module */
#define NSDUMP_STATUS_FOLLOWS 0x2 /* they include births and exits */
#define NSDUMP_STATUS_ENDED 0x4
#define NSDUMP_STATUS_COMPLETE 0x8 /* ended, and neither cut short nor damaged */
#define NSDUMP_STATUS_BPF 0x10 /* the records came from BPF */

struct nsdump_status {
	uint32_t size;
	uint32_t flags; /* NSDUMP_STATUS_* */
	uint64_t first_time;
	uint64_t known_until; /* everything up to this time has been taken in */
	uint64_t forgotten_before; /* tasks that ended earlier may have been forgotten */
	uint64_t lost_events; /* while this is not 0, short-lived tasks may be missing */
	uint64_t damaged_bytes;
	int64_t realtime_offset; /* added to a time near known_until, gives the wall clock; or 0 */
	uint64_t unrecorded; /* how long nothing was recorded, from first_time to known_until */
	char boot_id[40]; /* empty if not known */
};

int nsdump_get_status(const struct nsdump *session, struct nsdump_status *status);
/* The stream's warnings, such as what /proc lacks. NULL past the last. */
const char *nsdump_note(const struct nsdump *session, size_t index);

/*
 * The ns_id for "host", an inode number, task:PID, id:N, a path such as /proc/1/ns/pid, or a
 * container's name or id. -ENOENT if none matches at @time, -ENOTUNIQ if several do. Each run of a
 * restarted container has its own ns_id, and @time chooses among them.
 */
int nsdump_find_namespace(struct nsdump *session, const char *name, uint64_t time, uint32_t *ns_id);

/*
 * The id in namespace @to of the task that had @id in namespace @from at @time. Pids and tids alike.
 * For 100 ms after a task's exit its id still means it, unless another task has taken that.
 * Returns the id, or 0 if the task has none there, or:
 *
 *   -ESRCH     no task had that id then
 *   -ENOTUNIQ  with NSDUMP_ANY_TIME, the id has meant several tasks: see nsdump_lookup()
 *   -EAGAIN    @time is past known_until: poll and ask again
 *   -ESTALE    no task is known, and @time is before forgotten_before
 *   -ENOENT    no such namespace
 */
int32_t nsdump_translate(const struct nsdump *session, uint32_t from, uint32_t to, int32_t id,
			 uint64_t time);

#define NSDUMP_TASK_KERNEL 0x1
#define NSDUMP_TASK_END_GUESSED 0x2 /* its exit was missed: it ended at end_time or before */

struct nsdump_task {
	uint32_t size;
	uint32_t flags; /* NSDUMP_TASK_* */
	uint64_t start_time;
	uint64_t end_time;
	int64_t monotonic_offset; /* what its time namespace adds to CLOCK_MONOTONIC */
	uint32_t ns_id; /* its own namespace */
	uint32_t level; /* of that namespace: the arrays are filled from 0 to this level */
	uint32_t uid; /* UINT32_MAX if not known */
	char name[16];
	int32_t tid[33];
	int32_t pid[33];
	int32_t ppid[33]; /* 0 where the parent has no id */
};

/*
 * Candidate @index, latest first, for @id in namespace @ns_id at @time. Returns how many candidates
 * there are, and fills @task if @index is less. Fails like nsdump_translate().
 */
int nsdump_lookup(const struct nsdump *session, uint32_t ns_id, int32_t id, uint64_t time,
		  size_t index, struct nsdump_task *task);

struct nsdump_namespace {
	uint32_t size;
	uint32_t ns_id;
	uint32_t parent_id; /* 0 at level 0 */
	uint32_t level;
	uint64_t inode; /* 0 if not known */
	uint64_t start_time;
	uint64_t end_time;
	/* Never NULL. Valid until the next call with a non-const session. */
	const char *container_runtime;
	const char *container_id;
	const char *container_name; /* under Kubernetes, NAMESPACE/POD/CONTAINER */
	const char *container_image;
};

int nsdump_get_namespace(const struct nsdump *session, uint32_t ns_id, struct nsdump_namespace *ns);

/*
 * What existed at @time, or with NSDUMP_ANY_TIME all that is remembered. Start with *@cursor at 0.
 * Returns 1, or 0 after the last. Polling makes a cursor skip entries, so start again after it.
 */
int nsdump_next_task(const struct nsdump *session, uint64_t time, size_t *cursor,
		     struct nsdump_task *task);
int nsdump_next_namespace(const struct nsdump *session, uint64_t time, size_t *cursor,
			  struct nsdump_namespace *ns);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
