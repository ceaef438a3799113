// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump tree: one process tree across all PID namespaces. */
#include "cmd/nsdump/tree.h"

#include "live/cmdlines.h"

static struct error *read_cmdlines(const struct tree *tree)
{
	CLEANUP(cmdline_reader_deinit) struct cmdline_reader reader;
	struct model *model = tree->loaded->model;
	struct error *err = NULL;

	cmdline_reader_init(&reader, model);
	if (reader.proc < 0)
		cli_warn("no arguments are shown, because /proc is another PID namespace's");
	for (size_t i = 1; !err && i < tree->forest.nodes.len; i++)
		err = cmdline_reader_fill(&reader, model, tree->forest.nodes.at[i].leader);
	return err;
}

static struct error *show(struct tree *tree, bool live, bool with_kernel, bool json)
{
	const struct loaded *loaded = tree->loaded;
	const struct model *model = loaded->model;
	struct error *err;

	tree->census = census_take(model, &loaded->scope, loaded->time);
	if (!tree->census)
		return error_oom();
	err = forest_build(&tree->forest, model, &loaded->scope, loaded->time, with_kernel);
	if (!err && live && tree->arguments)
		err = read_cmdlines(tree);
	if (err)
		return err;
	tree->idle_samples = model->idle->samples;
	tree->unmatched_samples = model->info.unmatched_samples;
	tree->other_samples = model->info.samples - tree->idle_samples - tree->unmatched_samples -
			      tree->forest.samples;
	tree->other_period = model->info.period - model->idle->period -
			     model->info.unmatched_period - tree->forest.period;
	err = output_open(&tree->out, NULL, 0);
	if (!err)
		err = json ? tree_print_json(tree) : tree_print_text(tree);
	return err ?: output_commit(&tree->out);
}

static void tree_deinit(struct tree *tree)
{
	forest_deinit(&tree->forest);
	free(tree->census);
	vec_deinit(&tree->thread_list);
	output_deinit(&tree->out);
}

static enum status run(int argc, char **argv)
{
	CLEANUP(loaded_deinit) struct loaded loaded = { 0 };
	CLEANUP(tree_deinit) struct tree tree = { .loaded = &loaded };
	bool no_kernel = false, json = false;
	struct load_options from = { 0 };
	struct cli_option options[] = {
		OPTIONS_VIEW(from),
		{ "threads", 'T', .flag = &tree.threads },
		{ "arguments", 'a', .flag = &tree.arguments },
		{ "no-kernel", .flag = &no_kernel },
		{ "json", 'J', .flag = &json },
	};

	cli_parse(argc, argv, options, ARRAY_SIZE(options), 0);
	return cli_finish(load(&from, NULL, NULL, &loaded) ?:
				  show(&tree, !from.input, !no_kernel, json));
}

const struct command tree_command = {
	.name = "tree",
	.summary = "one process tree across all PID namespaces",
	.help = "Usage: nsdump tree [OPTION]... [FILE]\n"
		"Draw every process under its parent, with its pid at each level, outermost\n"
		"first (4321/57/1), its share of the samples, how it ended and the names that\n"
		"it had before. With --ns, it is the tree as that namespace sees it.\n"
		"\n" HELP_INPUT
		"      --at TIME        as of this moment (default: all that the input saw)\n"
		"      --samples FILE   join these samples to the capture\n"
		"      --event NAME     count the samples of this event\n"
		"  -T, --threads        show threads too\n"
		"  -a, --arguments      show command lines\n"
		"      --no-kernel      leave kernel threads out\n"
		"      --json           JSON\n"
		"\n" HELP_SELECTION "\n" HELP_NAMES "\n"
		"Example:\n"
		"  nsdump tree -i ids.nsdump --samples perf.data --ns web\n",
	.run = run,
};
