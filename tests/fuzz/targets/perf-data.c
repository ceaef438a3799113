// SPDX-License-Identifier: GPL-2.0-or-later
#include "fuzz/fuzz.h"
#include "import/importer.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct input *in = fuzz_input((struct slice){ (const char *)data, size });
	struct source *source;
	struct error *err = perf_data_open(in, NULL, true, &source);

	if (!err)
		fuzz_drain(source);
	error_free(err);
	return 0;
}
