// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump top: its options, the selection, and the loop that shows one interval after another. */
#include <errno.h>
#include <string.h>
#include <sys/resource.h>

#include "base/output.h"
#include "base/text.h"
#include "base/times.h"
#include "cmd/common/choose.h"
#include "cmd/common/load_profile.h"
#include "cmd/common/record_events.h"
#include "cmd/nsdump/top/screen.h"
#include "cmd/nsdump/top/watch.h"
#include "record/headroom.h"

#define DEFAULT_DELAY (2 * NSEC_PER_SEC)
#define LEAST_DELAY (100 * NSEC_PER_MSEC)
#define LONGEST_DELAY (3600 * NSEC_PER_SEC)
#define DEFAULT_FREQUENCY 199
#define FREQUENCY_MAX 10000
#define STACK_SIZE 8192
#define WAITS_TOLD 4 /* so many times in an interval */
#define MOST_NOTES 100
#define NOTE_UPDATES 3 /* for so many the screen shows a note */

/* clang-format off */
static const char help[] =
	"Usage: nsdump top [--batch] [-n UPDATES] [-d SECONDS] [OPTION]...\n"
	"Show containers and processes by CPU, with all that was born or gone since the\n"
	"last refresh. Enter leads to processes, functions and callers; ? lists the keys.\n"
	"\n"
	"  -b, --batch          print each update; the default without a terminal\n"
	"  -n, --updates N      end after so many\n"
	"  -d, --delay SECONDS  between two updates; default 2\n"
	"  -F, --freq HZ        samples a second on each CPU; default 199\n"
	"  -e, --event EVENT    show this, and not CPU time: off-cpu, wall for on and off\n"
	"                       the CPU, or one that nsdump record -e takes\n"
	"      --off-cpu        the same as -e off-cpu\n"
	"      --wait KIND,...  only these: lock, disk, throttled, runnable, sleeping,\n"
	"                       idle, running; or all. The default is all but idle\n"
	"      --source SOURCE  auto, module, bpf or procfs\n"
	"\n" HELP_SELECTION "\n"
	"Example:\n"
	"  sudo nsdump top --ns web\n";
/* clang-format on */

struct top_run {
	struct load_options load;
	struct loaded selected; /* its model is never its own */
	bool has_times; /* --since and --until have been read */
	bool is_resolved; /* --ns is, in the present model */
	bool was_resolved; /* in any */
	struct error *unresolved; /* why it is not */
	struct buf selection; /* the options that select */
	struct top_watch watch;
	struct top_screen screen;
	u64 updates; /* that are still to come */
};

/* The recorder tells its notes without a context. */
static struct {
	struct intern texts;
	const char *first, *latest;
	unsigned int updates; /* since the latest */
	bool at_once; /* they are printed as they come, and not at the end */
} notes;

static void tell(const char *note)
{
	size_t count = notes.texts.entries.len;

	if (count == MOST_NOTES || intern_add_str(&notes.texts, note) != count)
		return;
	notes.latest = intern_get(&notes.texts, (u32)count);
	notes.updates = 0;
	if (notes.at_once)
		cli_warn("%s", note);
}

static struct error *read_times(struct top_run *run, const struct top_interval *interval)
{
	struct error *err;

	run->selected.model = interval->window->model;
	err = choose_window(&run->load, &run->selected);
	run->selected.model = NULL;
	run->has_times = true;
	if (!err && run->selected.window.until < interval->window->model->info.first_time)
		return error_new(ERANGE,
				 "--until '%s' lies in the past, and top shows only the present; "
				 "use nsdump report on a capture",
				 run->load.until);
	return err;
}

/* A container that is not there now may come, or come back. Until then nothing is selected. */
static struct error *resolve(struct top_run *run, const struct top_interval *interval)
{
	struct window time = { .since = interval->from, .until = interval->to };
	struct scope *scope = &run->selected.scope, place = { 0 };
	struct error *err = scope_resolve_in(interval->window->model, run->load.ns, time, &place);

	if (err && err->code != ENOENT && !run->was_resolved)
		return err;
	if (err && !run->unresolved && notes.at_once)
		cli_warn("%s", err->message);
	error_free(run->unresolved);
	run->unresolved = err;
	run->was_resolved |= run->is_resolved = !err;
	place = err ? (struct scope){ 0 } : place;
	place.choice = scope->choice;
	*scope = place;
	return NULL;
}

