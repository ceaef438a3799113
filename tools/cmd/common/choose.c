// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/common/choose.h"

#include <errno.h>
#include <string.h>

#include "base/file.h"
#include "base/host_clock.h"
#include "import/import.h"

/* The texts of the window's ends, and the options that gave them. */
struct typed_window {
	const char *since, *until;
	const char *since_option, *until_option;
	char *copy;
};

static void typed_window_deinit(struct typed_window *typed)
{
	free(typed->copy);
}

static struct error *find_texts(const struct load_options *options, struct typed_window *typed)
{
	const char *option = options->range_option;
	char *dots;

	*typed = (struct typed_window){ options->since, options->at ?: options->until, "--since",
					options->at ? "--at" : "--until" };
	if (options->at && options->until)
		cli_usage("--at and --until cannot go together: each names the last moment");
	if (!options->range)
		return NULL;
	if (typed->since || typed->until)
		cli_usage("%s cannot go with %s", option,
			  typed->since ? "--since" : typed->until_option);
	typed->copy = strdup(options->range);
	if (!typed->copy)
		return error_oom();
	dots = strstr(typed->copy, "..");
	if (!dots || !strcmp(typed->copy, "..") || dots[2] == '.')
		cli_usage("%s takes TIME..TIME, such as 03:00..03:05, not '%s'", option,
			  options->range);
	*dots = '\0';
	typed->since = *typed->copy ? typed->copy : NULL;
	typed->until = dots[2] ? dots + 2 : NULL;
	typed->since_option = typed->until_option = option;
	return NULL;
}

static struct error *refuse_if_malformed(struct error *err, const char *option)
{
	if (err && err->code == EINVAL)
		cli_usage("%s: %s", option, err->message);
	return err;
}

struct error *choose_begin(const struct load_options *options, struct loaded *loaded)
{
	CLEANUP(typed_window_deinit) struct typed_window typed = { 0 };
	struct error *err = find_texts(options, &typed);

	loaded->time = TIME_ANY;
	loaded->window = (struct window){ 0, TIME_ANY };
	if (err || (!options->pid && !options->name))
		return err;
	loaded->scope.choice = calloc(1, sizeof(*loaded->scope.choice));
	if (!loaded->scope.choice)
		return error_oom();
	if (options->pid)
		err = refuse_if_malformed(task_choice_add_pids(loaded->scope.choice, options->pid),
					  "--pid");
	if (!err && options->name)
		err = refuse_if_malformed(
			task_choice_add_names(loaded->scope.choice, options->name), "--name");
	return err;
}

static bool can_read_twice(const char *path)
{
	struct stat st;

	return path && !is_dash(path) && !stat(path, &st) &&
	       (S_ISREG(st.st_mode) || S_ISDIR(st.st_mode));
}

/* Gives the empty @clocks the input's start, its end and the steps of its clocks, and no task. */
static struct error *read_clocks(const char *path, struct model *clocks)
{
	CLEANUP(source_cleanup) struct source *source = NULL;
	struct error *err = import_open(path, &source);
	const struct nsd_header *rec;

	while (!err && !(err = source_read(source, &rec)) && rec) {
		if (model_is_about_clocks(rec))
			err = model_apply(clocks, rec);
		clocks->info.last_time = max(clocks->info.last_time, rec->timestamp);
	}
	return err;
}

/* So that the message names the option. */
static struct error *check_time(const struct model *model, const char *option, const char *text,
				bool has_end)
{
	struct error *err;
	u64 time;

	if (!text)
		return NULL;
	err = scope_parse_time(model, text, &time);
	if (!err && !has_end && scope_time_form(text) == TIME_FROM_END)
		err = error_new(
			EINVAL,
			"'%s': the end of a pipe is not known in time; save it to a file first",
			text);
	return error_wrap(err, "%s", option);
}

static struct error *parse_window(const struct model *model, const struct typed_window *typed,
				  bool has_end, struct window *window)
{
	struct error *err = check_time(model, typed->since_option, typed->since, has_end);

	err = err ?: check_time(model, typed->until_option, typed->until, has_end);
	return err ?: scope_parse_window(model, typed->since, typed->until, window);
}

