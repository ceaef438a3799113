/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the user means by a namespace (--ns, --from, --to) and by a moment (--at). */
#ifndef NSDUMP_MODEL_SCOPE_H
#define NSDUMP_MODEL_SCOPE_H

#include "base/buf.h"
#include "model/model.h"

struct scope {
	const struct pidns *ns; /* ids are shown as this namespace sees them */
	/* Set for a container that shares its PID namespace: only its tasks are meant. */
	const struct container *container;
};

/*
 * Resolves "host", an inode (bare or as pid:[N]), task:PID, a path, id:N, or a container's name or
 * id prefix (name: forces that reading). NULL is the stream's level 0. ENOENT when nothing matches
 * at @time, ENOTUNIQ with a list when several do, EINVAL when it is malformed.
 */
struct error *scope_resolve(const struct model *model, const char *spec, u64 time,
			    struct scope *scope);

/* Every match that was alive at some moment from @from to @to, for callers that choose. */
struct scope_list {
	struct scope *at;
	size_t len;
	size_t cap;
};

struct error *scope_match(const struct model *model, const char *spec, u64 from, u64 to,
			  struct scope_list *matches);

bool scope_contains(const struct model *model, const struct scope *scope,
		    const struct task_state *state);

/* "host", the container's name or short id, or "pid:[INODE]". Users' text, not escaped. */
void pidns_add_label(struct buf *buf, const struct model *model, const struct pidns *ns);

/* Seconds on the stream's clock, +SECONDS from its start, or ISO 8601. Needs the start record. */
struct error *scope_parse_time(const struct model *model, const char *text, u64 *time);

#endif
