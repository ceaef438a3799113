// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/elf_file.h"

#include <string.h>

static bool fits(const struct elf_file *file, u64 offset, u64 size)
{
	return offset <= file->image.len && size <= file->image.len - offset;
}

/* libelf takes a file whose tables are cut off for one that has none. */
static const char *check_tables(struct elf_file *file)
{
	const GElf_Ehdr *header = &file->header;

	if (!fits(file, header->e_shoff, (u64)header->e_shnum * header->e_shentsize) ||
	    !fits(file, header->e_phoff, (u64)header->e_phnum * header->e_phentsize))
		return "it is cut short";
	if (elf_getshdrnum(file->elf, &file->nr_sections) ||
	    elf_getphdrnum(file->elf, &file->nr_segments) ||
	    (file->nr_sections && elf_getshdrstrndx(file->elf, &file->names)))
		return "its ELF headers are damaged";
	if (file->nr_sections > ELF_MAX_SECTIONS || file->nr_segments > ELF_MAX_SEGMENTS)
		return "it has more than 4096 sections or 256 segments";
	for (size_t i = 1; i < file->nr_sections; i++) {
		struct elf_section section;

		if (!elf_file_section(file, i, &section))
			return "its section headers are damaged";
		if (section.header.sh_type != SHT_NOBITS &&
		    !fits(file, section.header.sh_offset, section.header.sh_size))
			return "it is cut short";
	}
	return NULL;
}

const char *elf_file_open(struct elf_file *file, struct slice image)
{
	*file = (struct elf_file){ .image = image };
	if (image.len < SELFMAG || memcmp(image.at, ELFMAG, SELFMAG) != 0)
		return "it is not an ELF file";
	elf_version(EV_CURRENT);
	file->elf = elf_memory((char *)image.at, image.len);
	if (!file->elf || !gelf_getehdr(file->elf, &file->header))
		return "its ELF header is damaged or cut short";
	return check_tables(file);
}

void elf_file_close(struct elf_file *file)
{
	elf_end(file->elf);
	*file = (struct elf_file){ 0 };
}

bool elf_file_section(const struct elf_file *file, size_t index, struct elf_section *section)
{
	section->scn = index < file->nr_sections ? elf_getscn(file->elf, index) : NULL;
	if (!section->scn || !gelf_getshdr(section->scn, &section->header))
		return false;
	section->name = elf_strptr(file->elf, file->names, section->header.sh_name) ?: "";
	return true;
}

bool elf_file_find(const struct elf_file *file, const char *name, struct elf_section *section)
{
	for (size_t i = 1; elf_file_section(file, i, section); i++)
		if (!strcmp(section->name, name) && elf_file_contents(file, section).len)
			return true;
	return false;
}

bool elf_file_find_type(const struct elf_file *file, u32 type, struct elf_section *section)
{
	for (size_t i = 1; elf_file_section(file, i, section); i++)
		if (section->header.sh_type == type && section->header.sh_size)
			return true;
	return false;
}

struct slice elf_file_range(const struct elf_file *file, u64 offset, u64 size)
{
	if (!fits(file, offset, size))
		return (struct slice){ 0 };
	return (struct slice){ .at = file->image.at + offset, .len = size };
}

struct slice elf_file_contents(const struct elf_file *file, const struct elf_section *section)
{
	if (section->header.sh_type == SHT_NOBITS)
		return (struct slice){ 0 };
	return elf_file_range(file, section->header.sh_offset, section->header.sh_size);
}

static bool find_id_note(Elf_Data *data, struct build_id *id)
{
	size_t at = 0, name, description;
	GElf_Nhdr note;

	while (data && (at = gelf_getnote(data, at, &note, &name, &description))) {
		const char *base = data->d_buf;

		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(base + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU))) {
			build_id_set(id, base + description, note.n_descsz);
			return true;
		}
	}
	return false;
}

void elf_file_build_id(const struct elf_file *file, struct build_id *id)
{
	struct elf_section section;
	GElf_Phdr segment;

	*id = (struct build_id){ 0 };
	for (size_t i = 1; elf_file_section(file, i, &section); i++)
		if (section.header.sh_type == SHT_NOTE &&
		    find_id_note(elf_getdata(section.scn, NULL), id))
			return;
	for (size_t i = 0; i < file->nr_segments; i++)
		if (gelf_getphdr(file->elf, (int)i, &segment) && segment.p_type == PT_NOTE &&
		    fits(file, segment.p_offset, segment.p_filesz) &&
		    find_id_note(
			    elf_getdata_rawchunk(file->elf, (s64)segment.p_offset, segment.p_filesz,
						 segment.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR),
			    id))
			return;
}
