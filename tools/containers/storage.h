/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the files of container runtimes, above all the storage that podman and CRI-O share. */
#ifndef NSDUMP_CONTAINERS_STORAGE_H
#define NSDUMP_CONTAINERS_STORAGE_H

#include "base/buf.h"
#include "containers/daemons.h"

struct json_t;

/* Set the first two fields, and zero the rest. */
struct storage_reader {
	const char *root; /* goes before every path: "" but in tests */
	size_t limit; /* a larger file is not read */
	struct buf text;
	struct json_t *lists; /* those that were parsed, so that each is only when it has changed */
	struct daemon_list daemons;
};

void storage_reader_deinit(struct storage_reader *reader);

/* A descriptor, or -1. Only a regular file is opened, since a user may own it. */
int storage_open(const struct storage_reader *reader, const char *path);
/* Into `text`. */
bool storage_read_text(struct storage_reader *reader, const char *path);
/* These give a new reference, or NULL. */
struct json_t *storage_parse_json(const struct buf *text);
struct json_t *storage_read_json(struct storage_reader *reader, const char *fmt, ...) PRINTF(2, 3);

/*
 * Appends to @stores the folders that may be a storage, each with a NUL: the system's, our own
 * user's, and those of the user who lives in @home, which may be NULL.
 */
void storage_list(struct storage_reader *reader, const char *home, struct buf *stores);

/* Each text of a buffer in which all end with a NUL. */
#define storage_for_each(store, stores)                                                           \
	for (const char *store = (stores)->data; store && store < (stores)->data + (stores)->len; \
	     store += strlen(store) + 1)

/*
 * The @member of the entry with @id in STORE/DRIVER-KIND/KIND.json or in its volatile twin: a text,
 * or the first of a list. NULL if there is none. Valid until the next call.
 */
const char *storage_look_up(struct storage_reader *reader, const char *store, const char *driver,
			    const char *kind, const char *id, const char *member);

#endif
