// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump info: whether a journal is being recorded, what it covers and what it costs. */
#include "cmd/nsdump/info.h"
#include "model/ending.h"
#include "model/moment.h"

static void add_bytes(struct info_sheet *sheet, const char *name, u64 bytes, bool known)
{
	info_add(sheet, name, known ? CELL(NUMBER, bytes) : CELL(NONE, 0));
	if (sheet->json || !bytes)
		return;
	buf_add_str(sheet->out.buf, " (");
	bytes_add_text(sheet->out.buf, bytes);
	buf_add_char(sheet->out.buf, ')');
}

static void add_fraction(struct info_sheet *sheet, const char *name, double value, bool known)
{
	char text[32];

	snprintf(text, sizeof(text), "%.4f", value);
	if (sheet->json && known)
		buf_add_str(json_value(json_line(&sheet->out), name), text);
	else
		info_add(sheet, name, cell_text(known ? text : NULL));
}

static void add_boot(struct info_sheet *sheet, const struct model *outline,
		     const struct journal_segment *first, const struct journal_segment *last)
{
	u64 from = first->boot_time + first->start, to = last->boot_time + last->end;
	struct json *json = &sheet->out;

	if (!sheet->json) {
		info_add(sheet, "boot", cell_text(first->boot_id));
		buf_add_str(json->buf, " from ");
		moment_add_text(json->buf, outline, from);
		buf_add_str(json->buf, " to ");
		moment_add_text(json->buf, outline, to);
		return;
	}
	json_open(json_line(json), NULL, '{');
	json_cell(json, "boot_id", cell_text(first->boot_id));
	json_u64(json, "start_time", first->start);
	moment_add_json(json, "start_wall_time", outline, from);
	json_u64(json, "end_time", last->end);
	moment_add_json(json, "end_wall_time", outline, to);
	json_close(json, '}');
}

static void add_boots(struct info_sheet *sheet, const struct journal_summary *summary)
{
	const struct journal_segment *at = summary->catalog.segments.at;
	size_t count = summary->catalog.segments.len;

	if (sheet->json)
		json_open(json_line(&sheet->out), "boots", '[');
	for (size_t first = 0, last = 0; last < count; last++) {
		if (last + 1 < count && at[last + 1].boot_time == at[last].boot_time)
			continue;
		add_boot(sheet, summary->outline, &at[first], &at[last]);
		first = last + 1;
	}
	if (sheet->json)
		json_close(&sheet->out, ']');
}

void info_add_journal(struct info_sheet *sheet, const struct journal_summary *summary)
{
	const struct catalog *catalog = &summary->catalog;
	const struct model *outline = summary->outline;

	if (sheet->json)
		json_open(json_line(&sheet->out), "journal", '{');
	info_add(sheet, sheet->json ? "path" : "journal", cell_text(catalog->path));
	info_add(sheet, "recording", CELL(BOOL, catalog->is_recording));
	info_add_date(sheet, "from", outline, outline->info.first_time);
	info_add_date(sheet, "to", outline, outline->info.last_time);
	info_add(sheet, "recorded", CELL(TIME, summary->recorded));
	if (!sheet->json) {
		buf_add_str(sheet->out.buf, " (");
		ending_add_duration(sheet->out.buf, summary->recorded);
		buf_add_char(sheet->out.buf, ')');
	}
	add_boots(sheet, summary);
	info_add(sheet, "gaps", CELL(NUMBER, summary->nr_gaps));
	info_add(sheet, "segments", CELL(NUMBER, catalog->segments.len));
	add_bytes(sheet, "segment_bytes", summary->segment_bytes, true);
	add_bytes(sheet, "symbol_bytes", summary->symbol_bytes, true);
	add_bytes(sheet, "bytes_per_day", summary->bytes_per_day, summary->bytes_per_day);
	info_add(sheet, "recorder_pid", CELL_KNOWN(SIGNED, summary->recorder_pid));
	add_fraction(sheet, "cores", summary->cores, summary->recorder_pid);
	add_fraction(sheet, "cpu_percent", summary->cpu_percent, summary->recorder_pid);
	add_bytes(sheet, "memory", summary->memory, summary->recorder_pid);
	if (sheet->json)
		json_close(&sheet->out, '}');
}
