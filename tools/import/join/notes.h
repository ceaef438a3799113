/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells the user what a join assumed, and what it could not do. */
#ifndef NSDUMP_IMPORT_JOIN_NOTES_H
#define NSDUMP_IMPORT_JOIN_NOTES_H

#include "import/join/rewrite.h"

struct join_summary {
	const char *name; /* of the samples */
	const struct nsd_stream_start *start; /* theirs */
	u64 first_time, last_time; /* theirs, on the capture's clock */
};

/* Appends notes stamped @time to rw->out. */
void join_put_notes(const struct join_rewrite *rw, const struct join_summary *summary, u64 time);

#endif
