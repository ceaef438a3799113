/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The two files of a CTF trace. They have no names until the trace is published. */
#ifndef NSDUMP_EVENTS_CTF_FOLDER_H
#define NSDUMP_EVENTS_CTF_FOLDER_H

#include "base/output.h"

struct ctf_folder {
	struct buf metadata; /* append here before appending the packets that need it */

	/* Private. */
	char *path;
	char *metadata_path;
	char *stream_path;
	struct output unpublished;
	unsigned int flags;
	int fd;
	u64 size;
	size_t metadata_written;
	bool created;
	bool published;
};

/* @path must be absent or an empty folder. Needs ctf_folder_deinit() on failure too. */
struct error *ctf_folder_init(struct ctf_folder *folder, const char *path, unsigned int flags);
/* Takes back what was not published. */
void ctf_folder_deinit(struct ctf_folder *folder);

/* Whole packets. On failure the stream is left as it was. */
struct error *ctf_folder_append(struct ctf_folder *folder, const void *packets, size_t size);

/* Makes the folder a trace, if it is not one yet. */
struct error *ctf_folder_publish(struct ctf_folder *folder);

#endif