static struct error *parse_in_input(const struct load_options *options,
				    const struct typed_window *typed, struct loaded *loaded)
{
	bool is_file = can_read_twice(options->input);
	struct model *clocks = NULL;
	struct error *err = NULL;

	/* Those forms need the end, or the wall clock, which can be set at any moment. */
	if (is_file &&
	    max(scope_time_form(typed->since), scope_time_form(typed->until)) >= TIME_FROM_END) {
		err = model_create(&clocks) ?: read_clocks(options->input, clocks);
		if (!err)
			clocks->info.first_time = loaded->model->info.first_time;
	}
	err = err   ?:
		      parse_window(clocks ?: loaded->model, typed, is_file || !options->input,
				   &loaded->window);
	model_destroy(clocks);
	return err;
}

struct error *choose_window(const struct load_options *options, struct loaded *loaded)
{
	CLEANUP(typed_window_deinit) struct typed_window typed = { 0 };
	struct error *err = find_texts(options, &typed);

	if (loaded->journal.outline)
		loaded->window = loaded->journal.window;
	else
		err = err ?: parse_in_input(options, &typed, loaded);
	loaded->time = loaded->window.until;
	loaded->scope.since = typed.since ? loaded->window.since : 0;
	/* Before the boot, and in scopes 0 is "no end". */
	if (typed.until && !options->at)
		loaded->time = loaded->scope.until = max(loaded->window.until, 1ULL);
	return err;
}

static void add_extent(struct buf *buf, const struct model *model, const char *like, u64 last)
{
	scope_add_time(buf, model, like, model->info.first_time);
	buf_add_str(buf, " to ");
	scope_add_time(buf, model, like, last);
}

void load_report_time(const struct model *model, const char *text, u64 time, u64 last)
{
	CLEANUP(buf_deinit) struct buf extent = { 0 };

	if (model->info.first_time <= time && time <= last)
		return;
	add_extent(&extent, model, text, last);
	cli_warn("--at lies %s the input, which runs from %s: tasks may be missing or gone",
		 time > last ? "after" : "before", buf_str(&extent));
}

static struct error *missed(const struct load_options *options, const struct model *model,
			    const char *option, const char *text, bool late)
{
	CLEANUP(buf_deinit) struct buf extent = { 0 };

	if (!options->input)
		return error_new(
			ERANGE,
			"%s '%s' lies in the %s, and the live system shows only the present; name a capture with -i",
			option, text, late ? "future" : "past");
	add_extent(&extent, model, text, model->info.last_time);
	return error_new(ERANGE, "%s '%s' lies %s the input, which covers %s%s", option,
			 options->range ?: text, late ? "after" : "before", buf_str(&extent),
			 scope_time_advice(text));
}

struct error *choose_in_outline(const struct load_options *options, const struct model *outline,
				struct window *window)
{
	CLEANUP(typed_window_deinit) struct typed_window typed = { 0 };
	struct error *err =
		find_texts(options, &typed) ?: parse_window(outline, &typed, true, window);

	if (err)
		return err;
	if (window->since > outline->info.last_time && !options->follow)
		return missed(options, outline, typed.since_option, typed.since, true);
	if (window->until < outline->info.first_time)
		return missed(options, outline, typed.until_option, typed.until, false);
	if (options->at)
		load_report_time(outline, options->at, window->until, outline->info.last_time);
	return NULL;
}

static bool is_in_seconds(const char *text)
{
	return text && scope_time_form(text) == TIME_SECONDS;
}

static struct error *check_window(const struct load_options *options, const struct loaded *loaded)
{
	CLEANUP(typed_window_deinit) struct typed_window typed = { 0 };
	const struct model *model = loaded->model;
	u64 first = model->info.first_time;
	u64 last = options->input ? model->info.last_time : host_now();
	struct error *err = find_texts(options, &typed);
	struct window window = loaded->window;

