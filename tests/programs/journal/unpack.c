// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: unpack SEGMENT...
 *
 * Writes every byte of each record, uncompressed, for a test to search.
 */
#include <err.h>
#include <stdio.h>

#include "capture/reader.h"

static struct error *unpack(const char *path)
{
	CLEANUP(source_cleanup) struct source *source = NULL;
	const struct nsd_header *rec;
	struct input *in = NULL;
	struct error *error = input_open(path, &in) ?: capture_reader_create(in, &source);

	while (!error && !(error = source_read(source, &rec)) && rec)
		fwrite(rec, rec->size, 1, stdout);
	return error;
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		struct error *error = unpack(argv[i]);

		if (error)
			errx(1, "%s", error->message);
	}
	return !!fflush(stdout);
}
