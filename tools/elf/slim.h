/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parsing half of extraction, on files in memory. It belongs inside the sandbox. */
#ifndef NSDUMP_ELF_SLIM_H
#define NSDUMP_ELF_SLIM_H

#include "elf/extract.h"
#include "elf/sandbox.h"

#define SLIM_MAX_SIZE (768 << 20)
#define SLIM_WANT_CRC 0x100 /* beside EXTRACT_* */

struct slim_facts {
	u32 miss; /* enum nsd_miss */
	char detail[128];
	struct build_id build_id;
	u8 has_symtab;
	u8 has_dwarf;
	u8 has_code; /* a separate debug file has none */
	u8 differ; /* from slim_compare() */
	u32 crc; /* of the whole file, with SLIM_WANT_CRC */
	u32 link_crc;
	u32 table_size; /* of the unwind table, which follows the slim ELF */
	char link[256]; /* the name in .gnu_debuglink, or empty */
};

void slim_probe(struct slice image, u32 flags, struct slim_facts *facts);
void slim_compare(struct slice first, struct slice second, struct slim_facts *facts);

/* Appends the slim ELF to @out, unless `facts->miss` is set. @debug may be empty. */
void slim_make(struct slice image, struct slice debug, u32 flags, struct slim_facts *facts,
	       struct buf *out);

#endif
