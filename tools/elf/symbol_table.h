/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A slim ELF's functions by address. For use inside the sandbox. */
#ifndef NSDUMP_ELF_SYMBOL_TABLE_H
#define NSDUMP_ELF_SYMBOL_TABLE_H

#include "elf/functions.h"
#include "base/ranges.h"

struct symbol_table {
	struct functions functions;
	struct ranges ranges; /* the value is an index of `functions` */
	bool has_libc;
};

/* False when memory runs out. */
bool symbol_table_init(struct symbol_table *table, const struct elf_file *file);
/*
 * Stores one name for each function that covers @address, up to @max, and returns how many. There
 * are several if they were folded into one. The nearest one before the address is not good enough.
 */
size_t symbol_table_find(const struct symbol_table *table, u64 address, const char **symbols,
			 size_t max);
void symbol_table_deinit(struct symbol_table *table);

/* Appends a C++ or Rust name without its parameters, as perf shows it, or any other as it is. */
void demangle(struct buf *buf, const char *symbol);

#endif
