// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/scope.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "base/times.h"

#define MOST_LISTED 20

static struct error *ambiguous(const struct model *model, const char *spec,
			       const struct scope_list *matches)
{
	CLEANUP(buf_deinit) struct buf list = { 0 };
	CLEANUP(buf_deinit) struct buf label = { 0 };

	for (size_t i = 0; i < matches->len && i < MOST_LISTED; i++) {
		const struct scope_run *scope = &matches->at[i];

		label.len = 0;
		if (scope->container) {
			buf_printf(&label, "%s  %s", scope->container->id, scope->container->name);
		} else {
			buf_printf(&label, "id:%u  ", scope->ns->id);
			pidns_add_label(&label, model, scope->ns);
		}
		buf_add_str(&list, "\n  ");
		text_add_printable(&list, buf_str(&label));
		/* The namespace that it shares is more than this container, and lives longer. */
		if (scope->container)
			continue;
		buf_add_str(&list, "  from ");
		times_add_seconds(&list, scope->ns->start_time);
		if (scope->ns->ended != TIME_MAX) {
			buf_add_str(&list, " to ");
			times_add_seconds(&list, scope->ns->ended);
		}
	}
	if (matches->len > MOST_LISTED)
		buf_printf(&list, "\n  and %zu more, which 'nsdump namespaces' lists",
			   matches->len - MOST_LISTED);
	return error_new(ENOTUNIQ,
			 "'%s' is ambiguous: it has %zu matches; give the first word of one:%s",
			 spec, matches->len, buf_str(&list));
}

static const struct container *container_of_run(const struct model *model,
						const struct scope_list *runs,
						const struct scope_run *run)
{
	return run->container			    ?:
		       runs->basis >= SCOPE_BY_NAME ? pidns_container(model, run->ns) :
						      NULL;
}

static bool is_by_name(const struct scope_list *runs)
{
	return runs->basis == SCOPE_BY_NAME || runs->basis == SCOPE_BY_POD;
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

static struct error *find_runs(const struct model *model, const char *spec, u64 from, u64 time,
			       struct scope_list *runs)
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
	return are_runs_of_one(model, runs) ? NULL : ambiguous(model, spec, runs);
}

struct error *scope_find_runs(const struct model *model, const char *spec, u64 time,
			      struct scope_list *runs)
{
	struct error *err =
		find_runs(model, spec, time == TIME_ANY ? 0 : grace_before(time), time, runs);

	/* What has ended gives way to what took its inode or its name. */
	if (err && err->code == ENOTUNIQ && time != TIME_ANY) {
		struct error *again = find_runs(model, spec, time, time, runs);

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

struct error *scope_resolve_in(const struct model *model, const char *spec, struct window window,
			       struct scope *scope)
{
	struct scope_list runs = { 0 };
	struct error *err = find_runs(model, spec, window.since, window.until, &runs);
	struct scope found = { 0 };

	for (size_t i = 0; !err && i < runs.len; i++)
		add_run(&found, model, &runs, &runs.at[i]);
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

bool scope_names(const struct scope *scope, const struct container *container)
{
	return container &&
	       (container->identity == scope->identity || container->lineage == scope->lineage);
}

const struct pidns *scope_namespace(const struct model *model, const struct scope *scope,
				    const struct task_state *state)
{
	const struct pidns *own = state->task->leader->ns;
	const struct pidns *top = pidns_ancestor(own, scope->level);

	if (!scope->identity)
		return top && top->id == scope->ns_id ? top : NULL;
	for (const struct pidns *ns = own; scope->owns_ns && ns; ns = ns->parent)
		if (scope_names(scope, pidns_container(model, ns)))
			return ns;
	return scope->shares_ns && scope_names(scope, model_container(model, state)) ? top : NULL;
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
