// SPDX-License-Identifier: GPL-2.0-or-later
/* Go's runtime keeps a table of its functions, which stripping leaves in place. From Go 1.18 on. */
#include <string.h>

#include "elf/functions.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* That of a 64-bit program. The offsets count from its start. */
struct pclntab_header {
	u32 magic;
	u8 padding[2], instruction_size, pointer_size;
	u64 nr_functions, nr_files, text_start;
	u64 names, units, files, pc_tables, functions;
};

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
	struct elf_section section;
	struct pclntab_header header;
	struct slice table;

	if (!elf_file_find(file, ".gopclntab", &section) &&
	    !elf_file_find(file, ".data.rel.ro.gopclntab", &section))
		return;
	table = elf_file_contents(file, &section);
	if (table.len < sizeof(header))
		return;
	memcpy(&header, table.at, sizeof(header));
	/* The magic number also rules out the other byte order. */
	if ((header.magic != MAGIC_1_18 && header.magic != MAGIC_1_20) ||
	    header.pointer_size != sizeof(u64) || !header.text_start || header.names >= table.len ||
	    header.functions >= table.len)
		return;
	for (u64 i = 0; i < header.nr_functions; i++)
		if (!add_entry(functions, table, &header, header.functions + 8 * i))
			return;
}