	if (err)
		return err;
	/* The window was needed before the stream had told of its last boot. */
	if (model->reboots.len && !loaded->journal.outline &&
	    (is_in_seconds(typed.since) || is_in_seconds(typed.until)))
		return error_new(EINVAL, "the input has several boots, so monotonic seconds are "
					 "ambiguous; give a time like 03:00 or +90s");
	if (typed.since && window.since > last)
		return missed(options, model, typed.since_option, typed.since, true);
	if (options->at && !loaded->journal.outline)
		load_report_time(model, options->at, loaded->time, last);
	else if (!options->at && window.until < first)
		return missed(options, model, typed.until_option, typed.until, false);
	/* It leaves nothing out, and was likely meant to count from the start. */
	if (options->input && !loaded->journal.outline && window.since && window.since < first &&
	    scope_time_form(typed.since) == TIME_SECONDS)
		cli_finish(missed(options, model, typed.since_option, typed.since, false));
	return NULL;
}

static struct error *resolve_ns(const struct load_options *options, struct loaded *loaded)
{
	struct scope *scope = &loaded->scope, place;
	struct error *err;

	if (options->at)
		err = scope_resolve(loaded->model, options->ns, loaded->time, &place);
	else if (options->every_match)
		err = scope_resolve_every(loaded->model, options->ns, loaded->window, &place);
	else
		err = scope_resolve_in(loaded->model, options->ns, loaded->window, &place);
	if (err)
		return err;
	place.since = scope->since;
	place.until = scope->until;
	place.choice = scope->choice;
	*scope = place;
	return NULL;
}

static struct error *check_pid(const struct loaded *loaded, s32 pid)
{
	const struct model *model = loaded->model;
	const struct task *thread = model_last_holder(model, model->root, pid, loaded->time);
	size_t count = 0, shown = 0;

	vec_for_each(it, &model->tasks) {
		if (*it != (*it)->leader || !scope_has_pid(model, &loaded->scope, *it, pid))
			continue;
		count++;
		shown += scope_shows(model, &loaded->scope, *it, loaded->time);
	}
	if (shown > 1)
		cli_warn("--pid %d means %zu processes; --since and --until can narrow it", pid,
			 shown);
	if (count)
		return NULL;
	if (thread && thread != thread->leader &&
	    scope_has_pid(model, &loaded->scope, thread, task_pid(thread)))
		return error_new(ESRCH, "--pid: %d is a thread; its process is %d", pid,
				 task_pid(thread));
	return error_new(ESRCH, "--pid: no process is known to have had the pid %d%s", pid,
			 scope_is_narrow(&loaded->scope) ?
				 " in what --ns selects" :
				 "; for a pid inside a container, add --ns");
}

static bool shows_any(const struct loaded *loaded, const struct scope *scope, u64 time)
{
	vec_for_each(task, &loaded->model->tasks)
		if (scope_shows(loaded->model, scope, *task, time))
			return true;
	return false;
}

static struct error *check_tasks(const struct load_options *options, const struct loaded *loaded)
{
	struct task_choice names = { .names = { 0 } };
	struct scope named = { .ns_id = loaded->model->root->id, .choice = &names };

	vec_for_each(pid, &loaded->scope.choice->pids) {
		struct error *err = check_pid(loaded, *pid);

		if (err)
			return err;
	}
	if (shows_any(loaded, &loaded->scope, loaded->time))
		return NULL;
	names.names = loaded->scope.choice->names;
	if (options->name && !shows_any(loaded, &named, TIME_ANY))
		return error_new(
			ESRCH,
			"--name: no task is known to have had the name '%s'; for a container, use --ns",
			options->name);
	cli_warn("no task fits all of the selection");
	return NULL;
}

struct error *choose_finish(const struct load_options *options, struct loaded *loaded)
{
	struct error *err = check_window(options, loaded) ?: resolve_ns(options, loaded);
	struct scope sampled = { .since = loaded->window.since, .until = loaded->window.until };

	loaded->window = scope_window(loaded->model, &sampled);
	return err || !loaded->scope.choice ? err : check_tasks(options, loaded);
}

struct error *load_selection(const struct load_options *options, struct loaded *loaded)
{
	return choose_begin(options, loaded)	      ?:
		       choose_window(options, loaded) ?:
							resolve_ns(options, loaded);
}
