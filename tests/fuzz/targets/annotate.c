// SPDX-License-Identifier: GPL-2.0-or-later
/* A byte that chooses the options, rows, and then a capture's records. */
#include "annotate/annotate.h"

#include <sys/mman.h>

#include "base/file.h"
#include "capture/reader.h"
#include "fuzz/fuzz.h"

static const volatile sig_atomic_t never;

static void ignore(const char *text)
{
}

static struct annotate_options choose_options(u8 bits)
{
	struct annotate_options options = {
		.to = "host", .prefix = "nsdump_", .stop = &never, .warn = ignore
	};

	options.fields[FIELD_OF_ID] = bits & 1 ? "2" : bits & 2 ? "task.tid" : "tid";
	options.fields[FIELD_OF_TIME] = bits & 4 ? "time" : NULL;
	options.fields[FIELD_OF_NS] = bits & 8 ? "ns" : NULL;
	options.from = (bits & 24) == 16 ? "web" : NULL;
	options.to = bits & 32 ? "4026532201" : "host";
	if (bits & 64) {
		options.format = FORMAT_LOG;
		options.pattern = "^(?<time>\\S+) (?<tid>\\S+)(?: (?<ns>\\w+))?";
	}
	return options;
}

/* Annotating only adds. */
static void require_kept(struct slice rows, int fd)
{
	CLEANUP(buf_deinit) struct buf result = { 0 };
	size_t kept = 0;

	if (slice_starts(rows, "\xff\xfe") || slice_starts(rows, "\xfe\xff"))
		return;
	fuzz_require(!lseek(fd, 0, SEEK_SET) && !file_read_fd(fd, "output", INT32_MAX, &result));
	for (size_t i = 0; i < result.len && kept < rows.len; i++)
		kept += result.data[i] == rows.at[kept];
	fuzz_require(kept == rows.len);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct slice rest = { (const char *)data + !!size, size - !!size },
		     rows = fuzz_split(&rest);
	struct annotate_options options = choose_options(size ? *data : 0);
	CLEANUP(source_cleanup) struct source *source = NULL;
	CLEANUP(output_deinit) struct output out = { 0 };
	AUTO_CLOSE int fd = memfd_create("output", MFD_CLOEXEC);
	struct annotate_counts counts = { 0 };
	struct input *in = fuzz_input(rows);
	struct error *err = capture_reader_create(fuzz_capture_input(rest), &source);

	fuzz_require(!output_from_fd(&out, fd, "output"));
	if (!err)
		err = annotate(&options, source, in, &out, &counts);
	if (!err) {
		fuzz_require(!output_flush(&out));
		require_kept(rows, fd);
	}
	error_free(err);
	input_close(in);
	return 0;
}
