/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Two changes have no event: an orphan's adoption, and the end of a task that was already exiting
 * when following began. A watch reads the stream, and asks about just the tasks that face one.
 * It remembers live processes and exiting threads. All zeros is an empty one.
 */
#ifndef NSDUMP_LIVE_ORPHANS_H
#define NSDUMP_LIVE_ORPHANS_H

#include "base/table.h"
#include "base/vec.h"
#include "live/session.h"

struct watched;

struct watch {
	struct table tasks;
	VEC(struct watched *) pending; /* to be asked about, or freed */
	u64 due; /* of the first pending one */
	u32 dumps; /* that have begun */
	bool urgent; /* there is a question that was never asked */
	bool failed; /* memory ran out */
};

void watch_deinit(struct watch *watch);

/* Takes every record of the stream in order, except the answers. */
void watch_add(struct watch *watch, const struct nsd_header *rec);

/*
 * Asks the questions that are due by @now, and appends to @out the answers that hold news. A
 * question is repeated, ever less often, until it is settled. Not to be called during a dump.
 */
struct error *watch_ask(struct watch *watch, u64 now, struct live_session *session,
			struct buf *out);

#endif
