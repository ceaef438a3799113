/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A slim ELF's functions by address. For use inside the sandbox. */
#ifndef NSDUMP_SYMBOLS_SYMBOL_TABLE_H
#define NSDUMP_SYMBOLS_SYMBOL_TABLE_H

#include "symbols/functions.h"
#include "symbols/ranges.h"

struct symbol_table {
	struct functions functions;
	struct ranges ranges; /* the value is an index of `functions` */
};

/* False when memory runs out. */
bool symbol_table_init(struct symbol_table *table, const struct elf_file *file);
/* NULL unless a function covers @address: the nearest one before it is not good enough. */
const char *symbol_table_find(const struct symbol_table *table, u64 address);
void symbol_table_deinit(struct symbol_table *table);

/* Appends a C++ or Rust name without its parameters, as perf shows it, or any other as it is. */
void demangle(struct buf *buf, const char *symbol);

#endif
