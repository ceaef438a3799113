/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes records as named events: text, JSON Lines or a CTF trace. See docs/events.md. */
#ifndef NSDUMP_EVENTS_WRITER_H
#define NSDUMP_EVENTS_WRITER_H

#include "capture/record.h"

enum event_format {
	EVENT_FORMAT_TEXT,
	EVENT_FORMAT_JSON,
	EVENT_FORMAT_CTF,
};

struct event_writer;

/*
 * Text and JSON go to the file @path; NULL or "-" is standard output. CTF goes to the folder
 * @path, which must be absent or empty. The folder is readable from the first flush on.
 * @flags are OUTPUT_*.
 */
struct error *event_writer_create(enum event_format format, const char *path, unsigned int flags,
				  struct event_writer **ret);

/*
 * Takes every record of a stream, from its start record on, and writes when its buffer is full.
 * Notes and losses become events too; telling the user on stderr is the caller's job.
 */
struct error *event_writer_add(struct event_writer *writer, const struct nsd_header *rec);

/*
 * Writes what has been added: call it before waiting for a live source. Cheap when there is
 * nothing new. A CTF trace that was flushed is kept, whatever happens later.
 */
struct error *event_writer_flush(struct event_writer *writer);

/* Flushes and closes. Nothing may be added afterwards. */
struct error *event_writer_finish(struct event_writer *writer);

/* Removes a file that was not finished, and a folder that was neither finished nor flushed. */
void event_writer_destroy(struct event_writer *writer);

#endif
