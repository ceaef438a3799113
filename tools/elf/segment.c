// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/segment.h"

#include "elf/elf_file.h"

#define SMALLEST_PAGE 4096ULL
#define LARGEST_PAGE 65536ULL

void segments_list(const struct elf_file *file, struct buf *out)
{
	GElf_Phdr header;

	for (size_t i = 0; i < file->nr_segments; i++) {
		if (!gelf_getphdr(file->elf, (int)i, &header) || header.p_type != PT_LOAD ||
		    !(header.p_flags & PF_X))
			continue;
		buf_add(out,
			&(struct segment){ .address = header.p_vaddr,
					   .offset = header.p_offset,
					   .file_size = header.p_filesz,
					   .memory_size = header.p_memsz },
			sizeof(struct segment));
	}
}

/* A debug file has lost the offsets, but a mapping of exactly a segment's pages is that segment. */
static bool find_by_extent(const struct segment *segment, const struct placement *placement,
			   u64 address, u64 *own)
{
	for (u64 page = SMALLEST_PAGE; page <= LARGEST_PAGE; page *= 4) {
		u64 first = segment->address / page * page;

		if (ALIGN_UP(segment->address + segment->memory_size, page) - first ==
		    placement->length) {
			*own = address - placement->start + first;
			return true;
		}
	}
	return false;
}

bool segments_address(struct slice list, const struct placement *placement, u64 address, u64 *own)
{
	const struct segment *segments = (const void *)list.at;
	size_t count = list.len / sizeof(*segments);
	u64 offset = address - placement->start + placement->offset;

	for (size_t i = 0; i < count; i++) {
		if (offset - segments[i].offset < segments[i].file_size) {
			*own = offset - segments[i].offset + segments[i].address;
			return true;
		}
	}
	return count == 1 && segments->file_size < segments->memory_size &&
	       find_by_extent(segments, placement, address, own);
}

bool segments_bias(struct slice list, const struct placement *placement, u64 *bias)
{
	const struct segment *segments = (const void *)list.at;

	for (size_t i = 0; i < list.len / sizeof(*segments); i++) {
		u64 offset = max(placement->offset, segments[i].offset);

		if (offset - placement->offset < placement->length &&
		    offset - segments[i].offset < segments[i].file_size) {
			*bias = placement->start - placement->offset + segments[i].offset -
				segments[i].address;
			return true;
		}
	}
	return false;
}
