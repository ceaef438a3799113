// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump tree, drawn. Where a process is in another namespace than its parent, a line says so. */
#include <stdarg.h>
#include <string.h>

#include "base/text.h"
#include "cmd/common/outline.h"
#include "cmd/common/task_facts.h"
#include "cmd/nsdump/tree.h"

#define SAMPLES_HEADING "SAMPLES  SHARE  "

struct drawing {
	struct tree *tree;
	const struct model *model;
	const struct forest_node *nodes;
	u64 time;
	const struct pidns *top; /* looked from: a restarted container has one for each run */
	struct outline outline;
	struct buf word;
	int count_width;
	/* For each process on the way to this one: the outline's depth of its children. */
	VEC(size_t) depths;
};

static void add_margin(struct drawing *drawing, u64 samples, u64 period)
{
	struct buf *buf = drawing->outline.buf;
	u64 total = drawing->model->info.period;

	if (samples)
		buf_printf(buf, "%*llu %5.1f%%  ", drawing->count_width, samples,
			   100.0 * (double)period / (double)total);
	else if (total)
		buf_printf(buf, "%*s", (int)drawing->outline.margin, "");
}

/* With the samples of @ns and of those below it, if it is not NULL. */
static void add_namespace_margin(struct drawing *drawing, const struct pidns *ns)
{
	const struct census_entry *census = drawing->tree->census;

	add_margin(drawing, ns ? census[ns->id].samples_below : 0,
		   ns ? census[ns->id].period_below : 0);
}

static void put_word(struct drawing *drawing, char separator)
{
	outline_word(&drawing->outline, separator, drawing->word.data ?: "", drawing->word.len);
	drawing->word.len = 0;
}

/* Users' text is made printable. */
static PRINTF(2, 3) void add_word(struct drawing *drawing, const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	if (vasprintf(&text, fmt, args) >= 0) {
		text_add_printable(&drawing->word, text);
		free(text);
	} else {
		drawing->word.failed = true;
	}
	va_end(args);
	put_word(drawing, ' ');
}

static void add_ids(struct drawing *drawing, const struct task *task)
{
	u32 first = drawing->tree->loaded->scope.level;

	for (u32 level = first; level <= task->ns->level; level++) {
		buf_add_s64(&drawing->word, task->ids[level].vtid);
		put_word(drawing, level == first ? ' ' : '/');
	}
}

static void add_container(struct drawing *drawing, const struct container *container)
{
	if (!container)
		return;
	if (*container->runtime)
		add_word(drawing, "%s", container->runtime);
	add_word(drawing, *container->name ? "%s" : "%.12s", container_label(container));
}

static void add_namespace(struct drawing *drawing, const struct pidns *ns)
{
	if (!ns->parent && !(drawing->model->info.flags & NSD_STREAM_SCOPED))
		add_word(drawing, "host");
	else
		add_container(drawing, pidns_container(drawing->model, ns));
	if (ns->inum)
		add_word(drawing, "pid:[%u]", ns->inum);
	if (ns->parent) {
		add_word(drawing, "id:%u", ns->id);
		add_word(drawing, "level %u", ns->level);
	}
}

static const struct pidns *top_of(const struct drawing *drawing, u32 node)
{
	const struct scope *scope = &drawing->tree->loaded->scope;

	if (!node)
		return model_namespace(drawing->model, scope->ns_id);
	return scope_namespace(drawing->model, scope,
			       task_state_at(drawing->nodes[node].leader, drawing->time));
}

/* The namespace from which the root @node is seen, after the chain of those above it. */
static void draw_top(struct drawing *drawing, u32 node)
{
	const struct task *leader = drawing->nodes[node].leader;
	const struct pidns *top = top_of(drawing, node), *previous = drawing->top;
	const struct container *guest = NULL;

	if (leader && drawing->tree->loaded->scope.shares_ns)
		guest = model_container(drawing->model, task_state_at(leader, drawing->time));
	for (u32 level = 0; level <= top->level; level++) {
		const struct pidns *ns = pidns_ancestor(top, level);
		bool own = ns == top;

		if (!own && previous && pidns_ancestor(previous, level) == ns)
			continue;
		add_namespace_margin(drawing, own ? ns : NULL);
		outline_begin(&drawing->outline, 0, true, own,
			      own ? OUTLINE_BOUNDARY : OUTLINE_FADED);
		if (!own)
			add_word(drawing, "within");
		add_namespace(drawing, ns);
		if (own && guest != pidns_container(drawing->model, ns))
			add_container(drawing, guest);
		outline_end(&drawing->outline);
	}
	drawing->top = top;
}

