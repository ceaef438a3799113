// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/slim.h"

#include <endian.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "base/consume.h"
#include "elf/unwind_builder.h"
#include "elf/bounds.h"
#include "elf/writer.h"
#include "elf/same_build.h"

#define COMPRESSED_BY_ZSTD 2 /* ELFCOMPRESS_ZSTD, which older headers lack */
#define ZIP_MAGIC "PK\3\4"
#define ZIP_ALIGN 4096

/* What lines and inlined frames need. Locations, macros and indexes are most of the rest. */
static const char *const line_sections[] = {
	"info",	       "abbrev", "line",   "line_str", "str",
	"str_offsets", "addr",	 "ranges", "rnglists", "aranges",
};

static void refuse(struct slim_facts *facts, enum nsd_miss miss, const char *detail)
{
	facts->miss = miss;
	snprintf(facts->detail, sizeof(facts->detail), "%s", detail);
}

static bool has_dwarf(const struct elf_file *file)
{
	struct elf_section section;

	return elf_file_find(file, ".debug_info", &section) ||
	       elf_file_find(file, ".zdebug_info", &section);
}

static void read_debug_link(const struct elf_file *file, struct slim_facts *facts)
{
	bool big = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
	struct elf_section section;
	struct slice link;
	size_t len;
	u32 crc;

	if (!elf_file_find(file, ".gnu_debuglink", &section))
		return;
	link = elf_file_contents(file, &section);
	len = strnlen(link.at, link.len);
	if (len >= sizeof(facts->link) || ALIGN_UP(len + 1, 4) + sizeof(crc) > link.len)
		return;
	memcpy(facts->link, link.at, len);
	memcpy(&crc, link.at + ALIGN_UP(len + 1, 4), sizeof(crc));
	facts->link_crc = big ? be32toh(crc) : le32toh(crc);
}

/* Android maps libraries from a ZIP file, which stores them uncompressed and aligned to a page. */
static struct slice next_library(struct slice zip, u64 *offset)
{
	while ((*offset += ZIP_ALIGN) + SELFMAG <= zip.len)
		if (!memcmp(zip.at + *offset, ELFMAG, SELFMAG))
			return (struct slice){ .at = zip.at + *offset, .len = zip.len - *offset };
	return (struct slice){ 0 };
}

static bool has_libraries(struct slice image)
{
	return slice_starts(image, ZIP_MAGIC) && next_library(image, &(u64){ 0 }).len;
}

static bool open_file(struct elf_file *file, struct slice image, struct slim_facts *facts)
{
	const char *fault = elf_file_open(file, image);

	memset(facts, 0, sizeof(*facts));
	if (fault) {
		refuse(facts, NSD_MISS_MALFORMED, fault);
		return false;
	}
	elf_file_build_id(file, &facts->build_id);
	return true;
}

void slim_probe(struct slice image, u32 flags, struct slim_facts *facts)
{
	CLEANUP(elf_file_close) struct elf_file file = { 0 };
	struct elf_section section;

	if (has_libraries(image)) {
		*facts = (struct slim_facts){ .has_symtab = true, .has_code = true };
		return;
	}
	if (!open_file(&file, image, facts))
		return;
	facts->has_symtab = elf_file_find_type(&file, SHT_SYMTAB, &section);
	facts->has_dwarf = has_dwarf(&file);
	facts->has_code = !file.nr_sections || elf_file_find(&file, ".text", &section);
	read_debug_link(&file, facts);
	if (flags & SLIM_WANT_CRC)
		facts->crc = (u32)crc32_z(0, (const u8 *)image.at, image.len);
}

void slim_compare(struct slice first, struct slice second, struct slim_facts *facts)
{
	CLEANUP(elf_file_close) struct elf_file a = { 0 };
	CLEANUP(elf_file_close) struct elf_file b = { 0 };

	if (open_file(&a, first, facts) && open_file(&b, second, facts))
		facts->differ = !may_be_same_build(&a, &b);
}

static void collect_functions(const struct elf_file *file, const struct elf_file *debug,
			      struct functions *functions)
{
	size_t from_debug = functions_add_table(functions, debug, SHT_SYMTAB);
	/* A slim file's own table is kept beside its debug file's, for the PLT. */
	size_t own = functions_add_table(functions, file, SHT_SYMTAB);
	struct elf_section dynamic;

