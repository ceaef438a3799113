// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/lookup.h"

#include <string.h>

/* A static program that is position-independent has a dynamic table with next to nothing in it. */
#define FEWEST_EXPORTS 4

static void search_table(const struct elf_file *file, const struct elf_section *table,
			 const char *const *names, size_t count, struct elf_export *found)
{
	Elf_Data *data = elf_getdata(table->scn, NULL);
	GElf_Sym symbol;

	for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name =
			symbol.st_shndx == SHN_UNDEF ?
				NULL :
				elf_strptr(file->elf, table->header.sh_link, symbol.st_name);

		for (size_t j = 0; name && j < count; j++)
			if (!strcmp(name, names[j]))
				found[j] = (struct elf_export){ symbol.st_value, symbol.st_size };
	}
}

void elf_find_exports(const struct elf_file *file, const char *const *names, size_t count,
		      struct elf_export *found)
{
	struct elf_section table;

	memset(found, 0, count * sizeof(*found));
	if ((elf_file_find_type(file, SHT_DYNSYM, &table) &&
	     table.header.sh_size >= FEWEST_EXPORTS * sizeof(Elf64_Sym)) ||
	    elf_file_find_type(file, SHT_SYMTAB, &table))
		search_table(file, &table, names, count, found);
}

void elf_find_symbols(const struct elf_file *file, const char *const *names, size_t count,
		      struct elf_export *found)
{
	struct elf_section table;

	elf_find_exports(file, names, count, found);
	if (elf_file_find_type(file, SHT_SYMTAB, &table))
		search_table(file, &table, names, count, found);
}

struct slice elf_loaded_bytes(const struct elf_file *file, u64 address, u64 size)
{
	GElf_Phdr segment;

	for (size_t i = 0; i < file->nr_segments; i++)
		if (gelf_getphdr(file->elf, (int)i, &segment) && segment.p_type == PT_LOAD &&
		    size <= segment.p_filesz &&
		    address - segment.p_vaddr <= segment.p_filesz - size)
			return elf_file_range(file, segment.p_offset + address - segment.p_vaddr,
					      size);
	return (struct slice){ 0 };
}
