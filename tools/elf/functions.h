/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gathers the functions that an ELF file knows of. For use inside the sandbox. */
#ifndef NSDUMP_ELF_FUNCTIONS_H
#define NSDUMP_ELF_FUNCTIONS_H

#include "base/vec.h"
#include "elf/elf_file.h"

#define MAX_FUNCTIONS (16 << 20)
#define MAX_FUNCTION_NAMES (512 << 20)

struct elf_function {
	u64 address;
	u64 size; /* 0: up to the next one */
	u32 name; /* offset in `names` */
	u8 info; /* ELF's binding and type */
};

struct functions {
	VEC(struct elf_function) list;
	struct buf names; /* an ELF string table */
	bool too_many; /* for the limits, or for the memory */
};

void functions_add(struct functions *functions, struct elf_function function, const char *name,
		   const char *suffix);
/* From the first section of @type, SHT_SYMTAB or SHT_DYNSYM. Returns how many. */
size_t functions_add_table(struct functions *functions, const struct elf_file *file, u32 type);
/* From the dynamic segment of a file that has no section headers. */
void functions_add_dynamic(struct functions *functions, const struct elf_file *file);
/* From the compressed table in .gnu_debugdata. */
void functions_add_minidebug(struct functions *functions, const struct elf_file *file);
/* From the table of a Go program's runtime. */
void functions_add_go(struct functions *functions, const struct elf_file *file);
/* NAME@plt for each stub. After the others, which give indirect functions their names. */
void functions_add_plt(struct functions *functions, const struct elf_file *file);

void functions_deinit(struct functions *functions);

#endif