	if (!own && !from_debug)
		functions_add_go(functions, file);
	/* A table that was stripped in part can have less than the dynamic one. */
	if (!from_debug && elf_file_find_type(file, SHT_DYNSYM, &dynamic) &&
	    own < dynamic.header.sh_size / sizeof(Elf32_Sym))
		functions_add_table(functions, file, SHT_DYNSYM);
	if (!from_debug)
		functions_add_minidebug(functions, file);
	if (!file->nr_sections)
		functions_add_dynamic(functions, file);
	functions_add_plt(functions, file);
}

static void add_code_sections(struct elf_writer *writer, const struct elf_file *file)
{
	struct elf_section section;
	GElf_Phdr segment;

	for (size_t i = 1; elf_file_section(file, i, &section); i++) {
		section.header.sh_link = section.header.sh_info = 0;
		if (section.header.sh_flags & SHF_EXECINSTR)
			elf_writer_add(writer, section.name, section.header, (struct slice){ 0 });
	}
	for (size_t i = 0; !file->nr_sections && i < file->nr_segments; i++)
		if (gelf_getphdr(file->elf, (int)i, &segment) && segment.p_type == PT_LOAD &&
		    (segment.p_flags & PF_X))
			elf_writer_add(writer, ".text",
				       (GElf_Shdr){ .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
						    .sh_addr = segment.p_vaddr,
						    .sh_offset = segment.p_offset,
						    .sh_size = segment.p_memsz },
				       (struct slice){ 0 });
}

static void add_bounds(struct elf_writer *writer, const struct elf_file *file,
		       const struct functions *functions, const struct ranges *entries)
{
	CLEANUP(buf_deinit) struct buf bounds = { 0 };

	bounds_encode(file, functions, entries, &bounds);
	writer->out->failed |= bounds.failed;
	elf_writer_add(writer, BOUNDS_SECTION, (GElf_Shdr){ .sh_type = SHT_PROGBITS },
		       (struct slice){ .at = bounds.data, .len = bounds.len });
}

/* libdw before 0.189 cannot read these. Returns the size when decompressed, or 0 for any other. */
static u64 zstd_size(const struct elf_section *section)
{
	GElf_Chdr header;

	if (!(section->header.sh_flags & SHF_COMPRESSED) || !gelf_getchdr(section->scn, &header))
		return 0;
	return header.ch_type == COMPRESSED_BY_ZSTD ? min((u64)header.ch_size, (u64)UINT32_MAX) : 0;
}

static u64 copied_size(const struct elf_section *section)
{
	return zstd_size(section) ?: section->header.sh_size;
}

/* Sections that do not fit are left out: the names are worth having without them. */
static bool copy_section(struct elf_writer *writer, const struct elf_file *file, const char *name)
{
	AUTO_FREE char *plain = NULL;
	struct elf_section section;
	struct slice contents;
	size_t size;

	if (!elf_file_find(file, name, &section) ||
	    writer->out->len + copied_size(&section) > SLIM_MAX_SIZE)
		return false;
	contents = elf_file_contents(file, &section);
	size = zstd_size(&section);
	if (size) {
		size_t header = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);

		plain = malloc(size);
		if (!plain || ZSTD_decompress(plain, size, contents.at + header,
					      contents.len - header) != size)
			return false;
		contents = (struct slice){ .at = plain, .len = size };
		section.header.sh_flags &= ~(u64)SHF_COMPRESSED;
	}
	section.header.sh_link = section.header.sh_info = 0;
	elf_writer_add(writer, name, section.header, contents);
	return true;
}

static void copy_dwarf(struct elf_writer *writer, const struct elf_file *file,
		       struct slim_facts *facts)
{
	struct elf_section sections[ARRAY_SIZE(line_sections)];
	u64 size = writer->out->len;
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(line_sections); i++) {
		char plain[32], packed[32];

		snprintf(plain, sizeof(plain), ".debug_%s", line_sections[i]);
		snprintf(packed, sizeof(packed), ".zdebug_%s", line_sections[i]);
		if (elf_file_find(file, plain, &sections[count]) ||
		    elf_file_find(file, packed, &sections[count]))
			size += copied_size(&sections[count++]);
	}
	if (size > SLIM_MAX_SIZE) {
		refuse(facts, NSD_MISS_NONE, "its source lines are left out: they exceed 768 MiB");
		return;
	}
	for (size_t i = 0; i < count; i++)
		if (!copy_section(writer, file, sections[i].name))
			refuse(facts, NSD_MISS_NONE, "its source lines are damaged");
}

static u64 memory_end(const struct elf_file *file)
{
	GElf_Phdr segment;
	u64 end = 0;

	for (size_t i = 0; i < file->nr_segments; i++)
		if (gelf_getphdr(file->elf, (int)i, &segment) && segment.p_type == PT_LOAD)
			end = max(end, (u64)(segment.p_vaddr + segment.p_memsz));
	return ALIGN_UP(end, ZIP_ALIGN);
}

