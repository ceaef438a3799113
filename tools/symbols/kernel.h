/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions of the kernel, its modules and BPF programs. All zeros is an empty table. */
#ifndef NSDUMP_SYMBOLS_KERNEL_H
#define NSDUMP_SYMBOLS_KERNEL_H

#include "base/error.h"
#include "base/intern.h"
#include "base/ranges.h"

struct kernel_function {
	const char *name;
	const char *module; /* empty for the kernel itself */
	u64 since;
};

struct kernel_table {
	VEC(struct kernel_function) functions;
	struct ranges ranges; /* the value is an index of `functions` */
	struct intern text;
	bool sorted;
	u64 anchor; /* see kernel_table_read() */
};

struct error *kernel_table_add(struct kernel_table *table, u64 start, u64 length,
			       struct kernel_function function);

/* Adds the functions of a file like /proc/kallsyms; see kallsyms_read(). */
struct error *kernel_table_read(struct kernel_table *table, const char *path, const char *anchor);

/* The function that was at @address all the time from @from to @to, or NULL. */
const struct kernel_function *kernel_table_find(struct kernel_table *table, u64 address, u64 from,
						u64 to);
void kernel_table_deinit(struct kernel_table *table);

#endif
