// SPDX-License-Identifier: GPL-2.0-or-later
/* A capture, or its bare records. */
#include "capture/reader.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct input *in = fuzz_capture_input((struct slice){ (const char *)data, size });
	struct source *source;
	struct error *err = capture_reader_create(in, &source);

	if (!err)
		fuzz_drain(source);
	error_free(err);
	return 0;
}
