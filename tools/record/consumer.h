/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The last stage of the recorder: what becomes of its records. No call may wait. */
#ifndef NSDUMP_RECORD_CONSUMER_H
#define NSDUMP_RECORD_CONSUMER_H

#include "capture/record.h"

/*
 * Only with the option `forget_after`, and never in a capture: the recorder has let go of a mapped
 * file, and no later mapping will have its id.
 */
#define RECORD_FILE_FORGOTTEN 0x8000

struct file_forgotten {
	struct nsd_header header;
	u64 file_id;
};

/* Whether more of such a file's data can follow its file record. */
static inline bool file_kind_grows(u32 kind)
{
	return kind == NSD_FILE_JIT_MAP || kind == NSD_FILE_JITDUMP;
}

struct consumer;

struct consumer_ops {
	/* Clears *@taken if there is no room for the record. */
	struct error *(*add)(struct consumer *consumer, const struct nsd_header *rec, bool *taken);
	/* Brings the consumer's state up to date. With @flush, what was added is sent on its way. */
	struct error *(*update)(struct consumer *consumer, bool flush);
};

/* Embedded in each implementation's own struct. The stream ends with its NSD_STREAM_END. */
struct consumer {
	const struct consumer_ops *ops;
	int fd; /* readable when update() has news, or -1 */
	bool closing; /* set by the recorder: only the counts of losses and the end are to come */

	/* Set by update(). */
	bool congested; /* records should wait with the kernel, which counts what it drops */
	bool nearly_full; /* the room that is left should go to symbols */
	bool caught_up; /* all that was flushed has arrived; after the end, the output is closed */
};

#endif
