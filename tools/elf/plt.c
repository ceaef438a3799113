// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Names PLT stubs. Each is decoded to find the GOT slot that it jumps through, because linkers do
 * not agree on the stubs' order or size.
 */
#include <endian.h>
#include <string.h>

#include "base/table.h"
#include "elf/functions.h"

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define ARM64_STUB_SIZE 16

struct slots {
	struct table by_address; /* -> offset in `names`, plus 1 */
	struct buf names;
	struct table indirect; /* a resolver's address -> the offset of its function's name */
};

static u32 load_le32(const char *at)
{
	u32 value;

	memcpy(&value, at, sizeof(value));
	return le32toh(value);
}

/* The slot of "[endbr64] [bnd] jmp *slot(%rip)", or 0. */
static u64 x86_slot(const char *code, size_t size, u64 address)
{
	size_t at = size > 4 && !memcmp(code, ENDBR64, 4) ? 4 : 0;

	if (at < size && code[at] == '\xf2')
		at++;
	if (at + 6 > size || memcmp(code + at, "\xff\x25", 2) != 0)
		return 0;
	return address + at + 6 + (u64)(s64)(s32)load_le32(code + at + 2);
}

/* The slot of "adrp x16, page; ldr x17, [x16, offset]", or 0. */
static u64 arm64_slot(const char *code, size_t size, u64 address)
{
	u32 adrp, ldr, pages;

	if (size < ARM64_STUB_SIZE)
		return 0;
	adrp = load_le32(code);
	ldr = load_le32(code + 4);
	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return 0;
	pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
	return (address & ~0xfffULL) + (u64)((s64)(s32)(pages << 11) * 2) +
	       (u64)(ldr >> 10 & 0xfff) * 8;
}

static const char *target_name(const struct functions *functions, const struct elf_file *file,
			       const struct slots *slots, const struct elf_section *relocations,
			       const GElf_Rela *relocation)
{
	u64 type = GELF_R_TYPE(relocation->r_info), name;
	struct elf_section table;
	GElf_Sym symbol;

	if (type == R_X86_64_IRELATIVE || type == R_AARCH64_IRELATIVE) {
		name = table_get(&slots->indirect, (u64)relocation->r_addend);
		return name ? functions->names.data + name : NULL;
	}
	if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT && type != R_AARCH64_JUMP_SLOT)
		return NULL;
	if (!elf_file_section(file, relocations->header.sh_link, &table) ||
	    !gelf_getsym(elf_getdata(table.scn, NULL), (int)GELF_R_SYM(relocation->r_info),
			 &symbol))
		return NULL;
	return elf_strptr(file->elf, table.header.sh_link, symbol.st_name);
}

/* From the end, because the relative ones, which can be millions, are sorted to the front. */
static void read_relocations(const struct functions *functions, const struct elf_file *file,
			     const struct elf_section *section, struct slots *slots)
{
	Elf_Data *data = elf_getdata(section->scn, NULL);
	GElf_Rela relocation;

	for (size_t i = data ? data->d_size / sizeof(Elf64_Rela) : 0;
	     i-- && slots->names.len < MAX_FUNCTION_NAMES &&
	     gelf_getrela(data, (int)i, &relocation);) {
		u64 type = GELF_R_TYPE(relocation.r_info);
		const char *name;

		if (type == R_X86_64_RELATIVE || type == R_AARCH64_RELATIVE)
			break;
		name = target_name(functions, file, slots, section, &relocation);
		if (name && *name &&
		    table_put(&slots->by_address, relocation.r_offset, slots->names.len + 1))
			buf_add(&slots->names, name, strlen(name) + 1);
	}
}

static size_t x86_stub_size(const struct elf_section *section, struct slice code)
{
	if (section->header.sh_entsize == 8 || section->header.sh_entsize == 16)
		return section->header.sh_entsize;
	return code.len >= 8 && !memcmp(code.at + 6, "\x66\x90", 2) ? 8 : 16;
}

static void name_stubs(struct functions *functions, const struct elf_file *file,
		       const struct elf_section *section, const struct slots *slots)
{
	struct slice code = elf_file_contents(file, section);
	bool x86 = file->header.e_machine == EM_X86_64;
	size_t step = x86 ? x86_stub_size(section, code) : 4;

	for (size_t at = 0; at + step <= code.len; at += step) {
		struct elf_function stub = { .address = section->header.sh_addr + at,
					     .size = x86 ? step : ARM64_STUB_SIZE,
					     .info = GELF_ST_INFO(STB_LOCAL, STT_FUNC) };
		u64 slot = (x86 ? x86_slot : arm64_slot)(code.at + at, code.len - at, stub.address);
		u64 name = slot ? table_get(&slots->by_address, slot) : 0;

		if (name)
			functions_add(functions, stub, slots->names.data + name - 1, "@plt");
	}
}

void functions_add_plt(struct functions *functions, const struct elf_file *file)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	struct elf_section section;
	struct slots slots = { 0 };

	if (gelf_getclass(file->elf) != ELFCLASS64 ||
	    (file->header.e_machine != EM_X86_64 && file->header.e_machine != EM_AARCH64))
		return;
	vec_for_each(function, &functions->list)
		if (GELF_ST_TYPE(function->info) == STT_GNU_IFUNC &&
		    (!table_get(&slots.indirect, function->address) ||
		     functions->names.data[function->name] != '_') &&
		    !table_put(&slots.indirect, function->address, function->name))
			break;
	for (size_t i = 1; elf_file_section(file, i, &section); i++)
		if (section.header.sh_type == SHT_RELA && (section.header.sh_flags & SHF_ALLOC))
			read_relocations(functions, file, &section, &slots);
	for (size_t i = 0; i < ARRAY_SIZE(sections) && !slots.names.failed; i++)
		if (elf_file_find(file, sections[i], &section))
			name_stubs(functions, file, &section, &slots);
	table_deinit(&slots.by_address);
	table_deinit(&slots.indirect);
	buf_deinit(&slots.names);
}
