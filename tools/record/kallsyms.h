/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's functions as a sorted table, made by a helper: /proc/kallsyms is slow to read. */
#ifndef NSDUMP_RECORD_KALLSYMS_H
#define NSDUMP_RECORD_KALLSYMS_H

#include "record/job.h"

struct kallsyms_entry {
	u64 start;
	u32 length;
	u32 name; /* this and `module` are offsets from the start of the table */
	u32 module;
	bool saved; /* for the table's user */
};

/* The names follow the entries. */
struct kallsyms_table {
	u64 count;
	struct kallsyms_entry entries[];
};

/* A job_work that gives the table for the file at @path. */
void kallsyms_read(const struct job_args *args, const char *path, struct job_result *result);

/* NULL if no function covers @address. */
struct kallsyms_entry *kallsyms_find(struct kallsyms_table *table, u64 address);

#endif
