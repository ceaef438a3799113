/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes an ELF file of sections, with the class and byte order of another. */
#ifndef NSDUMP_ELF_WRITER_H
#define NSDUMP_ELF_WRITER_H

#include "elf/functions.h"

struct elf_writer {
	const struct elf_file *like;
	struct buf *out;
	size_t base; /* where in `out` the file starts */
	u16 nr_segments;
	VEC(GElf_Shdr) sections;
	struct buf names;
};

/* Appends to @out, which also notes any want of memory. */
void elf_writer_begin(struct elf_writer *writer, const struct elf_file *like, struct buf *out);
/* Before any section: those of @file, moved by @offset in the file and by @shift in memory. */
void elf_writer_add_segments(struct elf_writer *writer, const struct elf_file *file, u64 offset,
			     u64 shift);

/* Without contents it is SHT_NOBITS, and keeps its offset and size. */
void elf_writer_add(struct elf_writer *writer, const char *name, GElf_Shdr header,
		    struct slice contents);
/* Takes their names away. Leaves out any that lies in none of the code sections added so far. */
void elf_writer_add_functions(struct elf_writer *writer, struct functions *functions);
void elf_writer_add_build_id(struct elf_writer *writer, const struct build_id *id);

void elf_writer_end(struct elf_writer *writer);

#endif
