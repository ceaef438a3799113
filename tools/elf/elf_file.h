/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An ELF file in memory, through libelf. For use inside the sandbox. */
#ifndef NSDUMP_ELF_ELF_FILE_H
#define NSDUMP_ELF_ELF_FILE_H

#include <gelf.h>

#include "elf/build_id.h"
#include "elf/sandbox.h"

#define ELF_MAX_SECTIONS 4096
#define ELF_MAX_SEGMENTS 256

struct elf_file {
	Elf *elf; /* NULL if it is not open */
	struct slice image;
	GElf_Ehdr header;
	size_t nr_sections;
	size_t nr_segments;
	size_t names; /* the section that holds the sections' names */
};

struct elf_section {
	Elf_Scn *scn;
	GElf_Shdr header;
	const char *name;
};

/* Returns what is wrong with @image, or NULL. Needs elf_file_close() either way. */
const char *elf_file_open(struct elf_file *file, struct slice image);
void elf_file_close(struct elf_file *file);

bool elf_file_section(const struct elf_file *file, size_t index, struct elf_section *section);
/* The first with this name or type that has contents. */
bool elf_file_find(const struct elf_file *file, const char *name, struct elf_section *section);
bool elf_file_find_type(const struct elf_file *file, u32 type, struct elf_section *section);

/* A part of the image, as it is stored. Empty if it lies outside, or is not stored. */
struct slice elf_file_range(const struct elf_file *file, u64 offset, u64 size);
struct slice elf_file_contents(const struct elf_file *file, const struct elf_section *section);

void elf_file_build_id(const struct elf_file *file, struct build_id *id);

#endif
