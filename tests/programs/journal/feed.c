// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * feed CAPTURE DIR SEGMENT [KEEP [BYTES]]
 *
 * Gives a capture's records to the journal's own writer, as a recorder would have. What the views
 * say of the capture is then what they must say of the journal.
 */
#include <string.h>

#include "base/span.h"
#include "import/import.h"
#include "record/journal/writer.h"

/* No power is cut here, and waiting for the disk would take most of the time. */
int fdatasync(int fildes)
{
	return fildes < 0 ? -1 : 0;
}

static void tell(const char *note)
{
	fprintf(stderr, "%s\n", note);
}

static struct error *feed(const char *path, struct journal_folder *folder)
{
	CLEANUP(source_cleanup) struct source *source = NULL;
	struct journal_writer *writer = NULL;
	const struct nsd_header *rec;
	struct error *err = import_open(path, &source) ?: journal_folder_open(folder);

	err = err ?: journal_writer_create(folder, tell, &writer);
	while (!err && !(err = source_read(source, &rec)) && rec)
		err = journal_writer_add(writer, (struct nsd_header *)rec);
	err = err ?: journal_writer_sync(writer);
	journal_writer_destroy(writer);
	return err;
}

int main(int argc, char **argv)
{
	CLEANUP(journal_folder_close) struct journal_folder folder = JOURNAL_FOLDER_NONE;
	struct journal_settings *settings = &folder.settings;
	struct error *err;

	if (argc < 4 || !span_parse(argv[3], &settings->segment_length) ||
	    !span_parse(argc > 4 ? argv[4] : "7d", &settings->keep))
		return 2;
	settings->path = argv[2];
	settings->max_size = argc > 5 ? strtoull(argv[5], NULL, 10) : 1 << 30;
	settings->group = NO_GROUP;
	err = feed(argv[1], &folder);
	if (err)
		tell(err->message);
	error_free(err);
	return !!err;
}
