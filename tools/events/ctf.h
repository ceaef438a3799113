/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes events as a CTF 1.8 trace with one stream. */
#ifndef NSDUMP_EVENTS_CTF_H
#define NSDUMP_EVENTS_CTF_H

#include "capture/record.h"
#include "events/event_class.h"

struct ctf_writer;

/* The folder @path must be absent or empty. @flags are OUTPUT_*. */
struct error *ctf_writer_create(const char *path, unsigned int flags, struct ctf_writer **ret);
/* Removes the trace unless it has been flushed. */
void ctf_writer_destroy(struct ctf_writer *writer);

/* Before the first record: timestamps are to be those of model_follow_wall(). */
struct error *ctf_writer_follow_wall(struct ctf_writer *writer);

/* Adds a record's events. The start record comes first: it gives the clock. */
struct error *ctf_writer_add(struct ctf_writer *writer, const struct nsd_header *rec);
/*
 * Adds an event of the caller's own class, which must outlive the writer. A timestamp that goes
 * backwards is raised to the one before it.
 */
struct error *ctf_writer_add_event(struct ctf_writer *writer, const struct event *event);

/* Leaves a readable trace of all that was added. */
struct error *ctf_writer_flush(struct ctf_writer *writer);

#endif
