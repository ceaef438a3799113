// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump diff: what got hotter or cooler between two inputs, or two windows of one. */
#include "cmd/nsdump/diff.h"

#include <errno.h>
#include <string.h>

#include "base/slice.h"
#include "cmd/common/load_profile.h"
#include "cmd/common/protect.h"
#include "cmd/common/sort_keys.h"
#include "export/diff_page.h"

#define DEFAULT_KEYS "ns,function"

static const char help[] =
	"Usage: nsdump diff [OPTION]... BEFORE AFTER\n"
	"       nsdump diff [OPTION]... [-i FILE] --before TIME..TIME --after TIME..TIME\n"
	"Show what got hotter or cooler, in cores. Containers and functions are matched\n"
	"by name. A change that sampling noise can explain is left out.\n"
	"\n"
	"  -i, --input FILE       the input of both windows (default: " DEFAULT_CAPTURE
	")\n" HELP_JOURNAL_WIDE "      --before TIME..TIME, --after TIME..TIME\n"
	"                         the windows; an end that is left out is the input's\n"
	"      --samples FILE     join perf's samples to the one input\n"
	"      --event NAME       which event's samples (default: the first)\n"
	"  -s, --sort KEYS        what tells rows apart: ns, name, file, function\n"
	"                         (default: " DEFAULT_KEYS "); add total to include callees\n"
	"  -n, --limit N          only the first N rows\n"
	"  -a, --all              also the rows within the noise, marked with ~\n"
	"      --json             JSON, with all rows\n"
	"  -o, --output FILE.html a flame graph: red got hotter, and blue cooler\n"
	"\n" HELP_SELECTION "\n" HELP_WAITS "\n" HELP_SYMBOLS "\n" HELP_NAMES "\n"
	"Examples:\n"
	"  nsdump diff old.data new.data -o change.html\n"
	"  nsdump diff --before 02:50..03:00 --after 03:00..03:05\n";

struct diff_request {
	struct load_options load;
	struct symbol_options symbols;
	const char *inputs[DIFF_SIDES], *ranges[DIFF_SIDES];
	const char *waits;
	bool one_input;
	struct sort_keys sort;
	size_t limit;
	bool all, json;
	const char *page;

	struct loaded_profile loaded[DIFF_SIDES];
	struct buf titles[DIFF_SIDES];
};

static void take_inputs(struct diff_request *request, char **operands)
{
	struct load_options *load = &request->load;
	const char *const *ranges = request->ranges;

	request->one_input = !operands[0] || !operands[1];
	if (load->input && operands[0])
		cli_usage("give either two inputs, or one with -i");
	if (request->one_input && !(ranges[DIFF_BEFORE] && ranges[DIFF_AFTER]))
		cli_usage("name two inputs, or two windows of one with --before and --after");
	if ((ranges[DIFF_BEFORE] || ranges[DIFF_AFTER]) && (load->since || load->until))
		cli_usage("--since and --until cannot go with --before or --after");
	if (!request->one_input && load->samples)
		cli_usage("--samples joins one input, and so needs --before and --after");
	if (!request->one_input && is_dash(operands[0]) && is_dash(operands[1]))
		cli_usage("only one of the inputs can be standard input");
	load->input = load->input ?: operands[0];
	load_profile_settle_input(load);
	request->inputs[DIFF_BEFORE] = load->input;
	request->inputs[DIFF_AFTER] = request->one_input ? load->input : operands[1];
}

static void parse(int argc, char **argv, struct diff_request *request)
{
	struct string_list sort = { 0 };
	const char *limit = NULL;
	struct cli_option options[] = {
		OPTIONS_INPUT(request->load),
		OPTIONS_SAMPLES(request->load),
		OPTIONS_NS(request->load),
		OPTIONS_SYMBOLS(request->symbols),
		{ "wait", .text = &request->waits },
		{ "before", .text = &request->ranges[DIFF_BEFORE] },
		{ "after", .text = &request->ranges[DIFF_AFTER] },
		{ "sort", 's', .list = &sort },
		{ "limit", 'n', .text = &limit },
		{ "all", 'a', .flag = &request->all },
		{ "json", .flag = &request->json },
		{ "output", 'o', .text = &request->page },
	};

	take_inputs(request, cli_parse(argc, argv, options, ARRAY_SIZE(options), DIFF_SIDES));
	request->limit = limit ? (size_t)cli_number("--limit", limit, 0, UINT32_MAX) : SIZE_MAX;
	vec_for_each(keys, &sort)
		sort_keys_add(&request->sort, *keys, DIFF_KEYS);
	vec_deinit(&sort);
	if (!request->sort.set)
		sort_keys_add(&request->sort, DEFAULT_KEYS, DIFF_KEYS);
	if (request->page && (request->json || limit))
		cli_usage("-o draws the whole flame graph, and cannot go with --json or -n");
	if (request->page && !is_dash(request->page) &&
	    !slice_ends(slice_of(request->page), ".html"))
		cli_usage("-o draws a page: end its name with .html, or redirect the table with >");
}