static const struct pidns *ns_of(const struct drawing *drawing, u32 node)
{
	return node ? drawing->nodes[node].leader->ns : drawing->top;
}

/* Above the siblings from @node on that share a namespace. Its samples stand where its init does. */
static void draw_boundary(struct drawing *drawing, u32 node, size_t depth)
{
	const struct pidns *ns = ns_of(drawing, node);
	bool home = !ns->init;

	for (; node && ns_of(drawing, node) == ns; node = drawing->nodes[node].next)
		home |= drawing->nodes[node].leader == ns->init;
	add_namespace_margin(drawing, home ? ns : NULL);
	outline_begin(&drawing->outline, depth, !node, true, OUTLINE_BOUNDARY);
	add_namespace(drawing, ns);
	if (!home)
		add_word(drawing, "(entered)");
	outline_end(&drawing->outline);
}

static void add_former_names(struct drawing *drawing, const struct task *task)
{
	const struct task *creator = task->leader;
	struct buf *word = &drawing->word;

	if (task == task->leader)
		creator = model_parent(drawing->model, task, task->start_time);
	buf_add_str(word, "(was ");
	task_add_former_names(word, task_state_at(task, drawing->time), creator);
	if (word->len > strlen("(was ")) {
		buf_add_char(word, ')');
		put_word(drawing, ' ');
	}
	word->len = 0;
}

/* It has ended by now. */
static void add_ending(struct drawing *drawing, const struct task *task)
{
	struct ending ending = task_ending(task, drawing->time);

	buf_add_char(&drawing->word, '(');
	ending_add_text(&drawing->word, &ending);
	buf_add_char(&drawing->word, ')');
	put_word(drawing, ' ');
}

static void add_remarks(struct drawing *drawing, const struct forest_node *node)
{
	const struct task *parent = drawing->nodes[node->parent].leader;
	const struct task_state *state = task_state_at(node->leader, drawing->time);
	const struct container *container = model_container(drawing->model, state);
	const struct task *leader = node->leader;
	u32 root_inum = drawing->model->root->inum;

	if (leader->process->ended < drawing->time)
		add_ending(drawing, leader);
	else if (state->state == 'Z' || leader->ended < drawing->time)
		add_word(drawing, leader->next_thread ? "(main thread ended)" : "(zombie)");
	add_former_names(drawing, leader);
	if ((leader->flags & NSD_TASK_NO_INNER) && state->pid_ns && state->pid_ns != root_inum)
		add_word(drawing, "in pid:[%u]", state->pid_ns);
	/* A container that has no PID namespace of its own has no boundary line either. */
	if (container && container != pidns_container(drawing->model, leader->ns) &&
	    !scope_names(&drawing->tree->loaded->scope, container) &&
	    (!parent ||
	     container != model_container(drawing->model, task_state_at(parent, drawing->time)))) {
		add_word(drawing, "in");
		add_container(drawing, container);
	}
	if (drawing->tree->arguments && state->cmdline)
		add_word(drawing, "%s", state->cmdline);
}

static struct error *draw_threads(struct drawing *drawing, size_t depth, bool children_follow)
{
	const struct thread_list *threads = &drawing->tree->thread_list;
	struct error *err = NULL;

	for (size_t i = 0; !err && i < threads->len; i++) {
		const struct task *task = threads->at[i];
		bool ended = task->ended < drawing->time;

		add_margin(drawing, task->samples, task->period);
		outline_begin(&drawing->outline, depth, i + 1 == threads->len && !children_follow,
			      false, ended ? OUTLINE_FADED : OUTLINE_PLAIN);
		buf_add_char(&drawing->word, '{');
		text_add_printable(&drawing->word, task_state_at(task, drawing->time)->name);
		buf_add_char(&drawing->word, '}');
		put_word(drawing, ' ');
		add_ids(drawing, task);
		if (ended)
			add_ending(drawing, task);
		add_former_names(drawing, task);
		outline_end(&drawing->outline);
		err = output_drain(&drawing->tree->out);
	}
	return err;
}

