// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump translate: ids from one PID namespace to another, through libnsdump. */
#include <errno.h>

#include "base/output.h"
#include "base/text.h"
#include "base/times.h"
#include "cli/load.h"
#include "lib/session.h"

#define MOST_LISTED 50

enum {
	OPTION_FROM = OPTION_OWN,
	OPTION_TO,
};

struct translation {
	struct nsdump *session;
	u32 from; /* 0: any namespace */
	u32 to;
	u64 time;
	struct output out;
	enum status status;
};

/* The tasks that an id may mean. */
struct candidates {
	size_t count;
	struct buf list;
	struct nsdump_task last;
	u32 last_ns;
};

static struct error *library_error(const struct nsdump *session, int result)
{
	return result < 0 ? error_new(-result, "%s", nsdump_error(session)) : NULL;
}

static void describe(struct buf *list, u32 ns_id, const struct nsdump_task *task)
{
	buf_printf(list, "\n  in id:%u  ", ns_id);
	for (u32 level = 0; level <= task->level; level++)
		buf_printf(list, level ? "/%d" : "%d", task->tid[level]);
	buf_add_str(list, "  from ");
	times_add_seconds(list, task->start_time);
	if (task->end_time != NSDUMP_NOT_ENDED) {
		buf_add_str(list, " to ");
		times_add_seconds(list, task->end_time);
	}
	buf_add_str(list, "  ");
	text_add_printable(list, task->name);
}

static void gather(const struct translation *job, u32 ns_id, s32 id, struct candidates *found)
{
	struct nsdump_task task = { .size = sizeof(task) };

	for (int i = 0; i < nsdump_lookup(job->session, ns_id, id, job->time, (size_t)i, &task);
	     i++) {
		/* One task can have the same id at two levels. */
		if (found->count && task.tid[0] == found->last.tid[0] &&
		    task.start_time == found->last.start_time)
			continue;
		if (found->count++ < MOST_LISTED)
			describe(&found->list, ns_id, &task);
		found->last = task;
		found->last_ns = ns_id;
	}
}

static void find_candidates(const struct translation *job, s32 id, struct candidates *found)
{
	struct nsdump_namespace ns = { .size = sizeof(ns) };
	size_t cursor = 0;

	if (job->from)
		gather(job, job->from, id, found);
	while (!job->from && nsdump_next_namespace(job->session, job->time, &cursor, &ns) > 0)
		gather(job, ns.ns_id, id, found);
}

static struct error *translate(struct translation *job, s32 id)
{
	struct candidates found = { 0 };
	struct buf *buf = &job->out.buf;
	s32 result = 0;

	find_candidates(job, id, &found);
	if (found.count == 1)
		result = nsdump_translate(job->session, found.last_ns, job->to, id, job->time);
	if (found.count > 1) {
		cli_warn("%d is ambiguous: it has meant %zu tasks; choose with %s:%s%s", id,
			 found.count, job->from ? "--at TIME" : "--from NS or --at TIME",
			 buf_str(&found.list), found.count > MOST_LISTED ? "\n  and more" : "");
		buf_add_str(buf, "?\n");
		job->status = STATUS_AMBIGUOUS;
	} else if (result > 0) {
		buf_printf(buf, "%d\n", result);
	} else {
		if (!found.count)
			cli_warn("no task is known to have had the id %d there%s", id,
				 job->time == NSDUMP_ANY_TIME ? "" : " at that time");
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
	struct error *err = load_open(options, false, &source);
	const char *note;

	if (!err)
		err = library_error(session, session_open(session, source) ?:
						     nsdump_sync(session, NSDUMP_ANY_TIME, -1));
	for (size_t i = 0; (note = nsdump_note(session, i)); i++)
		cli_warn("%s", note);
	if (err)
		return err;
	load_report_losses(session->model);
	if (!options->at)
		return NULL;
	err = scope_parse_time(session->model, options->at, &job->time);
	if (!err)
		load_report_time(job->time, session->model->info.first_time, session->known_until);
	return error_wrap(err, "--at");
}

static struct error *find_namespace(struct translation *job, const char *name, u32 *ns_id)
{
	return library_error(job->session,
			     nsdump_find_namespace(job->session, name, job->time, ns_id));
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
	static const struct option longs[] = {
		OPTIONS_INPUT,
		OPTIONS_SOURCE,
		OPTIONS_AT,
		{ "from", required_argument, NULL, OPTION_FROM },
		{ "to", required_argument, NULL, OPTION_TO },
		{ NULL },
	};
	struct translation job = { .time = NSDUMP_ANY_TIME };
	struct load_options options = { 0 };
	const char *from = NULL, *to = "host";
	struct error *err;
	int option;

	while ((option = cli_next_option(argc, argv, "i:", longs)) != -1)
		if (!load_option(&options, option))
			*(option == OPTION_FROM ? &from : &to) = optarg;
	if (optind == argc)
		cli_usage("name at least one ID");
	for (int i = optind; i < argc; i++)
		cli_number("ID", argv[i], 1, INT32_MAX);

	job.session = nsdump_new();
	err = job.session ? load_session(&job, &options) : error_oom();
	if (!err && from)
		err = error_wrap(find_namespace(&job, from, &job.from), "--from");
	if (!err)
		err = error_wrap(find_namespace(&job, to, &job.to), "--to");
	if (!err)
		err = translate_all(&job, argv + optind);
	if (err)
		job.status = err->code == ENOTUNIQ ? STATUS_AMBIGUOUS : STATUS_FAILED;
	cli_finish(err);
	output_deinit(&job.out);
	nsdump_free(job.session);
	return job.status;
}

const struct command translate_command = {
	"translate",
	"ids from one PID namespace to another, at any moment",
	"Usage: nsdump translate [OPTION]... --from NS --to NS ID...\n"
	"Print each pid or tid as another namespace sees it, one per line.\n"
	"\n" HELP_INPUT
	"      --from NS        where the ids are from (default: any, if only one fits)\n"
	"      --to NS          where they should go (default: host)\n"
	"      --at TIME        the moment at which they were valid\n"
	"\n" HELP_NAMES "\n"
	"An id that has none there gives - and status 3. One that has meant several\n"
	"tasks gives ? and status 4, with the candidates on standard error.\n"
	"\n"
	"Example:\n"
	"  nsdump translate -i ids.nsdump --from web --to host --at 812.25 1 57\n",
	run,
};