static struct error *add_table(struct buf *text, const struct top_interval *interval,
			       enum top_level level)
{
	CLEANUP(sheet_deinit) struct top_sheet sheet = { 0 };
	struct error *err =
		rows_make(&sheet, interval, &(struct top_view){ .level = level }, IDS_HOST_AND_OWN);

	if (err)
		return err;
	sheet_arrange(&sheet, &(struct sheet_order){ 0 });
	while (sheet.rows.len && sheet.rows.at[sheet.rows.len - 1].event == ROW_QUIET)
		sheet.rows.len--;
	sheet_lay_out(&sheet, 0);
	sheet_add_line(text, &sheet, NULL);
	vec_for_each(row, &sheet.rows) {
		buf_add_char(text, '\n');
		sheet_add_line(text, &sheet, row);
	}
	buf_add_str(text, "\n\n");
	return NULL;
}

static struct error *print(const struct top_interval *interval)
{
	CLEANUP(buf_deinit) struct buf losses = { 0 };
	CLEANUP(buf_deinit) struct buf text = { 0 };
	struct error *err;

	rows_add_summary(&text, interval);
	rows_add_losses(&losses, interval);
	buf_printf(&text, "\n%s%s", buf_str(&losses), losses.len ? "\n" : "");
	err = add_table(&text, interval, TOP_CONTAINERS) ?:
							   add_table(&text, interval, TOP_PROCESSES);
	if (err || text.failed || losses.failed)
		return err ?: error_oom();
	return write_all(STDOUT_FILENO, "standard output", text.data, text.len);
}

/* May take @interval over. */
static struct error *show(struct top_run *run, struct top_interval *interval, bool batch)
{
	struct top_screen *screen = &run->screen;
	struct error *err;

	interval->profile->scope = run->selected.scope;
	run->updates--;
	err = top_shows_waits(&run->watch.settings) ? interval_name_frames(interval) : NULL;
	if (err || batch)
		return err ?: print(interval);
	/* What was said at the start stays true. */
	if (!screen->interval.profile)
		notes.first = notes.latest;
	if (++notes.updates > NOTE_UPDATES)
		notes.latest = notes.first;
	interval_deinit(&screen->interval);
	screen->interval = *interval;
	*interval = (struct top_interval){ 0 };
	return screen_fill(screen);
}

static struct error *take_interval(struct top_run *run, struct top_interval *interval, bool batch)
{
	struct error *err = run->has_times ? NULL : read_times(run, interval);
	const struct window *wanted = &run->selected.window;
	bool is_last = interval->to >= wanted->until;

	if (!err && !run->is_resolved)
		err = resolve(run, interval);
	if (err)
		return err;
	/* So that the next model knows whose descendant an orphan is. */
	scope_before_prune(interval->window->model, &run->selected.scope);
	run->is_resolved &= !interval->window->is_over;
	if (!run->screen.paused && interval->to > wanted->since)
		err = show(run, interval, batch);
	if (is_last)
		run->updates = 0;
	return err;
}

static struct error *step(struct top_run *run, bool batch)
{
	CLEANUP(interval_deinit) struct top_interval interval = { 0 };
	struct error *err = top_watch_step(&run->watch, batch ? -1 : STDIN_FILENO, &interval);
	bool has_news = interval.profile;

	if (!err && has_news)
		err = take_interval(run, &interval, batch);
	if (err || batch)
		return err;
	run->screen.note = run->unresolved ? run->unresolved->message : notes.latest;
	if (has_news)
		screen_draw(&run->screen);
	return screen_take_keys(&run->screen);
}

static struct error *watch(struct top_run *run, bool batch)
{
	struct error *err = batch ? NULL : screen_open();
	struct rlimit files;

	headroom_make();
	/* The recorder has several for each CPU. */
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	notes.at_once = batch;
	if (!err && !batch)
		screen_draw(&run->screen);
	while (!err && run->updates && !run->screen.quit)
		err = step(run, batch);
	screen_deinit(&run->screen);
	top_watch_deinit(&run->watch);
	for (u32 i = 0; i < notes.texts.entries.len && !batch; i++)
		cli_warn("%s", (const char *)intern_get(&notes.texts, i));
	if (!run->was_resolved)
		return error_first(err, run->unresolved);
	error_free(run->unresolved);
	return err;
}

