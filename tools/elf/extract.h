/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * From a mapped file to a slim ELF: one with the file's loadable segments and section headers but
 * no code or data, its build id, one .symtab of every function that is known (from its own tables,
 * its debug file, its MiniDebugInfo and its PLT) and, if asked, its unwind tables and DWARF.
 *
 * The file is untrusted. It is parsed in a child process that has no privilege and can open
 * nothing. The caller only opens and maps files, which a hostile file system can make wait.
 */
#ifndef NSDUMP_ELF_EXTRACT_H
#define NSDUMP_ELF_EXTRACT_H

#include <nsstatedump/records.h>

#include "base/buf.h"
#include "base/error.h"
#include "elf/build_id.h"

#define EXTRACT_UNWIND 0x1 /* keep the unwind table, .eh_frame and .debug_frame */
#define EXTRACT_LINES 0x2 /* keep the DWARF for source lines and inlined frames */
#define EXTRACT_ID_ONLY 0x4 /* give the build id and no blob, which is cheap */
#define EXTRACT_TABLE 0x8 /* also give the block of a struct unwind_table, even with ID_ONLY */

struct elf_file;

/* Runs in the child, and appends whatever else the caller wants to know of the file. */
typedef void (*extract_describer)(const struct elf_file *file, struct buf *out);

/* The descriptors stay the caller's. */
struct extract_job {
	int fd; /* open for reading; a memfd serves for the vDSO */
	int root_fd; /* the directory that debug files are looked for in; -1 for none */
	const char *path; /* of the file below that root, for its debug link */
	u32 flags; /* EXTRACT_* */
	/* If set, it is used instead of root_fd: opens a path of the process, or gives -1. */
	int (*open_debug)(void *context, const char *path);
	/* Optional, and tried last: opens a debug file with this build id from elsewhere, or -1. */
	int (*open_by_id)(void *context, const struct build_id *id);
	void *context;
	extract_describer describe; /* optional; with EXTRACT_TABLE, its bytes end the table */
};

struct extract_result {
	enum nsd_miss miss;
	char detail[160]; /* the cause in words; without a miss, why a debug file was refused */
	struct build_id build_id;
	bool has_code; /* a separate debug file has none */
	bool has_dwarf;
	bool has_symtab;
	struct buf blob; /* the slim ELF, uncompressed; the receiver owns it */
	u32 table_size; /* with EXTRACT_TABLE, the unwind table follows, as the end of the blob */
};

struct extractor;

/* The child starts with the first job, and dies with the caller. @timeout_ms 0 is 30 s a file. */
struct error *extractor_create(unsigned int timeout_ms, struct extractor **ret);
void extractor_destroy(struct extractor *extractor);

/* Does the job and waits for it. A bad file is a result, not an error. */
struct error *extractor_run(struct extractor *extractor, const struct extract_job *job,
			    struct extract_result *result);

/*
 * Whether two files with one build id are different programs, as against one that was stripped or
 * split. Also true if they cannot be read.
 */
bool extractor_tells_apart(struct extractor *extractor, int first, int second);

#endif
