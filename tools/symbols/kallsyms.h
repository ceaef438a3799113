/* SPDX-License-Identifier: GPL-2.0-or-later */
/* /proc/kallsyms as a sorted table of functions. It has no pointers, so a helper can hand it over. */
#ifndef NSDUMP_SYMBOLS_KALLSYMS_H
#define NSDUMP_SYMBOLS_KALLSYMS_H

#include "base/buf.h"
#include "base/error.h"

struct kallsyms_entry {
	u64 start;
	u32 length;
	u32 name; /* this and `module` are offsets from the start of the table */
	u32 module;
};

/* The names follow the entries. */
struct kallsyms_table {
	u64 anchor; /* see kallsyms_read() */
	u64 count;
	struct kallsyms_entry entries[];
};

/*
 * Fills the empty @table with a struct kallsyms_table, whose `anchor` is the address of the symbol
 * @anchor, or 0. That may be NULL. EACCES if the file shows no addresses.
 */
struct error *kallsyms_read(const char *path, const char *anchor, struct buf *table);

/* Whether /proc/kallsyms shows addresses to this process, by its first lines. */
bool kallsyms_shows_addresses(void);

/* NULL if no function covers @address. */
struct kallsyms_entry *kallsyms_find(struct kallsyms_table *table, u64 address);

#endif
