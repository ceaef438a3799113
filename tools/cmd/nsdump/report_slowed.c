// SPDX-License-Identifier: GPL-2.0-or-later
/* What a report says first: the containers that were throttled or under pressure. */
#include "cmd/common/terminal.h"
#include "cmd/nsdump/report.h"
#include "cmd/nsdump/stat.h"
#include "profile/slowdown.h"

size_t report_add_slowed(struct buf *buf, const struct report *report)
{
	CLEANUP(slowdowns_deinit) struct slowdowns list = { 0 };
	size_t lines = 0, start = buf->len;

	buf->failed |= !slowdowns_find(report->cgroups, &list);
	for (size_t i = 0; slowdowns_add_line(buf, &list, i) && !buf->failed; i++) {
		lines += 1 + (terminal_columns(buf->data + start, buf->len - start) - 1) /
				     terminal_width();
		buf_add_char(buf, '\n');
		start = buf->len;
	}
	buf_add_str(buf, lines ? "\n" : "");
	return lines + !!lines;
}

void report_add_slowed_json(struct json *json, const struct report *report)
{
	CLEANUP(slowdowns_deinit) struct slowdowns list = { 0 };
	struct stat_row row = { .model = report->profile->model };

	json->buf->failed |= !slowdowns_find(report->cgroups, &list);
	json_open(json, "slowed_containers", '[');
	vec_for_each(it, &list) {
		row.series = it->series;
		row.sum = &it->series->total;
		row.text.len = 0;
		slowdown_add_text(&row.text, it->series);
		json_open(json_line(json), NULL, '{');
		json_text(json, "text", buf_str(&row.text));
		stat_row_add_json(json, &row);
		json_close(json, '}');
	}
	json_close(json, ']');
	buf_deinit(&row.text);
}
