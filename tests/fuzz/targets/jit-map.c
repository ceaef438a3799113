// SPDX-License-Identifier: GPL-2.0-or-later
#include "fuzz/fuzz.h"
#include "symbols/jit_map.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct jit_map map = { 0 };
	struct error *err = jit_map_parse(&map, (const char *)data, size);

	for (u64 address = 0x1000; !err && address < 0x1400; address += 0x18) {
		bool ambiguous = false;
		const char *name = jit_map_find(&map, address, size / 2, size, &ambiguous);

		fuzz_require(!name || strlen(name) < size);
		jit_map_find(&map, -address, 0, size / 2, &ambiguous);
	}
	error_free(err);
	jit_map_deinit(&map);
	return 0;
}