static struct error *draw_process(struct drawing *drawing, const struct forest_node *node,
				  size_t depth, bool last)
{
	const char *name = task_state_at(node->leader, drawing->time)->name;
	struct tree *tree = drawing->tree;

	if (tree->threads && !forest_list_threads(&tree->forest, node->leader, &tree->thread_list))
		return error_oom();
	add_margin(drawing, node->samples, node->period);
	outline_begin(&drawing->outline, depth, last, node->first_child || tree->thread_list.len,
		      node->leader->process->ended < drawing->time ? OUTLINE_FADED : OUTLINE_PLAIN);
	text_add_printable(&drawing->word, *name ? name : "?");
	put_word(drawing, ' ');
	add_ids(drawing, node->leader);
	add_remarks(drawing, node);
	outline_end(&drawing->outline);
	return draw_threads(drawing, depth + 1, node->first_child) ?: output_drain(&tree->out);
}

static bool is_last(const struct drawing *drawing, u32 at)
{
	const struct forest_node *node = &drawing->nodes[at];

	return !node->next || (!node->parent && top_of(drawing, node->next) != drawing->top);
}

static struct error *draw_forest(struct drawing *drawing)
{
	u32 at = 0, previous = 0;
	struct error *err = NULL;
	size_t generation = 0;

	if (!vec_push(&drawing->depths, 1))
		return error_oom();
	while (!err && (at = forest_step(&drawing->tree->forest, at, &generation))) {
		const struct forest_node *node = &drawing->nodes[at];
		const struct pidns *ns = node->leader->ns;
		size_t depth = drawing->depths.at[generation - 1];
		bool crosses;

		if (!node->parent && top_of(drawing, at) != drawing->top)
			draw_top(drawing, at);
		crosses = ns != ns_of(drawing, node->parent);
		/* Climb from the last line to the sibling before this one, if there is one. */
		for (; drawing->depths.len > generation + 1; drawing->depths.len--)
			previous = drawing->nodes[previous].parent;
		if (crosses && (previous == node->parent || ns_of(drawing, previous) != ns))
			draw_boundary(drawing, at, depth);
		drawing->depths.len = generation;
		if (!vec_push(&drawing->depths, depth + crosses + 1))
			return error_oom();
		err = draw_process(drawing, node, depth + crosses,
				   is_last(drawing, at) ||
					   (crosses && ns_of(drawing, node->next) != ns));
		previous = at;
	}
	return err;
}

static void draw_total(struct drawing *drawing, u64 samples, u64 period, const char *what)
{
	if (!samples)
		return;
	add_margin(drawing, samples, period);
	buf_printf(drawing->outline.buf, "%s\n", what);
}

struct error *tree_print_text(struct tree *tree)
{
	const struct model *model = tree->loaded->model;
	struct drawing drawing = { .tree = tree,
				   .model = model,
				   .nodes = tree->forest.nodes.at,
				   .time = tree->loaded->time };
	size_t margin = model->info.samples ? strlen(SAMPLES_HEADING) : 0;
	int digits = snprintf(NULL, 0, "%llu", model->info.samples);
	int extra = max(digits - (int)strlen("SAMPLES"), 0);
	struct error *err;

	drawing.count_width = (int)strlen("SAMPLES") + extra;
	outline_init(&drawing.outline, &tree->out.buf, margin + (size_t)extra);
	if (margin)
		buf_printf(&tree->out.buf,
			   "%*s" SAMPLES_HEADING "PROCESS and its pid at each level\n", extra, "");
	draw_top(&drawing, drawing.nodes->first_child);
	err = draw_forest(&drawing);
	draw_total(&drawing, tree->other_samples, tree->other_period,
		   "(processes outside this view)");
	draw_total(&drawing, tree->idle_samples, model->idle->period, "(idle)");
	draw_total(&drawing, tree->unmatched_samples, model->info.unmatched_period,
		   "(no matching task)");
	tree->out.buf.failed |= drawing.word.failed;
	outline_deinit(&drawing.outline);
	buf_deinit(&drawing.word);
	vec_deinit(&drawing.depths);
	return err;
}
