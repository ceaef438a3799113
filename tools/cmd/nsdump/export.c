// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump export: chooses the format and the output, and runs the exporter. */
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "base/slice.h"
#include "cmd/common/load_profile.h"
#include "cmd/common/protect.h"
#include "export/export.h"
#include "export/replay.h"

static const char help[] =
	"Usage: nsdump export [OPTION]... --format FORMAT [-o OUT] [FILE]\n"
	"Converts a capture for a viewer, keeping namespaces, containers and ids.\n\n"
	"Formats:\n"
	"  html      .html     one page: namespace tree, flame graph and timeline\n"
	"  folded    .folded   a line for each stack, for flame graph scripts\n"
	"  pprof     .pb.gz    for pprof and, with --for-store, for Pyroscope\n"
	"  otlp      .otlp     an OpenTelemetry request, as nsdump push sends it\n"
	"  perfetto  .pftrace  for Perfetto\n"
	"  sysprof   .syscap   for Sysprof\n"
	"  ctf       .ctf      a folder with every event, for babeltrace2\n"
	"  capture   .nsdump   a capture of the selection, such as a window of a journal\n\n"
	"  -i, --input FILE       the input; - is standard input (default: " DEFAULT_CAPTURE
	")\n" HELP_JOURNAL_WIDE
	"  -f, --format FORMAT    one of the above (default: by the ending of OUT)\n"
	"  -o, --output OUT       where to write; - is standard output. Without it a\n"
	"                         pipe or a redirection gets the data, or else a file\n"
	"                         named after the input\n"
	"      --for-store        keep pprof to a store's limits, with no label by thread\n"
	"      --samples FILE     join the samples of perf.data or perf script\n"
	"      --event NAME       the sampled event, if there are several\n\n" HELP_SELECTION
	"\n" HELP_WAITS "\n" HELP_SYMBOLS "\n" HELP_NAMES "\n"
	"Example:\n"
	"  nsdump record -d 10 && nsdump export --format html -o profile.html\n";

#define FORMAT_NAMES "html, folded, pprof, otlp, perfetto, sysprof, ctf or capture"

#ifndef HAVE_SYSPROF
const struct exporter sysprof_exporter = { .name = "sysprof", .suffix = ".syscap" };
#endif

static const struct exporter *const exporters[] = {
	&html_exporter,	    &folded_exporter,  &pprof_exporter, &otlp_exporter,
	&perfetto_exporter, &sysprof_exporter, &ctf_exporter,	&capture_exporter,
};

static const struct exporter *find_exporter(const char *format, const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(exporters); i++) {
		const struct exporter *exporter = exporters[i];

		if (format ? !strcmp(format, exporter->name) :
			     path && slice_ends(slice_of(path), exporter->suffix))
			return exporter;
	}
	if (format)
		cli_usage("unknown format '%s'; use " FORMAT_NAMES, format);
	cli_usage("name a format with --format: " FORMAT_NAMES);
}

static void show_progress(u64 done, u64 total)
{
	cli_progress("writing: %llu%%", total ? done * 100 / total : 0);
}

static void show_warning(const char *text)
{
	cli_warn("%s", text);
}

static struct error *load_job(struct loaded_profile *lp, struct export_job *job)
{
	struct error *err = load_profile(lp);

	job->model = lp->loaded.model;
	job->scope = &lp->loaded.scope;
	job->profile = lp->profile;
	job->cgroups = &lp->cgroups;
	return err;
}

static unsigned int output_flags(const struct load_options *load)
{
	const char *capture = load->input ?: DEFAULT_CAPTURE;

	if (!load->samples)
		return output_flags_for_input(capture);
	/* Outside samples can stand alone. */
	if (!load->input && access(capture, F_OK))
		return output_flags_for_input(load->samples);
	return output_flags_for_input(capture) | output_flags_for_input(load->samples);
}

static struct error *keep_record(void *context, const struct model *model,
				 const struct nsd_header *rec, const struct task_state *state)
{
	return replay_add(context, rec);
}

static struct error *load_with_records(struct loaded_profile *lp, struct export_job *job,
				       struct replay *records)
{
	struct error *err = replay_init(records, NULL);

	if (lp->waits)
		cli_usage("a capture keeps every kind of wait; give --wait when you read it");
	lp->load.every_event = !lp->load.event;
	lp->visit = keep_record;
	lp->context = records;
	job->records = records;
	err = err ?: load_job(lp, job);
	return err ?: replay_end(records, job->model->info.last_time);
}

static struct error *write_file(struct loaded_profile *lp, const struct exporter *exporter,
				struct export_job *job, const char *path)
{
	CLEANUP(output_deinit) struct output out = { 0 };
	CLEANUP(replay_deinit) struct replay records = { 0 };
	bool is_capture = exporter->flags & EXPORT_RECORDS;
	unsigned int flags = is_capture ? OUTPUT_CAPTURE | OUTPUT_COMMAND_LINES : 0;
	/* First, so that a wrong path is known before the long work. */
	struct error *err = output_open(&out, path, flags | output_flags(&lp->load));

	if (err)
		return err;
	if ((exporter->flags & EXPORT_BINARY) && isatty(out.fd))
		return error_new(EINVAL, "%s is a terminal, and %s is binary; name a file with -o",
				 out.name, exporter->name);
	lp->hides_idle = exporter->flags & EXPORT_HIDES_IDLE;
	err = is_capture ? load_with_records(lp, job, &records) : load_job(lp, job);
	err = err ?: exporter->write(job, &out);
	lp->context = NULL;
	job->records = NULL;
	return err ?: output_commit(&out);
}

/* An unfinished file vanishes with us, but a folder has to be removed. */
static volatile sig_atomic_t stop_signal;

static void note_signal(int number)
{
	stop_signal = number;
}

