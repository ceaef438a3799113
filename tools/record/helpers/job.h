/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A job is work that a container's files could make slow or endless. It runs in a helper process,
 * which can be killed; the recorder itself never opens or closes such a file.
 */
#ifndef NSDUMP_RECORD_HELPERS_JOB_H
#define NSDUMP_RECORD_HELPERS_JOB_H

#include <sys/queue.h>

#include "record/helpers/origin.h"
#include "elf/build_id.h"
#include "symbols/jitdump_file.h"

/* Which file, in which state. The times are nanoseconds since the epoch. */
struct file_version {
	u64 device;
	u64 inode;
	u64 size;
	s64 mtime;
	s64 ctime;
	u64 nlink;
};

/* Each kind of work says which of these it uses. */
struct job_args {
	struct file_origin origin;
	struct held held; /* the helper opens this from the origin's hold */
	u64 start; /* these four are a mapping's */
	u64 length;
	u64 device;
	u64 inode;
	struct file_version version;
	struct jitdump_progress progress;
	s64 time; /* nanoseconds since the epoch */
	u64 hash;
	u32 flags;
};

/* A helper's data, mapped into the recorder. */
struct blob {
	size_t users;
	size_t size;
	char *data;
};

/* NULL with errno. The mapping is private, and may be written to. */
struct blob *blob_map(int fd, size_t size);
/* Both pass NULL over. */
struct blob *blob_get(struct blob *blob);
void blob_put(struct blob *blob);

struct job_result {
	enum nsd_miss miss;
	char detail[160];
	struct build_id build_id;
	struct file_version version;
	struct jitdump_progress progress;
	u64 hash;
	u64 size; /* of the data */
	u64 table_size; /* how much of that, at its end, is an unwind table */
	int fd; /* a memory file with the data, or -1 */
	struct blob *blob; /* in the recorder: that file, or NULL. Take a reference to keep it */
	char *data; /* in the blob */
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
	/* Runs in the recorder, once. It may free the job. */
	void (*done)(struct job *job, struct job_result *result);
	struct job_args args;
	const char *path; /* or NULL */
	enum job_lane lane;
	u64 group; /* jobs that would stall together, such as those of one file system */
	bool patient; /* it cannot stall, so it gets all the time that a busy machine needs */

	/* Private. */
	TAILQ_ENTRY(job) link;
	bool waiting;
};

/* For the work. These two set the miss, and the second takes it and the detail from errno. */
void job_miss(struct job_result *result, enum nsd_miss miss, const char *detail);
void job_miss_errno(struct job_result *result);
/* Hands these bytes back, with their size and hash. */
void job_give(struct job_result *result, const void *data, size_t size);
/* The same for one that can be large, which it empties. */
void job_give_buf(struct job_result *result, struct buf *buf);

/* Unless @fresh, this uses what the kernel has cached, and so cannot stall. */
bool version_read(int fd, bool fresh, struct file_version *version);
/* Whether the file may have been written after @time. A @time of 0 is never. */
bool version_changed_since(const struct file_version *version, s64 time);

#endif
