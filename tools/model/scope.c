// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/scope.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "model/moment.h"

#define MOST_LISTED 20

static const struct container *container_of_run(const struct model *model,
						const struct scope_list *runs,
						const struct scope_run *run)
{
	if (run->container || runs->basis < SCOPE_BY_NAME)
		return run->container;
	return pidns_container(model, run->ns);
}

static bool is_by_name(const struct scope_list *runs)
{
	return runs->basis >= SCOPE_BY_NAME && runs->basis != SCOPE_BY_ID;
}

/* Whether the run was found by the name of its pod. */
static bool is_by_pod(const struct model *model, const struct scope_list *runs,
		      const struct scope_run *run)
{
	return (runs->basis == SCOPE_BY_POD || runs->basis == SCOPE_BY_BARE_NAME) &&
	       pod_is_called(container_of_run(model, runs, run), runs->name);
}

static enum pod_group group_of(const struct model *model, const struct scope_list *runs)
{
	u64 first = pod_group_key(container_of_run(model, runs, runs->at), GROUP_POD);

	if (runs->basis == SCOPE_BY_K8S_NAMESPACE)
		return GROUP_K8S_NAMESPACE;
	vec_for_each(run, runs)
		if (!is_by_pod(model, runs, run) ||
		    pod_group_key(container_of_run(model, runs, run), GROUP_POD) != first)
			return GROUP_NONE;
	return GROUP_POD;
}

static void describe_run(struct buf *label, const struct model *model, const struct scope_run *run)
{
	/* The namespace that it shares is more than this container, and lives longer. */
	if (run->container) {
		buf_printf(label, "%s  %s", run->container->id, run->container->name);
		return;
	}
	buf_printf(label, "id:%u  ", run->ns->id);
	pidns_add_label(label, model, run->ns);
	buf_add_str(label, "  from ");
	moment_add_seconds(label, model, run->ns->start_time);
	moment_add_end(label, model, run->ns->ended);
}

/* With @whole_pods, a pod is one of the choices. */
static struct error *ambiguous(const struct model *model, const char *spec,
			       const struct scope_list *matches, bool whole_pods)
{
	CLEANUP(table_deinit) struct table listed_pods = { 0 };
	CLEANUP(buf_deinit) struct buf list = { 0 };
	CLEANUP(buf_deinit) struct buf label = { 0 };
	size_t count = 0;

	vec_for_each(run, matches) {
		const struct container *container = container_of_run(model, matches, run);
		struct slice pod = pod_group_name(container, GROUP_POD);
		u64 key = pod_group_key(container, GROUP_POD);

		label.len = 0;
		if (!whole_pods || !is_by_pod(model, matches, run))
			describe_run(&label, model, run);
		else if (!table_get(&listed_pods, key) && table_put(&listed_pods, key, 1))
			buf_printf(&label, "pod:%.*s", (int)pod.len, pod.at);
		if (!label.len || ++count > MOST_LISTED)
			continue;
		buf_add_str(&list, "\n  ");
		text_add_printable(&list, buf_str(&label));
	}
	if (count > MOST_LISTED)
		buf_printf(&list, "\n  and %zu more, which 'nsdump namespaces' lists",
			   count - MOST_LISTED);
	return error_new(ENOTUNIQ,
			 "'%s' is ambiguous: it has %zu matches; give the first word of one:%s",
			 spec, count, buf_str(&list));
}

static bool are_runs_of_one(const struct model *model, const struct scope_list *runs)
{
	const struct container *first = container_of_run(model, runs, runs->at);

	for (size_t i = 1; i < runs->len; i++) {
		const struct container *other = container_of_run(model, runs, &runs->at[i]);

		if (!first || !other ||
		    (other != first && !(is_by_name(runs) && other->lineage == first->lineage)))
			return false;
	}
	return true;
}

/* The ids of a pod that shares one PID namespace are those of its sandbox, which owns it. */
static void drop_guests(struct scope_list *runs)
{
	size_t owners = 0, kept;

	while (owners < runs->len && !runs->at[owners].container)
		owners++;
	kept = owners;
	for (size_t i = owners; i < runs->len; i++) {
		bool is_guest = false;

		for (size_t owner = 0; owner < owners; owner++)
			is_guest |= runs->at[owner].ns == runs->at[i].ns;
		if (!is_guest)
			runs->at[kept++] = runs->at[i];
	}
	runs->len = kept;
}

/* Ids belong to one namespace, so a pod will do only @for_tasks. */
static struct error *find_runs(const struct model *model, const char *spec, u64 from, u64 time,
			       bool for_tasks, struct scope_list *runs)
{
	bool any = !from && time == TIME_ANY;
	struct error *err =
		scope_match(model, spec, from, time == TIME_ANY ? TIME_MAX : time, runs);

	if (err)
		return err;
	if (!runs->len)
		return error_new(
			ENOENT,
			"no PID namespace or container matches '%s'%s; 'nsdump tree' shows them",
			spec, any ? "" : " at that time");
	if (group_of(model, runs) && for_tasks)
		return NULL;
	if (group_of(model, runs))
		drop_guests(runs);
	return are_runs_of_one(model, runs) ? NULL : ambiguous(model, spec, runs, for_tasks);
}

