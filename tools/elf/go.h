/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Go's runtime keeps a table of its functions, which stripping leaves in place. For the sandbox. */
#ifndef NSDUMP_ELF_GO_H
#define NSDUMP_ELF_GO_H

#include "elf/elf_file.h"

#define GO_MAGIC_1_18 0xfffffff0
#define GO_MAGIC_1_20 0xfffffff1

/* That of a 64-bit program. The offsets count from its start. */
struct pclntab_header {
	u32 magic;
	u8 padding[2], instruction_size, pointer_size;
	u64 nr_functions, nr_files, text_start;
	u64 names, units, files, pc_tables, functions;
};

/*
 * Finds the table of a program from Go 1.18 on. @table starts with it, and may go on past its end.
 * The header's offsets lie within @table, and its text_start is set even if the file's is not.
 */
bool go_find_table(const struct elf_file *file, struct slice *table, struct pclntab_header *header);

#endif
