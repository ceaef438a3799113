// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/functions.h"

#include <lzma.h>
#include <string.h>

#define MINIDEBUG_LIMIT (256 << 20)
#define MINIDEBUG_STEP (1 << 20)

void functions_add(struct functions *functions, struct elf_function function, const char *name,
		   const char *suffix)
{
	struct buf *names = &functions->names;

	if (functions->too_many)
		return;
	if (!names->len)
		buf_add_char(names, '\0');
	function.name = (u32)names->len;
	/* A symbol's version is no part of the function's name. */
	buf_add(names, name, suffix ? strcspn(name, "@") : strlen(name));
	buf_add(names, suffix ?: "", suffix ? strlen(suffix) + 1 : 1);
	if (names->failed || names->len > MAX_FUNCTION_NAMES ||
	    functions->list.len == MAX_FUNCTIONS || !vec_push(&functions->list, function))
		functions->too_many = true;
}

/* Assembly often leaves a function without a type. Arm and RISC-V mark code with $x and the like. */
static bool is_code_label(const struct elf_file *file, const GElf_Sym *symbol, const char *name)
{
	struct elf_section section;

	return name[0] != '$' && name[0] != '.' &&
	       elf_file_section(file, symbol->st_shndx, &section) &&
	       (section.header.sh_flags & SHF_EXECINSTR) &&
	       symbol->st_value - section.header.sh_addr < section.header.sh_size;
}

static void add_symbols(struct functions *functions, const struct elf_file *file, Elf_Data *table,
			struct slice strings, bool complete)
{
	GElf_Sym symbol;

	if (!table || !strings.len || strings.at[strings.len - 1])
		return;
	for (int i = 1; !functions->too_many && gelf_getsym(table, i, &symbol); i++) {
		struct elf_function function = { .address = symbol.st_value,
						 .size = symbol.st_size,
						 .name = 0,
						 .info = symbol.st_info };
		int type = GELF_ST_TYPE(symbol.st_info);
		const char *name;

		if (symbol.st_shndx == SHN_UNDEF || symbol.st_name >= strings.len)
			continue;
		/* Only a table of every function tells where one without a size ends. */
		if (!symbol.st_size && !complete)
			continue;
		name = strings.at + symbol.st_name;
		if (type == STT_NOTYPE ? !is_code_label(file, &symbol, name) :
					 type != STT_FUNC && type != STT_GNU_IFUNC)
			continue;
		if (file->header.e_machine == EM_ARM)
			function.address &= ~1ULL;
		if (*name)
			functions_add(functions, function, name, strstr(name, "@plt") ? NULL : "");
	}
}

size_t functions_add_table(struct functions *functions, const struct elf_file *file, u32 type)
{
	struct elf_section table, strings;
	size_t before = functions->list.len;

	if (elf_file_find_type(file, type, &table) &&
	    elf_file_section(file, table.header.sh_link, &strings))
		add_symbols(functions, file, elf_getdata(table.scn, NULL),
			    elf_file_contents(file, &strings), type == SHT_SYMTAB);
	return functions->list.len - before;
}

static u64 offset_of_address(const struct elf_file *file, u64 address)
{
	GElf_Phdr segment;

	for (size_t i = 0; i < file->nr_segments; i++)
		if (gelf_getphdr(file->elf, (int)i, &segment) && segment.p_type == PT_LOAD &&
		    address - segment.p_vaddr < segment.p_filesz)
			return address - segment.p_vaddr + segment.p_offset;
	return UINT64_MAX;
}

static Elf_Data *typed_range(const struct elf_file *file, u64 offset, u64 size, Elf_Type type)
{
	if (!elf_file_range(file, offset, size).len)
		return NULL;
	return elf_getdata_rawchunk(file->elf, (s64)offset, size, type);
}

void functions_add_dynamic(struct functions *functions, const struct elf_file *file)
{
	u64 table = UINT64_MAX, strings = UINT64_MAX, strings_size = 0, end = UINT64_MAX;
	Elf_Data *dynamic = NULL;
	GElf_Phdr segment;
	GElf_Dyn entry;

	for (size_t i = 0; i < file->nr_segments; i++)
		if (gelf_getphdr(file->elf, (int)i, &segment) && segment.p_type == PT_DYNAMIC)
			dynamic = typed_range(file, segment.p_offset, segment.p_filesz, ELF_T_DYN);
	for (int i = 0; dynamic && gelf_getdyn(dynamic, i, &entry); i++) {
		if (entry.d_tag == DT_SYMTAB)
			table = offset_of_address(file, entry.d_un.d_ptr);
		else if (entry.d_tag == DT_STRTAB)
			strings = offset_of_address(file, entry.d_un.d_ptr);
		else if (entry.d_tag == DT_STRSZ)
			strings_size = entry.d_un.d_val;
	}
	/* No entry gives the table's size: it ends where the next of the linker's tables starts. */
	for (int i = 0; dynamic && gelf_getdyn(dynamic, i, &entry); i++) {
		u64 offset = offset_of_address(file, entry.d_un.d_ptr);

		if (offset > table && (entry.d_tag == DT_STRTAB || entry.d_tag == DT_VERSYM ||
				       entry.d_tag == DT_HASH || entry.d_tag == DT_GNU_HASH))
			end = min(end, offset);
	}
	if (table < end)
		add_symbols(functions, file, typed_range(file, table, end - table, ELF_T_SYM),
			    elf_file_range(file, strings, strings_size), false);
}

static bool decompress_xz(struct slice packed, struct buf *out)
{
	lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret status = lzma_stream_decoder(&stream, MINIDEBUG_LIMIT, 0);

	stream.next_in = (const u8 *)packed.at;
	stream.avail_in = packed.len;
	while (status == LZMA_OK && out->len < MINIDEBUG_LIMIT) {
		stream.next_out = (u8 *)buf_reserve(out, MINIDEBUG_STEP);
		if (!stream.next_out)
			break;
		stream.avail_out = MINIDEBUG_STEP;
		status = lzma_code(&stream, LZMA_FINISH);
		out->len += MINIDEBUG_STEP - stream.avail_out;
	}
	lzma_end(&stream);
	return status == LZMA_STREAM_END;
}

void functions_add_minidebug(struct functions *functions, const struct elf_file *file)
{
	CLEANUP(buf_deinit) struct buf image = { 0 };
	CLEANUP(elf_file_close) struct elf_file inner = { 0 };
	struct elf_section section;

	if (elf_file_find(file, ".gnu_debugdata", &section) &&
	    decompress_xz(elf_file_contents(file, &section), &image) &&
	    !elf_file_open(&inner, (struct slice){ .at = image.data, .len = image.len }))
		functions_add_table(functions, &inner, SHT_SYMTAB);
}

void functions_deinit(struct functions *functions)
{
	vec_deinit(&functions->list);
	buf_deinit(&functions->names);
}
