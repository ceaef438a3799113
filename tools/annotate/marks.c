// SPDX-License-Identifier: GPL-2.0-or-later
#include "annotate/marks.h"

#define RECENT_BITS 15
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

struct mark {
	const struct task_state *state;
	const struct pidns *to;
	u64 generation;
	enum row_status status;
	struct buf text;
};

const char *row_status_name(enum row_status status)
{
	static const char *const names[ROW_STATUSES] = {
		[ROW_OK] = "ok",
		[ROW_PRESUMED] = "presumed",
		[ROW_NO_ID] = "no-id",
		[ROW_UNKNOWN] = "unknown",
		[ROW_AMBIGUOUS] = "ambiguous",
		[ROW_BAD_ID] = "bad-id",
		[ROW_BAD_TIME] = "bad-time",
		[ROW_BAD_ROW] = "bad-row",
	};

	return names[status];
}

static void render(const struct feed *feed, const struct format *format,
		   const struct answer *answer, struct buf *out)
{
	struct row_cell cells[CELLS] = { [CELL_STATUS] = { row_status_name(answer->status) } };
	const struct task_state *state = answer->state;

	if (state) {
		const struct container *container = model_container(feed->model, state);

		cells[CELL_NAME].text = state->name;
		cells[CELL_CONTAINER].text = container ? container_label(container) : NULL;
		cells[CELL_NS].number = state->pid_ns;
		if (!(state->task->flags & NSD_TASK_NO_INNER)) {
			cells[CELL_NS].number = state->task->ns->inum;
			cells[CELL_NS_ID].number = state->task->ns->id;
		}
	}
	if (state && answer->to) {
		cells[CELL_TID].number = (u32)state->task->ids[answer->to->level].vtid;
		cells[CELL_PID].number = (u32)state->task->ids[answer->to->level].vpid;
	}
	format->ops->add_cells(format, cells, out);
}

void marks_add(struct marks *marks, const struct feed *feed, const struct format *format,
	       const struct answer *answer, struct buf *out)
{
	u64 key = (uintptr_t)answer->state / 16 + answer->status;
	struct mark *mark;

	if (!marks->recent)
		marks->recent = calloc(1 << RECENT_BITS, sizeof(*marks->recent));
	if (!marks->recent) {
		out->failed = true;
		return;
	}
	mark = &marks->recent[key * GOLDEN_RATIO >> (64 - RECENT_BITS)];
	if (mark->generation != feed->generation || mark->state != answer->state ||
	    mark->to != answer->to || mark->status != answer->status) {
		*mark = (struct mark){ answer->state, answer->to, feed->generation, answer->status,
				       mark->text };
		mark->text.len = 0;
		render(feed, format, answer, &mark->text);
		out->failed |= mark->text.failed;
	}
	buf_add(out, mark->text.data, mark->text.len);
}

void marks_add_header(const struct format *format, struct buf *out)
{
	for (size_t i = 0; i < CELLS; i++)
		buf_printf(out, "%c%s%s", format->pad, format->options->prefix, cell_names[i]);
}

void marks_deinit(struct marks *marks)
{
	for (size_t i = 0; marks->recent && i < 1 << RECENT_BITS; i++)
		buf_deinit(&marks->recent[i].text);
	free(marks->recent);
}
