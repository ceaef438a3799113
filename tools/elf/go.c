// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/go.h"

#include <string.h>

#include "elf/functions.h"

/* In the runtime's struct moduledata. */
#define MODULE_TEXT_START 176

/* The pointer at @offset in a section. Some linkers leave its value to a relocation alone. */
static u64 read_pointer(const struct elf_file *file, const struct elf_section *in, u64 offset)
{
	struct slice contents = elf_file_contents(file, in);
	struct elf_section section;
	GElf_Rela relocation;
	u64 value = 0;

	if (offset + sizeof(value) <= contents.len)
		memcpy(&value, contents.at + offset, sizeof(value));
	for (size_t i = 1; !value && elf_file_section(file, i, &section); i++) {
		Elf_Data *data =
			section.header.sh_type == SHT_RELA ? elf_getdata(section.scn, NULL) : NULL;

		for (int j = 0; data && gelf_getrela(data, j, &relocation); j++)
			if (relocation.r_offset == in->header.sh_addr + offset &&
			    !GELF_R_SYM(relocation.r_info))
				return (u64)relocation.r_addend;
	}
	return value;
}

/* The magic number also rules out the other byte order. */
static bool read_header(struct slice table, struct pclntab_header *header)
{
	memcpy(header, table.at, sizeof(*header));
	return (header->magic == GO_MAGIC_1_18 || header->magic == GO_MAGIC_1_20) &&
	       !header->padding[0] && !header->padding[1] && header->pointer_size == sizeof(u64) &&
	       header->names >= sizeof(*header) && header->names < header->units &&
	       header->units <= header->files && header->files <= header->pc_tables &&
	       header->pc_tables < header->functions && header->functions < table.len &&
	       header->nr_functions < (table.len - header->functions) / 8;
}

/* An external linker merges the table of a position-independent program into other data. */
static bool find_section(const struct elf_file *file, struct elf_section *section)
{
	return elf_file_find(file, ".gopclntab", section) ||
	       elf_file_find(file, ".data.rel.ro.gopclntab", section) ||
	       (elf_file_find(file, ".go.buildinfo", section) &&
		elf_file_find(file, ".data.rel.ro", section));
}

bool go_find_table(const struct elf_file *file, struct slice *table, struct pclntab_header *header)
{
	struct elf_section section, module;
	struct slice all;

	if (!find_section(file, &section))
		return false;
	all = elf_file_contents(file, &section);
	for (size_t at = 0; at + sizeof(*header) <= all.len; at += sizeof(u64)) {
		*table = (struct slice){ .at = all.at + at, .len = all.len - at };
		if (!read_header(*table, header))
			continue;
		header->text_start = read_pointer(file, &section,
						  at + offsetof(struct pclntab_header, text_start));
		/* From Go 1.26 on. The address of .text would be wrong where C code comes first. */
		if (!header->text_start && elf_file_find(file, ".go.module", &module))
			header->text_start = read_pointer(file, &module, MODULE_TEXT_START);
		if (header->text_start)
			return true;
	}
	return false;
}

static bool read_word(struct slice table, u64 offset, u32 *word)
{
	if (offset > table.len - sizeof(*word))
		return false;
	memcpy(word, table.at + offset, sizeof(*word));
	return true;
}

/* An entry is an offset from the text's start, and that of a record whose second word names it. */
static bool add_entry(struct functions *functions, struct slice table,
		      const struct pclntab_header *header, u64 entry)
{
	u32 start, record, end, name;

	if (!read_word(table, entry, &start) || !read_word(table, entry + 4, &record) ||
	    !read_word(table, entry + 8, &end) || end < start ||
	    !read_word(table, header->functions + record + 4, &name) ||
	    name >= table.len - header->names ||
	    !memchr(table.at + header->names + name, 0, table.len - header->names - name))
		return false;
	if (end > start)
		functions_add(functions,
			      (struct elf_function){ .address = header->text_start + start,
						     .size = end - start,
						     .info = GELF_ST_INFO(STB_LOCAL, STT_FUNC) },
			      table.at + header->names + name, NULL);
	return !functions->too_many;
}

void functions_add_go(struct functions *functions, const struct elf_file *file)
{
	struct pclntab_header header;
	struct slice table;

	if (!go_find_table(file, &table, &header))
		return;
	for (u64 i = 0; i < header.nr_functions; i++)
		if (!add_entry(functions, table, &header, header.functions + 8 * i))
			return;
}
