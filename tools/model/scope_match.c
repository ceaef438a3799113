// SPDX-License-Identifier: LGPL-2.1-or-later
/* Which namespaces and containers a user's text fits. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <linux/magic.h>

#include "base/text.h"
#include "model/scope.h"

struct scope_search {
	const struct model *model;
	u64 from;
	u64 to;
	struct scope_list *matches;
	struct table added;
	bool failed;
};

static void add_match(struct scope_search *search, const struct pidns *ns,
		      const struct container *container)
{
	u64 key = (uintptr_t)container * 0x10001ULL + ns->id;

	if (ns->ended < search->from || (ns->parent && ns->start_time > search->to) ||
	    table_get(&search->added, key))
		return;
	if (!table_put(&search->added, key, 1) ||
	    !vec_push(search->matches, (struct scope_run){ .ns = ns, .container = container }))
		search->failed = true;
}

static void match_inode(struct scope_search *search, u64 inum)
{
	const struct pidns *ns = table_get_ptr(&search->model->by_inum, inum);

	for (; ns; ns = ns->older)
		add_match(search, ns, NULL);
}

static void match_task(struct scope_search *search, s32 tid)
{
	const struct model *model = search->model;
	const struct task *task = model_last_holder(model, model->root, tid, search->to);

	/* At level 0 a task's namespace is everybody's, so its container says more. */
	for (; task && task_held_until(task) >= search->from; task = task->ids[0].older)
		add_match(search, task->leader->ns,
			  task->leader->ns->parent ?
				  NULL :
				  model_container(model, task_state_at(task, search->to)));
}

static bool is_called(const struct container *container, const char *text, enum scope_basis basis)
{
	const char *slash;

	if (!container)
		return false;
	if (basis == SCOPE_BY_ID)
		return text_skip_prefix(container->id, text);
	if (basis == SCOPE_BY_NAME)
		return !strcmp(container->name, text);
	if (basis == SCOPE_BY_K8S_NAMESPACE)
		return slice_is(pod_group_name(container, GROUP_K8S_NAMESPACE), text);
	if (basis == SCOPE_BY_POD)
		return pod_is_called(container, text);
	if (basis == SCOPE_BY_BARE_NAME)
		return pod_is_called(container, text) || pod_member_is_called(container, text);
	slash = strchr(container->name, '/');
	return slash && strchr(text, '/') && !strcmp(slash + 1, text);
}

/* A container with no PID namespace of its own is its tasks, in the outermost one they use. */
static void match_sharing_container(struct scope_search *search, const struct container *container)
{
	const struct pidns *outermost = NULL;

	vec_for_each(it, &search->model->tasks) {
		const struct task *task = *it;

		if (task->start_time > search->to || task_held_until(task) < search->from ||
		    model_container(search->model, task->state) != container)
			continue;
		if (!outermost || task->leader->ns->level < outermost->level)
			outermost = task->leader->ns;
	}
	if (outermost)
		add_match(search, outermost, container);
}

static void match_container(struct scope_search *search, const char *text, enum scope_basis basis)
{
	const struct model *model = search->model;
	CLEANUP(table_deinit) struct table has_ns = { 0 };

	search->matches->basis = basis;
	search->matches->name = text;
	vec_for_each(ns, &model->namespaces) {
		const struct container *container = pidns_container(model, *ns);

		if (!is_called(container, text, basis))
			continue;
		add_match(search, *ns, NULL);
		search->failed |= !table_put(&has_ns, (uintptr_t)container, 1);
	}
	vec_for_each(container, &model->containers)
		if (is_called(*container, text, basis) &&
		    !table_get(&has_ns, (uintptr_t)*container))
			match_sharing_container(search, *container);
}

static void match_name(struct scope_search *search, const char *text)
{
	for (int basis = SCOPE_BY_NAME; basis <= SCOPE_BY_ID && !search->matches->len; basis++)
		match_container(search, text, (enum scope_basis)basis);
}

bool scope_is_path(const char *spec)
{
	return *spec == '/' || text_skip_prefix(spec, "./") || text_skip_prefix(spec, "../");
}

static struct error *match_path(struct scope_search *search, const char *path)
{
	struct statfs fs;
	struct stat st;

	if (stat(path, &st) || statfs(path, &fs))
		return error_errno("namespace %s", path);
	if (fs.f_type != NSFS_MAGIC)
		return error_new(EINVAL, "%s is not a namespace; try a path like /proc/1/ns/pid",
				 path);
	match_inode(search, st.st_ino);
	return NULL;
}

static bool parse_bracketed(const char *text, u64 *inum)
{
	size_t len = strlen(text);
	char digits[16] = "";

	if (len < 2 || len > sizeof(digits) || text[len - 1] != ']')
		return false;
	memcpy(digits, text, len - 1);
	return text_parse_u64(digits, UINT32_MAX, inum);
}

static struct error *match(struct scope_search *search, const char *spec)
{
	const struct pidns *ns;
	const char *rest;
	u64 number;

	if (!spec || !strcmp(spec, "host")) {
		add_match(search, search->model->root, NULL);
	} else if ((rest = text_skip_prefix(spec, "name:")) && *rest) {
		match_name(search, rest);
	} else if ((rest = text_skip_prefix(spec, "pod:")) && *rest) {
		match_container(search, rest, SCOPE_BY_POD);
	} else if ((rest = text_skip_prefix(spec, "k8s:")) && *rest) {
		match_container(search, rest, SCOPE_BY_K8S_NAMESPACE);
	} else if ((rest = text_skip_prefix(spec, "task:")) &&
		   text_parse_u64(rest, INT32_MAX, &number)) {
		search->matches->basis = SCOPE_BY_TASK;
		match_task(search, (s32)number);
	} else if ((rest = text_skip_prefix(spec, "id:")) &&
		   text_parse_u64(rest, UINT32_MAX, &number)) {
		ns = model_namespace(search->model, (u32)number);
		if (ns)
			add_match(search, ns, NULL);
	} else if ((rest = text_skip_prefix(spec, "pid:[")) && parse_bracketed(rest, &number)) {
		match_inode(search, number);
	} else if (text_parse_u64(spec, UINT32_MAX, &number)) {
		match_inode(search, number);
	} else if (scope_is_path(spec)) {
		return match_path(search, spec);
	} else if (*spec && !strchr(spec, ':')) {
		match_name(search, spec);
	} else {
		return error_new(
			EINVAL,
			"'%s' does not name a namespace; use host, an inode number, task:PID, id:N, a path, pod:NAME, k8s:NAMESPACE or name:CONTAINER",
			spec);
	}
	return NULL;
}

struct error *scope_match(const struct model *model, const char *spec, u64 from, u64 to,
			  struct scope_list *matches)
{
	struct scope_search search = { .model = model, .from = from, .to = to, .matches = matches };
	struct error *err;

	matches->len = 0;
	matches->basis = SCOPE_BY_NAMESPACE;
	err = match(&search, spec);
	table_deinit(&search.added);
	return search.failed ? error_first(err, error_oom()) : err;
}

struct error *scope_match_all(const struct model *model, struct scope_list *matches)
{
	matches->len = 0;
	vec_for_each(ns, &model->namespaces)
		if (!vec_push(matches, (struct scope_run){ .ns = *ns }))
			return error_oom();
	return NULL;
}
