/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the user means by a namespace (--ns, --from, --to) and by a moment (--at). */
#ifndef NSDUMP_MODEL_SCOPE_H
#define NSDUMP_MODEL_SCOPE_H

#include "base/buf.h"
#include "model/model.h"

/* What container runtimes print, and give a container as its host name. */
#define SHORT_ID_LEN 12

/*
 * A namespace, or a container with all its runs, also those that are still to come. It holds no
 * pointer, so it outlasts model_prune(). All zeros contains nothing.
 */
struct scope {
	u32 ns_id; /* of the namespace, or of the latest run that was known */
	u32 level; /* ids are shown from this level on */
	u64 identity; /* of the latest container that was known; 0 for a mere namespace */
	u64 lineage; /* 0 unless the container was asked for by name */
	bool owns_ns; /* the container means the tasks of its PID namespace */
	bool shares_ns; /* it has none, and means the tasks of its cgroups */
};

/*
 * Resolves "host", an inode (bare or as pid:[N]), task:PID, a path, id:N, or a container's name or
 * id prefix (name: forces that reading). NULL is the stream's level 0. ENOENT when nothing matches
 * at @time, ENOTUNIQ with a list when several do that are not runs of one, EINVAL when it is
 * malformed, or is task:PID of a task in no container and no namespace below level 0.
 */
struct error *scope_resolve(const struct model *model, const char *spec, u64 time,
			    struct scope *scope);

/* Whether it is less than the whole stream. */
static inline bool scope_is_narrow(const struct scope *scope)
{
	return scope->level || scope->identity;
}

/* The namespace from which the scope sees the task, which depends on the run; NULL outside. */
const struct pidns *scope_namespace(const struct model *model, const struct scope *scope,
				    const struct task_state *state);

static inline bool scope_contains(const struct model *model, const struct scope *scope,
				  const struct task_state *state)
{
	return scope_namespace(model, scope, state);
}

/* Whether it was asked for as this container, which may be NULL. */
bool scope_names(const struct scope *scope, const struct container *container);

/* One namespace that a name has meant. Valid until model_prune(). */
struct scope_run {
	const struct pidns *ns;
	/* Set for a container that shares its PID namespace: only its tasks are meant. */
	const struct container *container;
};

/* How a text was understood. Of the last three, the first that fits a container wins. */
enum scope_basis {
	SCOPE_BY_NAMESPACE,
	SCOPE_BY_TASK,
	SCOPE_BY_NAME,
	SCOPE_BY_POD, /* the name without its Kubernetes namespace */
	SCOPE_BY_ID,
};

struct scope_list {
	struct scope_run *at;
	size_t len;
	size_t cap;
	enum scope_basis basis;
};

/* Every match that was alive at some moment from @from to @to, for callers that choose. */
struct error *scope_match(const struct model *model, const char *spec, u64 from, u64 to,
			  struct scope_list *matches);
/* Every namespace. */
struct error *scope_match_all(const struct model *model, struct scope_list *matches);

/*
 * Whose ids @spec means at @time: a namespace or the runs of a container, which may have ended
 * within EXIT_GRACE. Fails like scope_resolve(), but task:PID can be any task.
 */
struct error *scope_find_runs(const struct model *model, const char *spec, u64 time,
			      struct scope_list *runs);

/* Whether resolving it looks at a file. */
bool scope_is_path(const char *spec);

/* Its name or short id. A name that another container had at the same time gets the id added. */
void container_add_label(struct buf *buf, const struct container *container);
/* "host", the container's label, or "pid:[INODE]". Users' text, not escaped. */
void pidns_add_label(struct buf *buf, const struct model *model, const struct pidns *ns);

/* Seconds on the stream's clock, +SECONDS from its start, or ISO 8601. Needs the start record. */
struct error *scope_parse_time(const struct model *model, const char *text, u64 *time);

#endif
