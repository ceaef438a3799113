// SPDX-License-Identifier: GPL-2.0-or-later
#include "annotate/marks.h"

#define RECENT (1 << 15)

struct mark {
	const struct task_state *state;
	const struct pidns *to;
	u64 generation;
	u16 status;
	u16 len;
	char text[292]; /* a longer one is not kept */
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
	size_t start = out->len;
	struct mark *mark;

	if (!marks->recent)
		marks->recent = calloc(RECENT, sizeof(*marks->recent));
	if (!marks->recent) {
		out->failed = true;
		return;
	}
	mark = &marks->recent[((u32)answer->tid - answer->status) % RECENT];
	if (mark->generation == feed->generation && mark->state == answer->state &&
	    mark->to == answer->to && mark->status == answer->status) {
		buf_add(out, mark->text, mark->len);
		return;
	}
	render(feed, format, answer, out);
	if (out->failed || out->len - start > sizeof(mark->text))
		return;
	*mark = (struct mark){ .state = answer->state,
			       .to = answer->to,
			       .generation = feed->generation,
			       .status = (u16)answer->status,
			       .len = (u16)(out->len - start) };
	memcpy(mark->text, out->data + start, mark->len);
}

void marks_add_header(const struct format *format, struct buf *out)
{
	for (size_t i = 0; i < CELLS; i++)
		buf_printf(out, "%c%s%s", format->pad, format->options->prefix, cell_names[i]);
}

void marks_deinit(struct marks *marks)
{
	free(marks->recent);
}
