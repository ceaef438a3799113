/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Records that wait in a temporary file, because what to keep of them is known only at the end. */
#ifndef NSDUMP_EXPORT_REPLAY_H
#define NSDUMP_EXPORT_REPLAY_H

#include "capture/source.h"
#include "capture/writer.h"

/* All zeros is none. */
struct replay {
	struct capture_writer *writer;
	int fd;
};

/* In @folder, or with NULL where temporary files go. */
struct error *replay_init(struct replay *replay, const char *folder);
void replay_deinit(struct replay *replay);

/* It leaves out an end record, and replay_end() adds one, whether the stream had one or not. */
struct error *replay_add(struct replay *replay, const struct nsd_header *rec);
struct error *replay_end(struct replay *replay, u64 time);
/* From the start. Several can be open at once. */
struct error *replay_open(const struct replay *replay, struct source **ret);

#endif
