// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump translate: ids from one PID namespace to another. */
#include <errno.h>

#include "base/output.h"
#include "base/text.h"
#include "cmd/common/load_journal.h"
#include "lib/session.h"
#include "model/moment.h"

#define MOST_LISTED 50

struct translation {
	struct nsdump *session;
	struct scope_list from; /* without --from, every namespace */
	struct scope_list to;
	const char *advice; /* what would choose among candidates */
	u64 time;
	struct output out;
	enum status status;
};

/* The tasks that an id may mean. */
struct id_candidates {
	struct meaning meaning;
	struct buf list;
};

static struct error *library_error(const struct nsdump *session, int result)
{
	return result < 0 ? error_new(-result, "%s", nsdump_error(session)) : NULL;
}

static void describe(struct buf *list, const struct model *model, const struct pidns *ns,
		     const struct task *task, u64 time)
{
	buf_printf(list, "\n  in id:%u  ", ns->id);
	for (u32 level = 0; level <= task->ns->level; level++)
		buf_printf(list, level ? "/%d" : "%d", task->ids[level].vtid);
	buf_add_str(list, "  from ");
	moment_add_seconds(list, model, task->start_time);
	moment_add_end(list, model, task_held_until(task));
	buf_add_str(list, "  ");
	text_add_printable(list, task_state_at(task, time)->name);
}

static void find_candidates(const struct translation *job, s32 id, struct id_candidates *found)
{
	u64 from = job->time == TIME_ANY ? 0 : job->time;

	vec_for_each(run, &job->from) {
		model_for_each_meant(task, job->session->model, run->ns, id, from, job->time) {
			if (!meaning_add(&found->meaning, task, from))
				continue;
			if (found->meaning.count == 1)
				found->list.len = 0;
			if (found->meaning.count <= MOST_LISTED)
				describe(&found->list, job->session->model, run->ns, task,
					 job->time);
		}
	}
}

/* In whichever run the task was. 0 if it has none. */
static s32 id_there(const struct translation *job, const struct task *task)
{
	vec_for_each(run, &job->to) {
		const struct task_id *ids = task_ids_in(task, run->ns);

		if (ids)
			return ids->vtid;
	}
	return 0;
}

static struct error *translate(struct translation *job, s32 id)
{
	struct id_candidates found = { 0 };
	struct buf *buf = &job->out.buf;
	s32 result = 0;

	find_candidates(job, id, &found);
	if (found.meaning.count == 1)
		result = id_there(job, found.meaning.task);
	if (found.meaning.count > 1) {
		cli_warn("%d is ambiguous: it has meant %zu tasks; choose with %s:%s%s", id,
			 found.meaning.count, job->advice, buf_str(&found.list),
			 found.meaning.count > MOST_LISTED ? "\n  and more" : "");
		buf_add_str(buf, "?\n");
		job->status = STATUS_AMBIGUOUS;
	} else if (result > 0) {
		buf_printf(buf, "%d\n", result);
	} else {
		if (!found.meaning.count)
			cli_warn("no task is known to have had the id %d there%s", id,
				 job->time == TIME_ANY ? "" : " at that time");
		buf_add_str(buf, "-\n");
		job->status = max(job->status, (enum status)STATUS_NO_ID);
	}
	buf_deinit(&found.list);
	return output_drain(&job->out);
}

static struct error *load_session(struct translation *job, const struct load_options *options)
{
	struct nsdump *session = job->session;
	struct source *source = NULL;
	CLEANUP(loaded_journal_deinit) struct loaded_journal journal = { 0 };
	struct error *err = load_open(options, &journal, &source);
	const char *note;

	if (!err)
		err = library_error(session, session_open(session, source) ?:
						     nsdump_sync(session, NSDUMP_ANY_TIME, -1));
	for (size_t i = 0; (note = nsdump_note(session, i)); i++)
		cli_warn("%s", note);
	if (!err && journal.outline)
		err = load_journal_finish(&journal, session->model);
	if (err)
		return err;
	load_report_losses(session->model);
	if (!options->at) {
		load_report_gaps(session->model, (struct window){ 0, TIME_ANY });
		return NULL;
	}
	if (journal.outline) {
		job->time = journal.window.until;
		return NULL;
	}
	err = scope_parse_time(session->model, options->at, &job->time);
	if (!err)
		load_report_time(session->model, options->at, job->time, session->known_until);
	return error_wrap(err, "--at");
}

static struct error *find_runs(const struct translation *job, const char *name,
			       struct scope_list *runs)
{
	const struct model *model = job->session->model;

	return name ? scope_find_runs(model, name, job->time, runs) : scope_match_all(model, runs);
}

static struct error *translate_all(struct translation *job, char **ids)
{
	struct error *err = output_open(&job->out, NULL, 0);

	for (; !err && *ids; ids++)
		err = translate(job, (s32)cli_number("ID", *ids, 1, INT32_MAX));
	return err ?: output_commit(&job->out);
}

static enum status run(int argc, char **argv)
{
	struct translation job = { .time = TIME_ANY };
	struct load_options input = { 0 };
	const char *from = NULL, *to = "host";
	struct cli_option options[] = {
		OPTIONS_INPUT(input),	   OPTIONS_SOURCE(input), OPTIONS_AT(input),
		{ "from", .text = &from }, { "to", .text = &to },
	};
	char **ids = cli_parse(argc, argv, options, ARRAY_SIZE(options), CLI_ANY_OPERANDS);
	struct error *err;

	if (!*ids)
		cli_usage("name at least one ID");
	for (char **id = ids; *id; id++)
		cli_number("ID", *id, 1, INT32_MAX);

	job.session = nsdump_new();
	err = job.session ? load_session(&job, &input) : error_oom();
	job.advice = from ? "--at TIME" : input.at ? "--from NS" : "--from NS or --at TIME";
	err = err ?: error_wrap(find_runs(&job, from, &job.from), "--from");
	err = err ?: error_wrap(find_runs(&job, to, &job.to), "--to");
	err = err ?: translate_all(&job, ids);
	if (err)
		job.status = err->code == ENOTUNIQ ? STATUS_AMBIGUOUS : STATUS_FAILED;
	cli_finish(err);
	output_deinit(&job.out);
	vec_deinit(&job.from);
	vec_deinit(&job.to);
	nsdump_free(job.session);
	return job.status;
}

const struct command translate_command = {
	.name = "translate",
	.summary = "ids from one PID namespace to another, at any moment",
	.help = "Usage: nsdump translate [OPTION]... --from NS --to NS ID...\n"
		"Print each pid or tid as another namespace sees it, one per line.\n"
		"\n" HELP_INPUT
		"      --from NS        where the ids are from (default: any, if only one fits)\n"
		"      --to NS          where they should go (default: host)\n"
		"      --at TIME        the moment at which they were valid\n"
		"\n" HELP_NAMES "\n"
		"A task that is unknown, or has no id in the namespace of --to, gives - and\n"
		"status 3. An id that several tasks have had gives ? and status 4, with the\n"
		"candidates on standard error.\n"
		"\n"
		"Example:\n"
		"  nsdump translate -i ids.nsdump --from web --to host --at 812.25 1 57\n",
	.run = run,
};