static struct error *check_rereadable(const char *path)
{
	struct stat status;

	if (!path || (!is_dash(path) &&
		      (stat(path, &status) || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))))
		return NULL;
	return error_new(ESPIPE,
			 "%s can be read only once; save it to a file to compare two windows",
			 is_dash(path) ? "standard input" : path);
}

static struct error *load_side(struct diff_request *request, enum diff_when when,
			       struct diff_side *side)
{
	struct loaded_profile *lp = &request->loaded[when];
	const char *input = request->inputs[when], *range = request->ranges[when];
	struct buf *title = &request->titles[when];
	struct error *err;

	buf_printf(title, "%s%s%s", is_dash(input) ? "standard input" : input, range ? " at " : "",
		   range ?: "");
	lp->load = request->load;
	lp->load.input = input;
	lp->load.range = range;
	lp->load.range_option = when == DIFF_BEFORE ? "--before" : "--after";
	lp->symbols = request->symbols;
	lp->waits = request->waits;
	lp->hides_idle = true;
	/* The input's notes were printed for the first window. */
	if (when == DIFF_AFTER && request->one_input) {
		lp->loaded.notes = request->loaded[DIFF_BEFORE].loaded.notes;
		request->loaded[DIFF_BEFORE].loaded.notes = (struct intern){ 0 };
	}
	err = load_profile(lp);
	*side = (struct diff_side){ .profile = lp->profile,
				    .span = lp->span,
				    .title = buf_str(title) };
	/* An error of the selection does not say which input it is about. */
	if (err && !request->one_input && !strstr(err->message, input))
		return error_wrap(err, "%s", side->title);
	return err;
}

/* Before the long work, so that a wrong path is known at once. */
static struct error *open_output(const struct diff_request *request, struct output *out)
{
	const char *inputs[] = { request->inputs[DIFF_BEFORE], request->inputs[DIFF_AFTER],
				 request->load.samples };
	unsigned int flags = 0;

	for (size_t i = 0; i < ARRAY_SIZE(inputs); i++) {
		struct error *err = request->one_input ? check_rereadable(inputs[i]) : NULL;

		if (!err && request->page && inputs[i]) {
			err = protect_input(inputs[i], request->page);
			flags |= output_flags_for_input(inputs[i]);
		}
		if (err)
			return err;
	}
	return output_open(out, request->page, flags);
}

static struct error *compare_sides(struct diff_request *request)
{
	CLEANUP(output_deinit) struct output out = { 0 };
	CLEANUP(diff_deinit)
	struct diff diff = { .keys = request->sort.set,
			     .by_total = request->sort.by_total,
			     .with_tree = request->page };
	struct error *err = open_output(request, &out);

	err = err ?: load_side(request, DIFF_BEFORE, &diff.sides[DIFF_BEFORE]);
	err = err ?: load_side(request, DIFF_AFTER, &diff.sides[DIFF_AFTER]);
	err = err ?: diff_build(&diff);
	if (err)
		return err;
	if (request->page)
		err = diff_page_write(&diff, &out);
	else if (request->json)
		err = diff_write_json(&diff, request->limit, &out);
	else
		err = diff_write_text(&diff, request->limit, request->all, &out);
	err = err ?: output_commit(&out);
	if (!err && request->page && !is_dash(request->page))
		cli_warn("wrote %s", request->page);
	return err;
}

static enum status run(int argc, char **argv)
{
	struct diff_request request = { 0 };
	struct error *err;

	parse(argc, argv, &request);
	err = compare_sides(&request);
	for (int i = 0; i < DIFF_SIDES; i++) {
		/* The two share the list. */
		request.loaded[i].symbols.binaries = (struct string_list){ 0 };
		loaded_profile_deinit(&request.loaded[i]);
		buf_deinit(&request.titles[i]);
	}
	vec_deinit(&request.symbols.binaries);
	return cli_finish(err);
}

const struct command diff_command = {
	.name = "diff",
	.summary = "what got hotter or cooler between two captures or two windows",
	.help = help,
	.run = run,
};
