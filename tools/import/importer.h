// SPDX-License-Identifier: GPL-2.0-or-later
/* The sources that convert an input into records. None is polled: next() waits for a pipe. */
#ifndef NSDUMP_IMPORT_IMPORTER_H
#define NSDUMP_IMPORT_IMPORTER_H

#include "base/input.h"
#include "capture/source.h"

struct importer;

struct importer_ops {
	/* Converts one more piece of the input into `queue`, or sets `finished`. */
	struct error *(*advance)(struct importer *importer);
	/* Releases what the struct around the importer holds. */
	void (*deinit)(struct importer *importer);
};

/* The first member of each one's own struct. */
struct importer {
	struct source source;
	const struct importer_ops *ops;
	struct record_queue queue;
	char *name; /* of the input, for messages */
	u64 time; /* of the last record */
	bool finished;
};

/* Allocates a zeroed struct of @size bytes that begins with an importer. NULL without memory. */
void *importer_create(const struct importer_ops *ops, size_t size, const char *name);

/* Tells the user something about the input, after its name. */
#define importer_note(importer, fmt, ...)                                                       \
	record_put_note(&(importer)->queue.buf, (importer)->time, "%s: " fmt, (importer)->name, \
			##__VA_ARGS__)

/*
 * These take @in over, also on failure. If it is read @alone, a note says what it lacks. @folder,
 * if not NULL, holds @in as "data", and more in "data.0" and so on, as from perf record --threads.
 */
struct error *perf_data_open(struct input *in, const char *folder, bool alone, struct source **ret);
/* EMEDIUMTYPE if it does not open as perf script's text does. */
struct error *perf_script_open(struct input *in, bool alone, struct source **ret);

/*
 * Takes both sources over, also on failure. @name is that of the samples. next() fails if the two
 * do not belong together. If the samples are @piped, both may still be in the making.
 */
struct error *join_create(struct source *capture, struct source *samples, const char *name,
			  bool piped, struct source **ret);

#endif