struct error *scope_find_runs(const struct model *model, const char *spec, u64 time,
			      struct scope_list *runs)
{
	struct error *err = find_runs(model, spec, time == TIME_ANY ? 0 : grace_before(time), time,
				      false, runs);

	/* What has ended gives way to what took its inode or its name. */
	if (err && err->code == ENOTUNIQ && time != TIME_ANY) {
		struct error *again = find_runs(model, spec, time, time, false, runs);

		if (again)
			return error_first(err, again);
		error_free(err);
		return NULL;
	}
	return err;
}

static void add_run(struct scope *scope, const struct model *model, const struct scope_list *runs,
		    const struct scope_run *run)
{
	const struct container *container = container_of_run(model, runs, run);

	scope->level = scope->ns_id ? min(scope->level, run->ns->level) : run->ns->level;
	scope->ns_id = run->ns->id;
	if (!container)
		return;
	scope->identity = container->identity;
	scope->lineage = is_by_name(runs) ? container->lineage : 0;
	*(run->container ? &scope->shares_ns : &scope->owns_ns) = true;
}

struct error *scope_resolve(const struct model *model, const char *spec, u64 time,
			    struct scope *scope)
{
	return scope_resolve_in(model, spec, (struct window){ time == TIME_ANY ? 0 : time, time },
				scope);
}

/* Unless the name is that of some of the matches and of the pods of others. */
static enum pod_group group_of_namesakes(const struct model *model, const struct scope_list *runs)
{
	if (runs->basis != SCOPE_BY_BARE_NAME)
		return runs->basis == SCOPE_BY_NAME ? GROUP_NAME : GROUP_NONE;
	vec_for_each(run, runs)
		if (!pod_member_is_called(container_of_run(model, runs, run), runs->name))
			return GROUP_NONE;
	return GROUP_MEMBER;
}

static struct error *resolve(const struct model *model, const char *spec, struct window window,
			     bool takes_namesakes, struct scope *scope)
{
	struct scope_list runs = { 0 };
	struct error *err = find_runs(model, spec, window.since, window.until, true, &runs);
	struct scope found = { 0 };

	if (err && err->code == ENOTUNIQ && takes_namesakes)
		found.group = group_of_namesakes(model, &runs);
	if (found.group) {
		error_free(err);
		err = NULL;
	}
	for (size_t i = 0; !err && i < runs.len; i++)
		add_run(&found, model, &runs, &runs.at[i]);
	if (!err) {
		found.group = found.group ?: group_of(model, &runs);
		found.group_key =
			pod_group_key(container_of_run(model, &runs, runs.at), found.group);
	}
	if (!err && runs.basis == SCOPE_BY_TASK && !scope_is_narrow(&found))
		err = error_new(
			EINVAL,
			"%s is in no container, so its PID namespace holds every process; to see them all, use --ns host",
			spec);
	if (!err)
		*scope = found;
	vec_deinit(&runs);
	return err;
}

struct error *scope_resolve_in(const struct model *model, const char *spec, struct window window,
			       struct scope *scope)
{
	return resolve(model, spec, window, false, scope);
}

struct error *scope_resolve_every(const struct model *model, const char *spec, struct window window,
				  struct scope *scope)
{
	return resolve(model, spec, window, true, scope);
}

bool scope_names(const struct scope *scope, const struct container *container)
{
	return container && !scope->group &&
	       (container->identity == scope->identity || container->lineage == scope->lineage);
}

static bool has_container(const struct scope *scope, const struct container *container)
{
	return scope->group ? pod_group_key(container, scope->group) == scope->group_key :
			      scope_names(scope, container);
}

const struct pidns *scope_namespace(const struct model *model, const struct scope *scope,
				    const struct task_state *state)
{
	const struct pidns *own = state->task->leader->ns;
	const struct pidns *top = pidns_ancestor(own, scope->level);

	if (!scope->identity)
		return top && top->id == scope->ns_id ? top : NULL;
	for (const struct pidns *ns = own; scope->owns_ns && ns; ns = ns->parent)
		if (has_container(scope, pidns_container(model, ns)))
			return ns;
	return scope->shares_ns && has_container(scope, model_container(model, state)) ? top : NULL;
}

void container_add_label(struct buf *buf, const struct container *container)
{
	if (!*container->name)
		buf_printf(buf, "%.*s", SHORT_ID_LEN, container->id);
	else if (container->lineage != container->identity)
		buf_add_str(buf, container->name);
	else if (*container->id)
		buf_printf(buf, "%s[%.*s]", container->name, SHORT_ID_LEN, container->id);
	else
		buf_printf(buf, "%s[id:%u]", container->name, container->ns_id);
}

void pidns_add_label(struct buf *buf, const struct model *model, const struct pidns *ns)
{
	const struct container *container = ns->parent ? pidns_container(model, ns) : NULL;

	if (!ns->parent)
		buf_add_str(buf, "host");
	else if (container)
		container_add_label(buf, container);
	else if (ns->inum)
		buf_printf(buf, "pid:[%u]", ns->inum);
	else
		buf_printf(buf, "id:%u", ns->id);
}
