// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump report -g and --callers. */
#include <errno.h>
#include <string.h>

#include "cmd/common/load_profile.h"
#include "cmd/common/outline.h"
#include "cmd/nsdump/report.h"

#define HEADINGS "  TOTAL    SELF  "
#define MOST_SUGGESTIONS 5

struct error *report_check_callers(const struct report *report)
{
	CLEANUP(hot_rows_deinit) struct hot_rows hot = { 0 };
	CLEANUP(buf_deinit) struct buf alike = { 0 };
	const struct profile *profile = report->profile;
	const char *wanted = report->callers_of;
	struct error *err = hot_rows_build(&hot, profile, HOT_FUNCTION, true);
	size_t count = 0;

	if (err)
		return err;
	vec_for_each(row, &hot.rows) {
		if (!strcmp(row->frame->function, wanted))
			return NULL;
		if (strcasestr(row->frame->function, wanted) && count++ < MOST_SUGGESTIONS)
			buf_printf(&alike, "\n  %s", row->frame->function);
	}
	if (count > MOST_SUGGESTIONS)
		buf_printf(&alike, "\n  and %zu more", count - MOST_SUGGESTIONS);
	return error_new(ENOENT, "--callers: no sample has the function '%s'; %s%s", wanted,
			 count ? "these contain that:" : "--sort function lists those that do",
			 buf_str(&alike));
}

struct tree_limit {
	u64 limit, seen;
	struct error *(*visit)(void *context, const struct call_node *node);
	void *context;
};

static struct error *visit_within_limit(void *context, const struct call_node *node)
{
	struct tree_limit *trees = context;

	trees->seen += !node->depth;
	return trees->seen > trees->limit ? NULL : trees->visit(trees->context, node);
}

struct error *report_walk_calls(const struct report *report,
				struct error *(*visit)(void *context, const struct call_node *node),
				void *context, u64 *left_out)
{
	struct tree_limit trees = { .limit = report->limit, .visit = visit, .context = context };
	struct call_query query = { .keys = report->sort.set,
				    .callers_of = report->callers_of,
				    .least_share = report->least_percent / 100,
				    .visit = visit_within_limit,
				    .context = &trees };
	struct error *err = calls_walk(report->profile, &query, left_out);

	*left_out += trees.seen - min(trees.seen, trees.limit);
	return err;
}

u32 report_call_keys(const struct report *report, const struct call_node *node)
{
	if (node->is_task)
		return report->sort.set & HOT_OF_TASKS;
	return node->depth ? report->sort.set & ~HOT_OF_TASKS : report->sort.set;
}

struct call_drawing {
	const struct report *report;
	struct output *out;
	struct outline outline;
	VEC(size_t) indents; /* the outline's depth of each node on the way to the last one */
	struct buf label;
};

static void add_share(struct call_drawing *drawing, u64 weight)
{
	double all = (double)drawing->report->profile->summary.weight;

	if (weight)
		buf_printf(&drawing->out->buf, "%6.2f%% ", 100 * (double)weight / all);
	else
		buf_printf(&drawing->out->buf, "%8s", "");
}

static void add_label(struct call_drawing *drawing, const struct call_node *node)
{
	u32 keys = report_call_keys(drawing->report, node);
	struct buf *label = &drawing->label;

	label->len = 0;
	report_add_label(label, drawing->report, &node->row, keys);
	/* Idle CPUs have trees of their own, whatever the keys are. */
	if (!node->depth && node->row.stack->idle && !(keys & (HOT_PLACE | HOT_NAME)))
		buf_add_str(label, keys ? "  [idle]" : "[idle]");
	else if (!keys)
		buf_add_str(label, "all");
	outline_word(&drawing->outline, ' ', buf_str(label), label->failed ? 0 : label->len);
}

/* An only child stays below its parent, or the depth of a stack would leave no room for names. */
static struct error *draw_call(void *context, const struct call_node *node)
{
	struct call_drawing *drawing = context;
	bool is_only = node->depth && node->depth == drawing->indents.len && node->last;
	size_t indent = node->depth ? drawing->indents.at[node->depth - 1] + !is_only : 0;
	struct buf *buf = &drawing->out->buf;

	if (!node->depth && drawing->indents.len)
		buf_add_char(buf, '\n');
	else if (!node->depth)
		buf_printf(buf, HEADINGS "FUNCTION, ABOVE %s\n",
			   node->is_task ? "WHAT IT CALLS" : "ITS CALLERS");
	drawing->indents.len = node->depth;
	if (!vec_push(&drawing->indents, indent))
		return error_oom();
	add_share(drawing, node->row.total_weight);
	add_share(drawing, node->row.self_weight);
	buf_add_char(buf, ' ');
	if (is_only)
		outline_begin_below(&drawing->outline, node->has_children);
	else
		outline_begin(&drawing->outline, indent, node->last, node->has_children,
			      node->depth ? OUTLINE_PLAIN : OUTLINE_BOUNDARY);
	add_label(drawing, node);
	outline_end(&drawing->outline);
	return drawing->label.failed ? error_oom() : output_drain(drawing->out);
}

struct error *report_write_calls(const struct report *report, struct output *out)
{
	struct call_drawing drawing = { .report = report, .out = out };
	struct error *err;
	u64 left_out;

	outline_init(&drawing.outline, &out->buf, strlen(HEADINGS));
	/* A name stays in one piece for grep. */
	if (!isatty(out->fd))
		drawing.outline.width = SIZE_MAX / 2;
	err = report_walk_calls(report, draw_call, &drawing, &left_out);
	if (drawing.indents.len)
		buf_add_char(&out->buf, '\n');
	if (left_out)
		buf_printf(&out->buf,
			   "Smaller branches left out: %llu; --percent-limit 0%s shows all.\n",
			   left_out, report->limit == REPORT_NO_LIMIT ? "" : " without -n");
	if (report->full)
		load_profile_add_summary(&out->buf, report->profile);
	else
		load_profile_add_brief(&out->buf, report->profile);
	outline_deinit(&drawing.outline);
	vec_deinit(&drawing.indents);
	buf_deinit(&drawing.label);
	return err;
}
