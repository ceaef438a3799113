/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A job is work that a container's files could make slow or endless. It runs in a helper process,
 * which can be killed; the recorder itself never opens or closes such a file.
 */
#ifndef NSDUMP_RECORD_JOB_H
#define NSDUMP_RECORD_JOB_H

#include <sys/queue.h>

#include "record/origin.h"
#include "elf/build_id.h"

/* Which file, in which state. The times are nanoseconds since the epoch. */
struct stamp {
	u64 device;
	u64 inode;
	u64 size;
	s64 mtime;
	s64 ctime;
	u64 nlink;
};

/* Each kind of work says which of these it uses. */
struct job_args {
	struct origin origin;
	struct held held; /* the helper opens this from the origin's hold */
	u64 start; /* these four are a mapping's */
	u64 length;
	u64 device;
	u64 inode;
	struct stamp stamp;
	s64 time; /* nanoseconds since the epoch */
	u64 hash;
	u32 flags;
};

struct job_result {
	enum nsd_miss miss;
	char detail[160];
	struct build_id build_id;
	struct stamp stamp;
	u64 hash;
	u64 size; /* of the data */
	int fd; /* a memory file with the data, or -1 */
	char *data; /* in the recorder: a private mapping of that, until `done` returns */
	/* In the helper: closed only after the result is sent, since that may take long. Or -1. */
	int last_fd;
	bool stalled; /* its file system did not answer, but may later */
};

/* Runs in a helper. @result starts as zeros, with no descriptor. */
typedef void (*job_work)(const struct job_args *args, const char *path, struct job_result *result);

enum job_lane {
	JOB_SCAN, /* what the stream waits for */
	JOB_QUICK, /* small reads, often of a process that is about to end */
	JOB_URGENT, /* what samples need */
	JOB_SPARE, /* what they may come to need */
	JOB_LANES,
};

/* Embedded in its submitter's struct. */
struct job {
	job_work work;
	/* Runs in the recorder, once. It may free the job, and take result->fd by setting it to -1. */
	void (*done)(struct job *job, struct job_result *result);
	struct job_args args;
	const char *path; /* or NULL */
	enum job_lane lane;
	u64 group; /* jobs that would stall together, such as those of one file system */

	/* Private. */
	TAILQ_ENTRY(job) link;
	bool waiting;
};

/* For the work. These two set the miss, and the second takes it and the detail from errno. */
void job_miss(struct job_result *result, enum nsd_miss miss, const char *detail);
void job_miss_errno(struct job_result *result);
/* Hands these bytes back, with their size and hash. */
void job_give(struct job_result *result, const void *data, size_t size);

/* Unless @fresh, this uses what the kernel has cached, and so cannot stall. */
bool stamp_read(int fd, bool fresh, struct stamp *stamp);
/* Whether the file may have been written after @time. A @time of 0 is never. */
bool stamp_changed_since(const struct stamp *stamp, s64 time);

#endif
