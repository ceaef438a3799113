/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From an address in a process to the mapped file's own address. */
#ifndef NSDUMP_ELF_SEGMENT_H
#define NSDUMP_ELF_SEGMENT_H

#include "base/slice.h"

struct segment {
	u64 address;
	u64 offset;
	u64 file_size; /* 0 in some debug files, whose offsets then mean nothing */
	u64 memory_size;
};

/* Where a part of a file was mapped. */
struct placement {
	u64 start, length, offset;
};

struct buf;
struct elf_file;

/* Appends a struct segment for each executable one. For use inside the sandbox. */
void segments_list(const struct elf_file *file, struct buf *out);
/* False if @address is in none of the segments in @list. */
bool segments_address(struct slice list, const struct placement *placement, u64 address, u64 *own);
/* What the mapping adds to the file's own addresses. False if it has none of the segments. */
bool segments_bias(struct slice list, const struct placement *placement, u64 *bias);

#endif
