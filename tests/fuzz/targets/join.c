// SPDX-License-Identifier: GPL-2.0-or-later
/* A capture's records, and then samples in any format. */
#include "capture/reader.h"
#include "fuzz/fuzz.h"
#include "import/import.h"
#include "import/importer.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct slice rest = { (const char *)data, size };
	struct source *capture = NULL, *samples = NULL, *joined = NULL;
	struct error *err = capture_reader_create(fuzz_capture_input(fuzz_split(&rest)), &capture);

	if (!err)
		err = import_from_input(fuzz_input(rest), false, &samples);
	if (err)
		source_destroy(capture);
	else
		err = join_create(capture, samples, "samples", false, &joined);
	if (!err)
		fuzz_drain(joined);
	error_free(err);
	return 0;
}
