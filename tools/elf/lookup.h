/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The symbols that a file defines for others, and its bytes at them. For use inside the sandbox. */
#ifndef NSDUMP_ELF_LOOKUP_H
#define NSDUMP_ELF_LOOKUP_H

#include "elf/elf_file.h"

/* At the file's own address. All zeros if the file does not define it. */
struct elf_export {
	u64 address, size;
};

/* Stripping keeps these, except in a static program. Each call reads the whole table once. */
void elf_find_exports(const struct elf_file *file, const char *const *names, size_t count,
		      struct elf_export *found);
/* The same, with the file's local symbols too if it is not stripped. */
void elf_find_symbols(const struct elf_file *file, const char *const *names, size_t count,
		      struct elf_export *found);
/* What the file loads at its own @address. Empty unless all @size bytes are stored. */
struct slice elf_loaded_bytes(const struct elf_file *file, u64 address, u64 size);

#endif