/* One slim ELF has the functions of all the libraries, as if they were loaded one after another. */
static void slim_zip(struct slice zip, u32 flags, struct slim_facts *facts, struct buf *out)
{
	CLEANUP(functions_deinit) struct functions functions = { 0 };
	CLEANUP(elf_file_close) struct elf_file first = { 0 };
	const struct elf_file no_debug = { 0 };
	struct elf_writer writer;
	u64 offset = 0, shift = 0;

	if (!open_file(&first, next_library(zip, &(u64){ 0 }), facts))
		return;
	*facts = (struct slim_facts){ 0 };
	if (flags & EXTRACT_ID_ONLY)
		return;
	first.header.e_entry = 0;
	elf_writer_begin(&writer, &first, out);
	for (struct slice image; (image = next_library(zip, &offset)).len;) {
		CLEANUP(elf_file_close) struct elf_file library = { 0 };
		CLEANUP(functions_deinit) struct functions own = { 0 };

		if (elf_file_open(&library, image) ||
		    writer.nr_segments + library.nr_segments > ELF_MAX_SEGMENTS)
			continue;
		collect_functions(&library, &no_debug, &own);
		vec_for_each(function, &own.list) {
			function->address += shift;
			if (function->size)
				functions_add(&functions, *function,
					      own.names.data + function->name, NULL);
		}
		elf_writer_add_segments(&writer, &library, offset, shift);
		shift += memory_end(&library);
	}
	elf_writer_add(&writer, ".text",
		       (GElf_Shdr){ .sh_flags = SHF_ALLOC | SHF_EXECINSTR, .sh_size = shift },
		       (struct slice){ 0 });
	elf_writer_add_functions(&writer, &functions);
	elf_writer_end(&writer);
}

void slim_make(struct slice image, struct slice debug_image, u32 flags, struct slim_facts *facts,
	       struct buf *out)
{
	CLEANUP(functions_deinit) struct functions functions = { 0 };
	CLEANUP(elf_file_close) struct elf_file file = { 0 };
	CLEANUP(elf_file_close) struct elf_file debug = { 0 };
	CLEANUP(buf_deinit) struct buf table = { 0 };
	CLEANUP(ranges_deinit) struct ranges entries = { 0 };
	struct elf_writer writer;

	if (has_libraries(image))
		return slim_zip(image, flags, facts, out);
	if (!open_file(&file, image, facts))
		return;
	if (elf_file_open(&debug, debug_image))
		elf_file_close(&debug);
	if (debug.elf && !may_be_same_build(&file, &debug))
		return refuse(facts, NSD_MISS_MALFORMED, "it belongs to another build");
	unwind_build(&file, &debug, flags & (EXTRACT_UNWIND | EXTRACT_TABLE) ? &table : NULL,
		     flags & EXTRACT_ID_ONLY ? NULL : &entries);
	if (table.failed)
		buf_deinit(&table);
	facts->table_size = flags & EXTRACT_TABLE ? (u32)table.len : 0;
	if (flags & EXTRACT_ID_ONLY)
		return buf_add(out, table.data, facts->table_size);
	collect_functions(&file, &debug, &functions);
	if (functions.too_many) {
		refuse(facts, NSD_MISS_TOO_LARGE,
		       "it has more than 16 million functions, or 512 MiB of names");
		return;
	}
	elf_writer_begin(&writer, &file, out);
	elf_writer_add_segments(&writer, &file, 0, 0);
	add_code_sections(&writer, &file);
	elf_writer_add_build_id(&writer, &facts->build_id);
	add_bounds(&writer, &file, &functions, &entries);
	ranges_deinit(&entries);
	elf_writer_add_functions(&writer, &functions);
	functions_deinit(&functions);
	if (flags & EXTRACT_UNWIND) {
		elf_writer_add(&writer, UNWIND_SECTION, (GElf_Shdr){ .sh_type = SHT_PROGBITS },
			       (struct slice){ .at = table.data, .len = table.len });
		copy_section(&writer, &file, ".eh_frame_hdr");
		copy_section(&writer, &file, ".eh_frame");
		if (!copy_section(&writer, &file, ".debug_frame"))
			copy_section(&writer, &debug, ".debug_frame");
	}
	if (flags & EXTRACT_LINES)
		copy_dwarf(&writer, has_dwarf(&file) ? &file : &debug, facts);
	elf_writer_end(&writer);
	if (facts->table_size)
		buf_move(out, &table);
}
