/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * From a mapped file to a slim ELF: one with the file's loadable segments and section headers but
 * no code or data, its build id, one .symtab of every function that is known (from its own tables,
 * its debug file, its MiniDebugInfo and its PLT) and, if asked, its unwind tables and DWARF.
 *
 * The file is untrusted. Whatever could block on it happens in a child process, and it is parsed
 * in a grandchild that has no privilege and can open nothing. No call here waits, except
 * extractor_run(). The caller must not reap children that it does not know.
 */
#ifndef NSDUMP_SYMBOLS_EXTRACT_H
#define NSDUMP_SYMBOLS_EXTRACT_H

#include "base/buf.h"
#include "base/error.h"

#define BUILD_ID_MAX 64

struct build_id {
	u32 size; /* 0 if there is none */
	u8 bytes[BUILD_ID_MAX];
};

#define EXTRACT_UNWIND 0x1 /* keep .eh_frame and .debug_frame */
#define EXTRACT_LINES 0x2 /* keep the DWARF for source lines and inlined frames */

struct extract_job {
	void *owner; /* comes back in the result */
	/* Both stay the caller's, and must stay open until the result has come. */
	int fd; /* open for reading; a memfd serves for the vDSO */
	int root_fd; /* the directory that debug files are looked for in; -1 for none */
	const char *path; /* of the file below that root, for its debug link; copied */
	u32 flags; /* EXTRACT_* */
};

enum extract_status {
	EXTRACT_OK,
	EXTRACT_NOT_REGULAR,
	EXTRACT_UNREADABLE,
	EXTRACT_NOT_ELF,
	EXTRACT_DAMAGED, /* cut short or malformed, or it crashed the parser */
	EXTRACT_TOO_LARGE,
	EXTRACT_TIMED_OUT,
	EXTRACT_CHANGED, /* it was written to while it was read */
};

struct extract_result {
	void *owner;
	enum extract_status status;
	char detail[160]; /* the cause in words; with EXTRACT_OK, why a debug file was refused */
	struct build_id build_id;
	struct buf blob; /* the slim ELF, uncompressed; the receiver owns it */
};

struct extractor;

/* Forks: call it early, while the process is small. @timeout_ms is for one file; 0 is 30 s. */
struct error *extractor_create(unsigned int timeout_ms, struct extractor **ret);
/* Drops the jobs that are left, and does not wait for them. */
void extractor_destroy(struct extractor *extractor);

/* Jobs are done one at a time, in order. */
struct error *extractor_submit(struct extractor *extractor, const struct extract_job *job);
/* How many have no result yet. */
size_t extractor_pending(const struct extractor *extractor);

/* Readable when extractor_next() is worth calling. The same for the extractor's whole life. */
int extractor_fd(const struct extractor *extractor);
/* Sets *@done if it has filled @result. A bad file is a result, not an error. */
struct error *extractor_next(struct extractor *extractor, struct extract_result *result,
			     bool *done);

/* Does one job and waits for it. No other may be pending. */
struct error *extractor_run(struct extractor *extractor, const struct extract_job *job,
			    struct extract_result *result);

#endif