/* Once only: the sender of a pipe may be silent for long, and a second signal then ends us. */
static void catch_signals(void)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
	struct sigaction action = { .sa_handler = note_signal, .sa_flags = (int)SA_RESETHAND }, old;

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (!sigaction(signals[i], NULL, &old) && old.sa_handler != SIG_IGN)
			sigaction(signals[i], &action, NULL);
}

static struct error *check_signals(void)
{
	return stop_signal ? error_new(EINTR, "interrupted") : NULL;
}

struct feed {
	const struct export_sink_ops *ops;
	void *sink;
};

static struct error *feed_record(void *context, const struct model *model,
				 const struct nsd_header *rec, const struct task_state *state)
{
	struct feed *feed = context;

	return check_signals() ?: feed->ops->add(feed->sink, rec);
}

static struct error *write_folder(struct loaded_profile *lp, const struct export_sink_ops *ops,
				  struct export_job *job, const char *path)
{
	struct feed feed = { .ops = ops };
	struct error *err;

	lp->visit = feed_record;
	lp->context = &feed;
	catch_signals();
	err = ops->create(path, output_flags(&lp->load), &feed.sink);
	err = err ?: load_job(lp, job);
	err = err ?: check_signals();
	err = err ?: ops->finish(feed.sink, job);
	ops->destroy(feed.sink);
	lp->context = NULL;
	if (err && stop_signal)
		raise(stop_signal);
	return err;
}

/* A journal is often given as ".". */
static void add_base_name(struct buf *buf, const char *given)
{
	AUTO_FREE char *folder = is_journal(given) ? realpath(given, NULL) : NULL;
	const char *path = folder ?: given;
	size_t end = strlen(path), start;

	while (end && path[end - 1] == '/')
		end--;
	for (start = end; start && path[start - 1] != '/';)
		start--;
	buf_add(buf, path + start, end - start);
}

/* "-" where the data can go there; otherwise a name after the input's, built in the empty @name. */
static const char *default_output(struct buf *name, const struct exporter *exporter,
				  const char *input)
{
	const char *dot;

	if (!exporter->sink && (exporter == &folded_exporter || !isatty(STDOUT_FILENO)))
		return "-";
	add_base_name(name, input);
	if (is_dash(input) || !name->len || name->data[0] == '.') {
		name->len = 0;
		buf_add_str(name, DEFAULT_CAPTURE);
	}
	dot = strrchr(buf_str(name), '.');
	if (dot && !is_journal(input) && (!strcmp(dot, ".data") || !strcmp(dot, ".nsdump")))
		name->len -= strlen(dot);
	buf_add_str(name, exporter->suffix);
	return buf_str(name);
}

static const char *named_input(const struct load_options *load)
{
	return load->input ?: load->samples ?: DEFAULT_CAPTURE;
}

static struct error *export_to(struct loaded_profile *lp, const struct exporter *exporter,
			       const char *path, bool for_store)
{
	CLEANUP(buf_deinit) struct buf title = { 0 };
	const char *input = named_input(&lp->load);
	struct export_job job = { .for_store = for_store,
				  .progress = show_progress,
				  .warn = show_warning };
	struct error *err = protect_input(lp->load.input ?: DEFAULT_CAPTURE, path);

	err = err ?: protect_input(lp->load.samples, path);
	if (err)
		return err;
	add_base_name(&title, is_dash(input) ? "standard input" : input);
	buf_add_str(&title, is_journal(input) ? " (journal)" : "");
	job.title = buf_str(&title);
	lp->timeline = exporter->flags & EXPORT_TIMED;
	lp->cgroups.step = exporter->flags & EXPORT_CGROUPS ? STEP_OF_READINGS : 0;
	err = exporter->sink ? write_folder(lp, exporter->sink, &job, path) :
			       write_file(lp, exporter, &job, path);
	cli_progress_done();
	if (err)
		return err;
	load_profile_print_summary(lp->profile);
	if (!is_dash(path))
		cli_warn("wrote %s", path);
	return NULL;
}

static enum status run(int argc, char **argv)
{
	CLEANUP(loaded_profile_deinit) struct loaded_profile lp = { 0 };
	CLEANUP(buf_deinit) struct buf name = { 0 };
	const char *format = NULL, *path = NULL;
	bool for_store = false;
	struct cli_option options[] = {
		OPTIONS_INPUT(lp.load),
		OPTIONS_SAMPLES(lp.load),
		OPTIONS_NS(lp.load),
		{ "wait", .text = &lp.waits },
		OPTIONS_SYMBOLS(lp.symbols),
		{ "format", 'f', .text = &format },
		{ "output", 'o', .text = &path },
		{ "for-store", .flag = &for_store },
	};
	const struct exporter *exporter;

	cli_parse(argc, argv, options, ARRAY_SIZE(options), 0);
	if (path && !*path)
		cli_usage("-o needs a name");
	exporter = find_exporter(format, path);
	if (for_store && !(exporter->flags & EXPORT_STORES))
		cli_usage("--for-store goes with the format pprof");
	if (!exporter->write && !exporter->sink)
		return cli_finish(error_new(
			ENOTSUP, "this build has no Sysprof export; install "
				 "the development files of sysprof-capture-4 and build it again"));
	path = path ?: default_output(&name, exporter, named_input(&lp.load));
	if (exporter->sink && is_dash(path))
		cli_usage("%s is a folder and cannot go to standard output; name it with -o",
			  exporter->name);
	return cli_finish(name.failed ? error_oom() : export_to(&lp, exporter, path, for_store));
}

const struct command export_command = {
	.name = "export",
	.summary = "convert to HTML, pprof, OTLP, Perfetto, Sysprof, CTF or folded",
	.help = help,
	.run = run,
};
