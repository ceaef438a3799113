// SPDX-License-Identifier: GPL-2.0-or-later
#include "annotate/cell_cache.h"

#define RECENT (1 << 15)

struct cached_cells {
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

static void render(const struct model_tracker *tracker, const struct format *format,
		   const struct row_result *result, struct buf *out)
{
	struct row_cell cells[CELLS] = { [CELL_STATUS] = {
						 .text = row_status_name(result->status) } };
	const struct task_state *state = result->state;

	if (state) {
		const struct container *container = model_container(tracker->model, state);

		cells[CELL_NAME].text = state->name;
		cells[CELL_CONTAINER].text = container ? container_label(container) : NULL;
		cells[CELL_NS].number = state->pid_ns;
		if (!(state->task->flags & NSD_TASK_NO_INNER)) {
			cells[CELL_NS].number = state->task->ns->inum;
			cells[CELL_NS_ID].number = state->task->ns->id;
		}
	}
	if (state && result->to) {
		cells[CELL_TID].number = (u32)state->task->ids[result->to->level].vtid;
		cells[CELL_PID].number = (u32)state->task->ids[result->to->level].vpid;
	}
	format->add_cells(format, cells, out);
}

void cell_cache_add(struct cached_cells **cache, const struct model_tracker *tracker,
		    const struct format *format, const struct row_result *result, struct buf *out)
{
	size_t start = out->len;
	struct cached_cells *entry;

	if (!*cache)
		*cache = calloc(RECENT, sizeof(**cache));
	if (!*cache) {
		out->failed = true;
		return;
	}
	entry = &(*cache)[((u32)result->tid - result->status) % RECENT];
	if (entry->generation == tracker->generation && entry->state == result->state &&
	    entry->to == result->to && entry->status == result->status) {
		buf_add(out, entry->text, entry->len);
		return;
	}
	render(tracker, format, result, out);
	if (out->failed || out->len - start > sizeof(entry->text))
		return;
	*entry = (struct cached_cells){ .state = result->state,
					.to = result->to,
					.generation = tracker->generation,
					.status = (u16)result->status,
					.len = (u16)(out->len - start) };
	memcpy(entry->text, out->data + start, entry->len);
}
