// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/writer.h"

#include <string.h>

#include "base/consume.h"

#define ALIGNMENT 8

static bool is_64(const struct elf_writer *writer)
{
	return writer->like->header.e_ident[EI_CLASS] == ELFCLASS64;
}

/* Appends @size bytes of structures in the file's byte order. */
static void put(const struct elf_writer *writer, struct buf *out, Elf_Type type, const void *data,
		size_t size)
{
	Elf_Data from = { .d_buf = (void *)data,
			  .d_type = type,
			  .d_version = EV_CURRENT,
			  .d_size = size },
		 to = from;

	to.d_buf = buf_reserve(out, size);
	if (to.d_buf &&
	    gelf_xlatetof(writer->like->elf, &to, &from, writer->like->header.e_ident[EI_DATA]))
		out->len += size;
	else
		out->failed = true;
}

#define PUT(writer, out, type, wide, narrow)                             \
	(is_64(writer) ? put(writer, out, type, wide, sizeof(*(wide))) : \
			 put(writer, out, type, narrow, sizeof(*(narrow))))

static u64 align(struct elf_writer *writer)
{
	size_t offset = writer->out->len - writer->base;

	buf_add_zeros(writer->out, ALIGN_UP(offset, ALIGNMENT) - offset);
	return writer->out->len - writer->base;
}

void elf_writer_begin(struct elf_writer *writer, const struct elf_file *like, struct buf *out)
{
	*writer = (struct elf_writer){ .like = like, .out = out, .base = out->len };
	buf_add_zeros(out, gelf_fsize(like->elf, ELF_T_EHDR, 1, EV_CURRENT));
	buf_add_char(&writer->names, '\0');
	if (!vec_push(&writer->sections, (GElf_Shdr){ 0 }))
		out->failed = true;
}

void elf_writer_add_segments(struct elf_writer *writer, const struct elf_file *file, u64 offset,
			     u64 shift)
{
	GElf_Phdr p;

	for (size_t i = 0; i < file->nr_segments; i++) {
		if (!gelf_getphdr(file->elf, (int)i, &p) || p.p_type != PT_LOAD)
			continue;
		p.p_offset += offset;
		p.p_vaddr += shift;

		Elf32_Phdr narrow = { .p_type = p.p_type,
				      .p_offset = p.p_offset,
				      .p_vaddr = p.p_vaddr,
				      .p_paddr = p.p_paddr,
				      .p_filesz = p.p_filesz,
				      .p_memsz = p.p_memsz,
				      .p_flags = p.p_flags,
				      .p_align = p.p_align };

		PUT(writer, writer->out, ELF_T_PHDR, &p, &narrow);
		writer->nr_segments++;
	}
}

/* The caller then appends its @size bytes. */
static u32 begin_section(struct elf_writer *writer, const char *name, GElf_Shdr header, size_t size)
{
	header.sh_name = (u32)writer->names.len;
	buf_add(&writer->names, name, strlen(name) + 1);
	if (size) {
		header.sh_offset = align(writer);
		header.sh_size = size;
		header.sh_addralign = min(header.sh_addralign, (u64)ALIGNMENT);
	} else {
		header.sh_type = SHT_NOBITS;
	}
	if (!vec_push(&writer->sections, header))
		writer->out->failed = true;
	return (u32)writer->sections.len - 1;
}

void elf_writer_add(struct elf_writer *writer, const char *name, GElf_Shdr header,
		    struct slice contents)
{
	begin_section(writer, name, header, contents.len);
	buf_add(writer->out, contents.at, contents.len);
}

static bool holds_code(const GElf_Shdr *section, u64 address)
{
	return (section->sh_flags & SHF_EXECINSTR) && address - section->sh_addr < section->sh_size;
}

static u16 section_of(const struct elf_writer *writer, u64 address, u16 guess)
{
	if (guess && holds_code(&writer->sections.at[guess], address))
		return guess;
	for (size_t i = 1; i < writer->sections.len; i++)
		if (holds_code(&writer->sections.at[i], address))
			return (u16)i;
	return 0;
}

static void put_symbols(const struct elf_writer *writer, const struct functions *functions,
			bool local, struct buf *table)
{
	u16 section = 0;

	vec_for_each(f, &functions->list) {
		if ((GELF_ST_BIND(f->info) == STB_LOCAL) != local)
			continue;
		section = section_of(writer, f->address, section);

		Elf64_Sym wide = { .st_name = f->name,
				   .st_info = f->info,
				   .st_other = 0,
				   .st_shndx = section,
				   .st_value = f->address,
				   .st_size = f->size };
		Elf32_Sym narrow = { .st_name = f->name,
				     .st_value = f->address,
				     .st_size = f->size,
				     .st_info = f->info,
				     .st_other = 0,
				     .st_shndx = section };

		if (section)
			PUT(writer, table, ELF_T_SYM, &wide, &narrow);
	}
}