static u64 parse_delay(const char *text)
{
	u64 ns;

	if (!times_parse_decimal(text, NSEC_PER_SEC, &ns, NULL) || ns < LEAST_DELAY ||
	    ns > LONGEST_DELAY)
		cli_usage("-d takes a number of seconds from 0.1 to 3600, not '%s'", text);
	return ns;
}

static void add_selection(struct buf *buf, const struct load_options *load)
{
	const char *const given[][2] = { { "ns", load->ns },
					 { "pid", load->pid },
					 { "name", load->name } };

	for (size_t i = 0; i < ARRAY_SIZE(given); i++)
		if (given[i][1])
			buf_printf(buf, "%s--%s %s", buf->len ? " " : "Only ", given[i][0],
				   given[i][1]);
}

static struct error *choose_measure(struct top_watch *watch, const char *event, const char *waits,
				    struct event_choice *choice)
{
	struct top_settings *settings = &watch->settings;
	struct error *err;

	settings->hidden_waits = load_profile_hidden_waits(waits, true);
	event = load_profile_event(event, waits);
	if (!event)
		return NULL;
	if (strchr(event, ','))
		cli_usage("-e: top shows one event at a time");
	settings->measure = strcmp(event, WALL_EVENT) != 0 ? TOP_WAITS : TOP_WALL;
	if (!vec_push(&choice->lists, settings->measure == TOP_WALL ? NSD_OFF_CPU : event))
		return error_oom();
	err = event_choice_apply(choice, min(settings->length / WAITS_TOLD, NSEC_PER_SEC),
				 &watch->options);
	settings->wait_period = watch->options.wait_period;
	if (err || settings->wait_period)
		return err;
	settings->measure = perf_is_clock(&watch->options.events->attr) ? TOP_CPU : TOP_EVENTS;
	return NULL;
}

static enum status run_top(int argc, char **argv)
{
	const char *updates = NULL, *delay = NULL, *frequency = NULL, *event = NULL, *waits = NULL;
	CLEANUP(event_choice_deinit) struct event_choice events = { 0 };
	struct top_run run = { 0 };
	bool batch = false;
	struct cli_option options[] = {
		{ "batch", 'b', .flag = &batch },
		{ "updates", 'n', .text = &updates },
		{ "delay", 'd', .text = &delay },
		{ "freq", 'F', .text = &frequency },
		{ "event", 'e', .text = &event },
		{ "off-cpu", .text = &event, .implies = NSD_OFF_CPU },
		{ "wait", .text = &waits },
		OPTIONS_SOURCE(run.load),
		OPTIONS_NS(run.load),
	};
	struct error *err;

	cli_parse(argc, argv, options, ARRAY_SIZE(options), 0);
	if (run.load.ns && text_skip_prefix(run.load.ns, "id:"))
		cli_usage(
			"--ns %s means a namespace of one capture; give its inode or its container",
			run.load.ns);
	run.updates = updates ? cli_number("-n", updates, 1, UINT32_MAX) : UINT64_MAX;
	run.watch.settings.length = delay ? parse_delay(delay) : DEFAULT_DELAY;
	run.watch.options = (struct record_options){
		.source = cli_live_source(run.load.source),
		.frequency = frequency ? (u32)cli_number("-F", frequency, 1, FREQUENCY_MAX) :
					 DEFAULT_FREQUENCY,
		.stack_size = SAMPLER_HAS_STACKS ? STACK_SIZE : 0,
		.unwind = SAMPLER_HAS_STACKS,
		.must_sample = true,
		.tell = tell,
	};
	add_selection(&run.selection, &run.load);
	run.screen.selection = run.selection.len ? buf_str(&run.selection) : NULL;
	events.has_frequency = frequency;
	err = choose_measure(&run.watch, event, waits, &events) ?:
		      choose_begin(&run.load, &run.selected);
	err = err ?: watch(&run, batch || !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO));
	loaded_deinit(&run.selected);
	buf_deinit(&run.selection);
	intern_deinit(&notes.texts);
	return cli_finish(err);
}

const struct command top_command = {
	.name = "top",
	.summary = "a live screen of containers, processes and functions by CPU",
	.help = help,
	.run = run_top,
};
