/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds out how a file of samples relates to a capture. perf records neither its boot nor its PID
 * namespace, and its text not even its clock, so these are inferred from the tasks that both saw.
 */
#ifndef NSDUMP_IMPORT_JOIN_MATCH_H
#define NSDUMP_IMPORT_JOIN_MATCH_H

#include "import/join/capture.h"

struct join_match {
	const struct pidns *ns; /* the one whose ids the samples carry */
	u32 clock; /* enum nsd_clock: the samples', as far as the capture can map it */
	bool clock_assumed;
	bool timeless; /* the samples have no times */
};

/* The time on the capture's clock. A clock that cannot be mapped is taken for the capture's. */
u64 join_map_time(const struct join_capture *capture, u32 clock, u64 time);

/* Whether the capture has every birth, exec, rename and exit at @time. */
bool join_covers(const struct join_capture *capture, u64 time);

/* The task that had @id in @ns at about @time, or NULL. @born: it has only just begun. */
const struct task *join_holder(const struct join_capture *capture, const struct pidns *ns, s32 id,
			       u64 time, bool born);

/* Whether @task can be the one that @rec tells of, by its names and its parent. */
bool join_resembles(const struct task *task, const struct pidns *ns, const struct nsd_task *rec);

/*
 * Sets match->ns and, if the samples do not name it, their clock. @opening holds their first
 * records, from the start record on. Fails if they are of another boot, or fit several namespaces.
 */
struct error *join_match(const struct join_capture *capture, const struct buf *opening,
			 struct join_match *match);

#endif
