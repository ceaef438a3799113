// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/import.h"

#include <errno.h>

#include "capture/reader.h"

struct error *import_open(const char *path, struct source **ret)
{
	struct input *in;
	struct error *err = input_open(path, &in);

	return err ? err : capture_reader_create(in, ret);
}

struct error *import_join(struct source *capture, const char *samples_path, struct source **ret)
{
	source_destroy(capture);
	return error_new(ENOTSUP, "%s: cannot join this format", samples_path);
}
