// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/scope.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <linux/magic.h>

#include "base/text.h"
#include "base/times.h"

#define SHORT_ID_LEN 12
#define MOST_LISTED 20

struct search {
	const struct model *model;
	u64 from;
	u64 to;
	struct scope_list *matches;
	struct table added;
	bool failed;
};

static void add_match(struct search *search, const struct pidns *ns,
		      const struct container *container)
{
	u64 key = (uintptr_t)container * 0x10001ULL + ns->id;

	if (ns->ended < search->from || (ns->parent && ns->start_time > search->to) ||
	    table_get(&search->added, key))
		return;
	if (!table_put(&search->added, key, 1) ||
	    !vec_push(search->matches, (struct scope){ ns, container }))
		search->failed = true;
}

static void match_inode(struct search *search, u64 inum)
{
	const struct pidns *ns = table_get_ptr(&search->model->by_inum, inum);

	for (; ns; ns = ns->older)
		add_match(search, ns, NULL);
}

static void match_task(struct search *search, s32 tid)
{
	const struct model *model = search->model;
	const struct task *task = model_last_holder(model, model->root, tid, search->to);

	for (; task && task_held_until(task) >= search->from; task = task->ids[0].older)
		add_match(search, task->leader->ns, NULL);
}

static bool is_called(const struct container *container, const char *text, bool by_name)
{
	if (!container)
		return false;
	return by_name ? !strcmp(container->name, text) : !!text_skip_prefix(container->id, text);
}

/* A container with no PID namespace of its own is its tasks, in the outermost one they use. */
static void match_sharing_container(struct search *search, const struct container *container)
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

static void match_container(struct search *search, const char *text, bool by_name)
{
	const struct model *model = search->model;
	CLEANUP(table_deinit) struct table has_ns = { 0 };

	vec_for_each(ns, &model->namespaces) {
		const struct container *container = pidns_container(model, *ns);

		if (!is_called(container, text, by_name))
			continue;
		add_match(search, *ns, NULL);
		search->failed |= !table_put(&has_ns, (uintptr_t)container, 1);
	}
	vec_for_each(container, &model->containers)
		if (is_called(*container, text, by_name) &&
		    !table_get(&has_ns, (uintptr_t)*container))
			match_sharing_container(search, *container);
}

/* A whole name beats a prefix of an id. */
static void match_name(struct search *search, const char *text)
{
	size_t before = search->matches->len;

	match_container(search, text, true);
	if (search->matches->len == before)
		match_container(search, text, false);
}

static struct error *match_path(struct search *search, const char *path)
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

static struct error *match(struct search *search, const char *spec)
{
	const struct pidns *ns;
	const char *rest;
	u64 number;

	if (!spec || !strcmp(spec, "host")) {
		add_match(search, search->model->root, NULL);
	} else if ((rest = text_skip_prefix(spec, "name:")) && *rest) {
		match_name(search, rest);
	} else if ((rest = text_skip_prefix(spec, "task:")) &&
		   text_parse_u64(rest, INT32_MAX, &number)) {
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
	} else if (*spec == '/' || text_skip_prefix(spec, "./") || text_skip_prefix(spec, "../")) {
		return match_path(search, spec);
	} else if (*spec && !strchr(spec, ':')) {
		match_name(search, spec);
	} else {
		return error_new(
			EINVAL,
			"'%s' does not name a namespace; use host, an inode number, task:PID, id:N, a path or name:CONTAINER",
			spec);
	}
	return NULL;
}

struct error *scope_match(const struct model *model, const char *spec, u64 from, u64 to,
			  struct scope_list *matches)
{
	struct search search = { model, from, to, matches };
	struct error *err;

	matches->len = 0;
	err = match(&search, spec);
	table_deinit(&search.added);
	return search.failed ? error_first(err, error_oom()) : err;
}

static struct error *ambiguous(const struct model *model, const char *spec,
			       const struct scope_list *matches)
{
	CLEANUP(buf_deinit) struct buf list = { 0 };
	CLEANUP(buf_deinit) struct buf label = { 0 };

	for (size_t i = 0; i < matches->len && i < MOST_LISTED; i++) {
		const struct scope *scope = &matches->at[i];

		label.len = 0;
		if (scope->container)
			buf_printf(&label, "%s %s", scope->container->id, scope->container->name);
		else
			pidns_add_label(&label, model, scope->ns);
		buf_printf(&list, "\n  id:%u  ", scope->ns->id);
		text_add_printable(&list, buf_str(&label));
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
	return error_new(
		ENOTUNIQ,
		"'%s' is ambiguous: it matches %zu namespaces; choose one with id:N, or give a time with --at:%s",
		spec, matches->len, buf_str(&list));
}

struct error *scope_resolve(const struct model *model, const char *spec, u64 time,
			    struct scope *scope)
{
	struct scope_list matches = { 0 };
	bool any = time == TIME_ANY;
	struct error *err =
		scope_match(model, spec, any ? 0 : time, any ? TIME_MAX : time, &matches);

	if (!err && !matches.len)
		err = error_new(
			ENOENT,
			"no PID namespace or container matches '%s'%s; 'nsdump namespaces' lists them",
			spec, any ? "" : " at that time");
	else if (!err && matches.len > 1)
		err = ambiguous(model, spec, &matches);
	else if (!err)
		*scope = matches.at[0];
	vec_deinit(&matches);
	return err;
}

bool scope_contains(const struct model *model, const struct scope *scope,
		    const struct task_state *state)
{
	return pidns_ancestor(state->task->leader->ns, scope->ns->level) == scope->ns &&
	       (!scope->container || model_container(model, state) == scope->container);
}

void pidns_add_label(struct buf *buf, const struct model *model, const struct pidns *ns)
{
	const struct container *container = ns->parent ? pidns_container(model, ns) : NULL;

	if (!ns->parent)
		buf_add_str(buf, "host");
	else if (container && *container->name)
		buf_add_str(buf, container->name);
	else if (container)
		buf_printf(buf, "%.*s", SHORT_ID_LEN, container->id);
	else if (ns->inum)
		buf_printf(buf, "pid:[%u]", ns->inum);
	else
		buf_printf(buf, "id:%u", ns->id);
}

struct error *scope_parse_time(const struct model *model, const char *text, u64 *time)
{
	bool relative = *text == '+';
	u64 ns;

	if (times_parse_decimal(text + relative, NSEC_PER_SEC, &ns, NULL) && ns <= INT64_MAX) {
		*time = ns + (relative ? model->info.first_time : 0);
		return NULL;
	}
	if (!times_parse_iso(text, &ns, NULL))
		return error_new(
			EINVAL,
			"'%s' is not a time; use monotonic seconds (812.25), +SECONDS from the start, or ISO 8601 (2026-01-02T15:04:05Z)",
			text);
	if (!model_from_realtime(model, ns, time))
		return error_new(
			EINVAL,
			"'%s': the input does not record the wall clock; give seconds instead",
			text);
	return NULL;
}