void elf_writer_add_functions(struct elf_writer *writer, struct functions *functions)
{
	CLEANUP(buf_deinit) struct buf table = { 0 };
	GElf_Shdr header = { .sh_type = SHT_SYMTAB, .sh_addralign = ALIGNMENT };

	if (!functions->list.len)
		return;
	header.sh_entsize = gelf_fsize(writer->like->elf, ELF_T_SYM, 1, EV_CURRENT);
	buf_add_zeros(&table, header.sh_entsize);
	put_symbols(writer, functions, true, &table);
	header.sh_info = (u32)(table.len / header.sh_entsize);
	put_symbols(writer, functions, false, &table);
	header.sh_link = begin_section(writer, ".strtab", (GElf_Shdr){ .sh_type = SHT_STRTAB },
				       functions->names.len);
	buf_move(writer->out, &functions->names);
	begin_section(writer, ".symtab", header, table.len);
	buf_move(writer->out, &table);
}

void elf_writer_add_build_id(struct elf_writer *writer, const struct build_id *id)
{
	u32 words[] = { sizeof(ELF_NOTE_GNU), id->size, NT_GNU_BUILD_ID };
	CLEANUP(buf_deinit) struct buf note = { 0 };

	if (!id->size)
		return;
	put(writer, &note, ELF_T_WORD, words, sizeof(words));
	buf_add(&note, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU));
	buf_add(&note, id->bytes, ALIGN_UP((size_t)id->size, 4));
	elf_writer_add(writer, ".note.gnu.build-id",
		       (GElf_Shdr){ .sh_type = SHT_NOTE, .sh_addralign = 4 },
		       (struct slice){ .at = note.data, .len = note.len });
	writer->out->failed |= note.failed;
}

static void put_header(struct elf_writer *writer, u64 sections_offset)
{
	CLEANUP(buf_deinit) struct buf bytes = { 0 };
	Elf *elf = writer->like->elf;
	GElf_Ehdr e = writer->like->header;

	e.e_ehsize = (u16)gelf_fsize(elf, ELF_T_EHDR, 1, EV_CURRENT);
	e.e_phoff = writer->nr_segments ? e.e_ehsize : 0;
	e.e_phentsize = (u16)gelf_fsize(elf, ELF_T_PHDR, 1, EV_CURRENT);
	e.e_phnum = writer->nr_segments;
	e.e_shoff = sections_offset;
	e.e_shentsize = (u16)gelf_fsize(elf, ELF_T_SHDR, 1, EV_CURRENT);
	e.e_shnum = (u16)writer->sections.len;
	e.e_shstrndx = e.e_shnum - 1;

	Elf32_Ehdr narrow = { .e_ident = { 0 },
			      .e_type = e.e_type,
			      .e_machine = e.e_machine,
			      .e_version = e.e_version,
			      .e_entry = e.e_entry,
			      .e_phoff = e.e_phoff,
			      .e_shoff = e.e_shoff,
			      .e_flags = e.e_flags,
			      .e_ehsize = e.e_ehsize,
			      .e_phentsize = e.e_phentsize,
			      .e_phnum = e.e_phnum,
			      .e_shentsize = e.e_shentsize,
			      .e_shnum = e.e_shnum,
			      .e_shstrndx = e.e_shstrndx };

	memcpy(narrow.e_ident, e.e_ident, EI_NIDENT);
	PUT(writer, &bytes, ELF_T_EHDR, &e, &narrow);
	writer->out->failed |= bytes.failed;
	if (!writer->out->failed)
		memcpy(writer->out->data + writer->base, bytes.data, bytes.len);
}

void elf_writer_end(struct elf_writer *writer)
{
	static const char own_name[] = ".shstrtab";
	GElf_Shdr names = { .sh_name = (u32)writer->names.len, .sh_type = SHT_STRTAB };
	u64 offset;

	buf_add(&writer->names, own_name, sizeof(own_name));
	names.sh_offset = align(writer);
	names.sh_size = writer->names.len;
	buf_add(writer->out, writer->names.data, writer->names.len);
	if (writer->names.failed || !vec_push(&writer->sections, names))
		writer->out->failed = true;
	offset = align(writer);
	vec_for_each(s, &writer->sections) {
		Elf32_Shdr narrow = { .sh_name = s->sh_name,
				      .sh_type = s->sh_type,
				      .sh_flags = s->sh_flags,
				      .sh_addr = s->sh_addr,
				      .sh_offset = s->sh_offset,
				      .sh_size = s->sh_size,
				      .sh_link = s->sh_link,
				      .sh_info = s->sh_info,
				      .sh_addralign = s->sh_addralign,
				      .sh_entsize = s->sh_entsize };

		PUT(writer, writer->out, ELF_T_SHDR, s, &narrow);
	}
	put_header(writer, offset);
	vec_deinit(&writer->sections);
	buf_deinit(&writer->names);
}
