// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump who: all that is known of the tasks that had an id. */
#include "cmd/nsdump/who.h"

#include <string.h>

#include "base/text.h"

/* "57", or as views print it, "4321/57/1": a task's ids from some level on. */
struct id_path {
	s32 ids[NSD_MAX_LEVELS];
	u32 len;
};

static struct id_path parse_id(const char *text)
{
	AUTO_FREE char *copy = strdup(text);
	struct id_path path = { .len = 0 };
	u64 id;

	for (char *rest = copy, *part; (part = strsep(&rest, "/"));) {
		if (path.len == NSD_MAX_LEVELS || !text_parse_u64(part, INT32_MAX, &id) || !id)
			cli_usage("an ID is a pid or a tid, such as 464 or 5758/19, not '%s'%s",
				  text, access(text, F_OK) ? "" : "; a file goes after -i");
		path.ids[path.len++] = (s32)id;
	}
	return path;
}

static bool has_path(const struct task *task, u32 level, const struct id_path *path)
{
	for (u32 i = 0; i < path->len; i++)
		if (level + i > task->ns->level || task->ids[level + i].vtid != path->ids[i])
			return false;
	return true;
}

/* The moment at which the task is described: the one asked about, or the nearest of its life. */
static u64 moment_of(const struct inquiry *job, const struct task *task)
{
	return min(job->loaded.time, task_held_until(task));
}

static bool is_found(const struct inquiry *job, const struct task *task)
{
	vec_for_each(it, &job->found)
		if (*it == task)
			return true;
	return false;
}

static bool find_in(struct inquiry *job, const struct scope_run *run, const struct id_path *path)
{
	const struct model *model = job->loaded.model;
	u64 to = job->loaded.time, from = job->at_moment ? to : 0;
	size_t first = job->found.len;

	model_for_each_meant(task, model, run->ns, path->ids[0], from, to) {
		const struct task_state *state = task_state_at(task, moment_of(job, task));

		if (has_path(task, run->ns->level, path) &&
		    (!run->container || run->container == model_container(model, state)) &&
		    scope_contains(model, &job->loaded.scope, state) &&
		    !(run->ns->level && is_found(job, task)) && !vec_push(&job->found, task))
			return false;
		/* At one moment, an id means its latest holder alone. */
		if (job->at_moment)
			break;
	}
	/* They came latest first. */
	for (size_t last = job->found.len; first + 1 < last; first++, last--) {
		const struct task *later = job->found.at[first];

		job->found.at[first] = job->found.at[last - 1];
		job->found.at[last - 1] = later;
	}
	return true;
}

static struct error *show(struct inquiry *job, const struct task *task)
{
	struct model *model = job->loaded.model;
	struct error *err = job->live ? cmdline_reader_fill(&job->cmdlines, model, task) : NULL;
	struct ending ending = task_ending(task, TIME_ANY);
	const struct gap *gap = ending.guessed ? model_gap_at(model, ending.time) : NULL;
	u64 time = moment_of(job, task);

	if (err)
		return err;
	if (job->as_json) {
		json_open(json_line(&job->json), NULL, '{');
		task_add_json(&job->json, model, task, time, &ending);
		task_add_former_names_json(&job->json, task_state_at(task, time));
		moment_add_json(&job->json, "start_wall_time", model,
				task->flags & NSD_TASK_NO_START ? TIME_MAX : task->start_time);
		moment_add_json(&job->json, "end_wall_time", model, gap ? gap->to : ending.time);
		moment_add_json(&job->json, "end_after_wall_time", model,
				gap ? max(gap->last_seen, task->start_time) : TIME_MAX);
		json_close(&job->json, '}');
	} else {
		who_print_text(job, task, time, &ending);
	}
	return output_drain(&job->out);
}

/* A journal is read only around the moment, and a task may end days later. */
static struct error *find_end(struct inquiry *job, const struct task *task)
{
	const struct loaded_journal *journal = &job->loaded.journal;

	if (!journal->outline || journal->part.until >= journal->outline->info.last_time ||
	    task_held_until(task) != TIME_MAX)
		return NULL;
	return journal_find_end(&journal->catalog, journal->part, job->loaded.model, task);
}

