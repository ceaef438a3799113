/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the user means by a namespace (--ns, --from, --to), and by a whole selection. */
#ifndef NSDUMP_MODEL_SCOPE_H
#define NSDUMP_MODEL_SCOPE_H

#include "model/scope_pods.h"
#include "model/scope_tasks.h"
#include "model/scope_time.h"

/* What container runtimes print, and give a container as its host name. */
#define SHORT_ID_LEN 12

/*
 * A namespace, or a container with all its runs, also those that are still to come. It holds no
 * pointer into the model, so it outlasts model_prune(). All zeros contains nothing.
 */
struct scope {
	u32 ns_id; /* of the namespace, or of the latest run that was known */
	u32 level; /* ids are shown from this level on */
	u64 identity; /* of the latest container that was known; 0 for a mere namespace */
	u64 lineage; /* 0 unless the container was asked for by name */
	enum pod_group group; /* if it is all containers that share that part of their names */
	u64 group_key;
	bool owns_ns; /* the container means the tasks of its PID namespace */
	bool shares_ns; /* it has none, and means the tasks of its cgroups */

	/* What narrows it further. Zeros do not. */
	u64 since, until; /* the tasks that lived at some moment between them */
	struct task_choice *choice; /* not owned */
};

/*
 * Resolves "host", an inode (bare or as pid:[N]), task:PID, a path, id:N, pod:NAME, k8s:NAMESPACE,
 * or a container's or pod's name or a container's id prefix (name: forces that reading).
 * NULL is the stream's level 0. ENOENT when nothing matches
 * at @time, ENOTUNIQ with a list when several do that are not runs of one, EINVAL when it is
 * malformed, or is task:PID of a task in no container and no namespace below level 0.
 */
struct error *scope_resolve(const struct model *model, const char *spec, u64 time,
			    struct scope *scope);

/* The same for what matches at any moment of @window. */
struct error *scope_resolve_in(const struct model *model, const char *spec, struct window window,
			       struct scope *scope);

/* The same, but a name that several containers have at once, also within their pods, means them all. */
struct error *scope_resolve_every(const struct model *model, const char *spec, struct window window,
				  struct scope *scope);

/* Whether its namespace is less than the whole stream. */
static inline bool scope_is_narrow(const struct scope *scope)
{
	return scope->level || scope->identity;
}

/* Whether anything is left out: by namespace, by task or by time. */
static inline bool scope_is_part(const struct scope *scope)
{
	return scope_is_narrow(scope) || scope->since || scope->until || scope->choice;
}

static inline u64 scope_end(const struct scope *scope)
{
	return scope->until ?: TIME_ANY;
}

/* The part of the stream's time that it covers. */
struct window scope_window(const struct model *model, const struct scope *scope);

/* The namespace from which the scope sees the task, which depends on the run; NULL outside. */
const struct pidns *scope_namespace(const struct model *model, const struct scope *scope,
				    const struct task_state *state);

/* Whether the task is selected, and was in this state by the window's end. */
bool scope_contains(const struct model *model, const struct scope *scope,
		    const struct task_state *state);
/* Whether any of the process is selected as it is at @time: a name can choose a single thread. */
bool scope_contains_process(const struct model *model, const struct scope *scope,
			    const struct task *leader, u64 time);
/* Whether both the task and the moment are selected: for an event. */
bool scope_holds(const struct model *model, const struct scope *scope, const struct task *task,
		 u64 time);

/* A view as of the window's end shows all that lived in it. Any other shows one moment. */
static inline bool scope_shows_ended(const struct scope *scope, u64 time)
{
	return time == scope_end(scope);
}

/* Whether a view as of @time shows the task. */
bool scope_shows(const struct model *model, const struct scope *scope, const struct task *task,
		 u64 time);

/* Whether it was asked for as this container, which may be NULL, and not as its pod. */
bool scope_names(const struct scope *scope, const struct container *container);

/* One namespace that a name has meant. Valid until model_prune(). */
struct scope_run {
	const struct pidns *ns;
	/* Set for a container that shares its PID namespace: only its tasks are meant. */
	const struct container *container;
};

/* How a text was understood. From SCOPE_BY_NAME to SCOPE_BY_ID, the first that fits wins. */
enum scope_basis {
	SCOPE_BY_NAMESPACE,
	SCOPE_BY_TASK,
	SCOPE_BY_NAME,
	SCOPE_BY_SHORT_NAME, /* POD/CONTAINER */
	SCOPE_BY_BARE_NAME, /* a pod's, or a container's within its pod */
	SCOPE_BY_ID,
	SCOPE_BY_POD,
	SCOPE_BY_K8S_NAMESPACE,
};

struct scope_list {
	struct scope_run *at;
	size_t len;
	size_t cap;
	enum scope_basis basis;
	const char *name; /* of a container or pod: the text without its prefix */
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

#endif
