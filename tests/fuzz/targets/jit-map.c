// SPDX-License-Identifier: GPL-2.0-or-later
#include "fuzz/fuzz.h"
#include "symbols/jit_map.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct jit_map map = { 0 };
	struct error *err = jit_map_parse(&map, (const char *)data, size);
	struct jit_moment early = { .last = size, .unwritten = size / 2, .code_stays = true };
	struct jit_moment late = { .last = size, .written = size / 2, .unwritten = size };

	for (u64 address = 0x1000; !err && address < 0x1400; address += 0x18) {
		bool ambiguous = false;
		const char *name = jit_map_find(&map, address, &late, &ambiguous);

		fuzz_require(!name || strlen(name) < size);
		jit_map_find(&map, -address, &early, &ambiguous);
	}
	error_free(err);
	jit_map_deinit(&map);
	return 0;
}