static struct error *answer(struct inquiry *job, const char *id, enum status *status)
{
	struct id_path path = parse_id(id);
	struct error *err = NULL;

	job->found.len = 0;
	vec_for_each(run, &job->from)
		if (!find_in(job, run, &path))
			return error_oom();
	for (size_t i = 0; !err && i < job->found.len; i++)
		err = find_end(job, job->found.at[i]) ?: show(job, job->found.at[i]);
	if (job->found.len)
		return err;
	*status = STATUS_NO_ID;
	if (job->live)
		cli_warn(
			"no task has the id %s now; for one that has ended, give a capture with -i",
			id);
	else
		cli_warn("no task%s is known to have had the id %s%s",
			 scope_is_part(&job->loaded.scope) ? " in the selection" : "", id,
			 job->at_moment ? " at that time; without --at, any time counts" : "");
	return NULL;
}

static struct error *answer_all(struct inquiry *job, char **ids, enum status *status)
{
	struct error *err = output_open(&job->out, NULL, 0);

	job->json.buf = &job->out.buf;
	if (job->live)
		cmdline_reader_init(&job->cmdlines, job->loaded.model);
	if (job->as_json) {
		json_open(&job->json, NULL, '{');
		json_open(&job->json, "tasks", '[');
	}
	for (; !err && *ids; ids++)
		err = answer(job, *ids, status);
	if (job->as_json) {
		json_close(&job->json, ']');
		json_finish(&job->json);
	}
	if (job->live)
		cmdline_reader_deinit(&job->cmdlines);
	return err ?: output_commit(&job->out);
}

static struct error *find_namespaces(struct inquiry *job, const char *from)
{
	const struct model *model = job->loaded.model;
	u64 time = job->at_moment ? job->loaded.time : TIME_ANY;

	if (!from)
		return scope_match_all(model, &job->from);
	return error_wrap(scope_find_runs(model, from, time, &job->from), "--from");
}

static enum status run(int argc, char **argv)
{
	struct load_options input = { .any_event = true };
	enum status status = STATUS_DONE;
	struct inquiry job = { 0 };
	const char *from = NULL;
	struct cli_option options[] = {
		OPTIONS_INPUT(input),	   OPTIONS_SOURCE(input),
		OPTIONS_NS(input),	   OPTIONS_AT(input),
		{ "from", .text = &from }, { "json", 'J', .flag = &job.as_json },
	};
	char **ids = cli_parse(argc, argv, options, ARRAY_SIZE(options), CLI_ANY_OPERANDS);
	struct error *err;

	if (!*ids)
		cli_usage("name at least one ID");
	for (char **id = ids; *id; id++)
		parse_id(*id);
	job.live = !input.input;
	job.at_moment = input.at;
	err = load(&input, NULL, NULL, &job.loaded);
	err = err ?: find_namespaces(&job, from);
	err = err ?: answer_all(&job, ids, &status);
	if (err)
		status = cli_finish(err);
	output_deinit(&job.out);
	vec_deinit(&job.found);
	vec_deinit(&job.from);
	loaded_deinit(&job.loaded);
	return status;
}

const struct command who_command = {
	.name = "who",
	.summary = "who had a pid: its container, command, ancestors and end",
	.help = "Usage: nsdump who [OPTION]... ID...\n"
		"Describe each task that had this pid or tid: its ids at every level, its\n"
		"container, command line, user and ancestors, when it lived and how it ended.\n"
		"An ID can also be written as views print it: 5758/19.\n"
		"\n" HELP_INPUT
		"      --from NS        where the ids are from (default: any, the host first)\n"
		"      --at TIME        only the task that had the id at this moment\n"
		"      --json           JSON\n"
		"\n" HELP_SELECTION "\n" HELP_NAMES "\n"
		"The status is 3 if no task had an ID.\n"
		"\n"
		"Example:\n"
		"  nsdump who -i nsdump.data --from web --at 03:00 57\n",
	.run = run,
};
