// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/import.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/slice.h"
#include "capture/reader.h"
#include "import/importer.h"
#include "import/lttng/lttng.h"
#include "import/perf_data/header.h"

#define FORMATS "a capture, perf.data, the text of 'perf script' or a CTF trace's folder"

/* What people give by mistake, and the cure. */
static const struct {
	const char *magic;
	const char *advice;
} others[] = {
	{ "\x1f\x8b", "is compressed with gzip; pipe it through zcat and give - as its name" },
	{ "\x28\xb5\x2f\xfd",
	  "is compressed with zstd; pipe it through zstdcat and give - as its name" },
	{ "\xfd\x37zXZ", "is compressed with xz; pipe it through xzcat and give - as its name" },
	{ "BZh91AY", "is compressed with bzip2; pipe it through bzcat and give - as its name" },
	{ "\xc1\x1f\xfc\xc1", "is one stream of a CTF trace; name the trace's folder" },
	{ "\x57\x1d\xd1\x75", "is the metadata of a CTF trace; name the trace's folder" },
	{ "/* CTF ", "is the metadata of a CTF trace; name the trace's folder" },
	{ "{\"event\"",
	  "is JSON, which is not read back; save a capture with 'nsdump-read > FILE'" },
};

static struct error *refuse_other(const struct input *in)
{
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (slice_starts(input_slice(in), others[i].magic))
			return error_new(EMEDIUMTYPE, "%s: %s", in->name, others[i].advice);
	return NULL;
}

static struct error *open_text(struct input *in, bool alone, struct source **ret)
{
	AUTO_FREE char *name = strdup(in->name);
	struct error *err = name ? refuse_other(in) : error_oom();

	if (err) {
		input_close(in);
		return err;
	}
	err = perf_script_open(in, alone, ret);
	if (!err || err->code != EMEDIUMTYPE)
		return err;
	error_free(err);
	return error_new(EMEDIUMTYPE, "%s: is in no format that is known; give " FORMATS, name);
}

/* For no samples perf script prints nothing, and then only a name can tell. */
static bool is_named_as_text(const struct input *in)
{
	struct slice name = slice_of(in->name);

	return in->seekable && (slice_ends(name, ".txt") || slice_ends(name, ".script"));
}

struct error *import_from_input(struct input *in, bool alone, struct source **ret)
{
	struct error *err = input_fill(in, PERF_MAGIC_SIZE);

	if (!err && !input_len(in) && input_is_being_written(in))
		return capture_reader_create(in, ret);
	if (!err && !input_len(in) && alone && !is_named_as_text(in))
		err = error_new(ENODATA,
				"%s: is empty, so the command that wrote it may have failed; "
				"give " FORMATS,
				in->name);
	if (err) {
		input_close(in);
		return err;
	}
	if (input_len(in) && capture_has_magic(input_data(in), input_len(in)))
		return capture_reader_create(in, ret);
	if (perf_has_magic(input_data(in), input_len(in)))
		return perf_data_open(in, NULL, alone, ret);
	return open_text(in, alone, ret);
}

/* perf record makes a folder for --threads and --kcore. */
static struct error *open_folder(const char *path, bool alone, struct source **ret)
{
	CLEANUP(trace_list_deinit) struct trace_list traces = { 0 };
	CLEANUP(buf_deinit) struct buf data = { 0 };
	struct input *in;
	struct error *err;

	trace_list_find(&traces, path);
	if (traces.paths.len || traces.nr_userspace)
		return lttng_open(path, &traces, ret);
	buf_printf(&data, "%s/data", path);
	err = input_open(buf_str(&data), &in);
	if (!err)
		return perf_data_open(in, path, alone, ret);
	if (err->code != ENOENT && err->code != EISDIR)
		return err;
	error_free(err);
	return error_new(EISDIR,
			 "%s: is a folder with neither a CTF trace nor perf's data; give " FORMATS,
			 path);
}

static struct error *open_path(const char *path, bool alone, struct source **ret)
{
	struct input *in;
	struct error *err = input_open(path, &in);

	if (!err)
		return import_from_input(in, alone, ret);
	if (err->code != EISDIR)
		return err;
	error_free(err);
	return open_folder(path, alone, ret);
}

struct error *import_open(const char *path, struct source **ret)
{
	return open_path(path, true, ret);
}

static bool is_pipe(const char *path)
{
	struct stat st;

	return !(strcmp(path, "-") != 0 ? stat(path, &st) : fstat(STDIN_FILENO, &st)) &&
	       (S_ISFIFO(st.st_mode) || S_ISSOCK(st.st_mode));
}

struct error *import_join(struct source *capture, const char *samples_path, struct source **ret)
{
	const char *name = strcmp(samples_path, "-") != 0 ? samples_path : "standard input";
	struct source *samples = NULL;
	struct error *err = open_path(samples_path, false, &samples);

	if (!err)
		return join_create(capture, samples, name, is_pipe(samples_path), ret);
	source_destroy(capture);
	return err;
}
