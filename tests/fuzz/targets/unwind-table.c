// SPDX-License-Identifier: GPL-2.0-or-later
/* The input is an ELF file, whose table must open, or else the block of a table. */
#include "elf/unwind_builder.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	CLEANUP(elf_file_close) struct elf_file file = { 0 };
	CLEANUP(buf_deinit) struct buf input = { 0 };
	CLEANUP(buf_deinit) struct buf built = { 0 };
	struct placement place = { .length = 1 << 16 };
	struct unwind_table table;
	struct slice block;

	buf_add(&input, data, size);
	block = (struct slice){ .at = input.data, .len = input.len };
	if (elf_file_open(&file, block)) {
		unwind_table_open(&table, block);
	} else {
		unwind_build(&file, &(struct elf_file){ 0 }, &built, NULL);
		block = (struct slice){ .at = built.data, .len = built.failed ? 0 : built.len };
		fuzz_require(unwind_table_open(&table, block));
	}
	for (u64 address = 0; address < place.length; address += 61) {
		const struct unwind_rule *rule = unwind_table_find(&table, &place, address);

		fuzz_require(!rule || rule->cfa.base < UNWIND_CFA);
	}
	return 0;
}
