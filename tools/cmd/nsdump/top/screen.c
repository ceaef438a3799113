// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/nsdump/top/screen.h"

#include <string.h>

#include "cmd/common/cli.h"
#include "cmd/common/terminal.h"
#include "cmd/nsdump/top/tty.h"

#define HEAD_LINES 2
#define LEAST_FOR_PROCESSES 4 /* a blank line, the titles and two rows */

enum colour_pair {
	PAIR_BORN = 1,
	PAIR_FAILED,
	PAIR_NOTE,
};

static const char *const help_lines[] = {
	"Up Down j k   choose a row; also PgUp, PgDn, Home and End",
	"Enter Right   go to a container's processes, their functions, their callers",
	"Esc Left      go back; Esc first clears the filter",
	"Tab           all processes, or back to the containers",
	"s  <  >       sort by the next or the previous column",
	"r             reverse the order",
	"/             filter by name or id",
	"i             whose ids: the host's and own, every level, own, the host's",
	"Space p       pause, to look at this interval at leisure",
	"q             quit",
	"",
	"CPU% is of one CPU, and comes from samples. PID is the id on the host, and",
	"VPID the one in the process's own namespace. BORN, GONE and FAILED count the",
	"processes since the last refresh, however brief. SELF% is in a function",
	"itself, and TOTAL% includes what it calls. WAIT% and WALL% are of one thread.",
	"",
	"Press any key.",
};

struct error *screen_open(void)
{
	struct error *err = tty_take();

	if (!err && cli_use_colour(STDOUT_FILENO) && has_colors() && start_color() == OK &&
	    use_default_colors() == OK) {
		init_pair(PAIR_BORN, COLOR_GREEN, -1);
		init_pair(PAIR_FAILED, COLOR_RED, -1);
		init_pair(PAIR_NOTE, COLOR_YELLOW, -1);
	}
	return err;
}

struct error *screen_fill(struct top_screen *screen)
{
	struct top_page *page = &screen->pages[screen->depth];
	struct sheet_order order = page->order;
	struct top_sheet *sheet = &screen->sheet;
	struct error *err;

	sheet_deinit(sheet);
	sheet_deinit(&screen->processes);
	if (!screen->interval.profile)
		return NULL;
	err = page->view.level >= TOP_FUNCTIONS ? interval_name_frames(&screen->interval) : NULL;
	err = err ?: rows_make(sheet, &screen->interval, &page->view, screen->ids);
	if (!err && !screen->depth)
		err = rows_make(&screen->processes, &screen->interval,
				&(struct top_view){ .level = TOP_PROCESSES }, screen->ids);
	if (err)
		return err;
	page->order.column = min(page->order.column, sheet_nr_columns(sheet) - 1);
	sheet_arrange(sheet, &page->order);
	order.column = order.reversed = 0;
	sheet_arrange(&screen->processes, &order);
	vec_for_each(row, &sheet->rows)
		if (row->key == page->chosen)
			page->cursor = (size_t)(row - sheet->rows.at);
	page->cursor = min(page->cursor, max(sheet->rows.len, (size_t)1) - 1);
	return NULL;
}

/* Empties @line, which is printable. */
static void draw_line(int y, attr_t style, struct buf *line)
{
	size_t used, len = terminal_fit(buf_str(line), line->len, (size_t)COLS, &used);

	attrset(style);
	if (y >= 0 && mvaddnstr(y, 0, buf_str(line), (int)len) == OK)
		while (used++ < (size_t)COLS)
			addch(' ');
	attrset(A_NORMAL);
	line->len = 0;
}

static attr_t style_of(const struct sheet_row *row)
{
	if (row->event == ROW_FAILED)
		return COLOR_PAIR(PAIR_FAILED);
	return row->event == ROW_BORN ? COLOR_PAIR(PAIR_BORN) : row->event == ROW_GONE ? A_DIM : 0;
}

/* Its titles at line @y, and @room rows below. @page is NULL for one that has no cursor. */
static void draw_sheet(struct top_sheet *sheet, struct top_page *page, int y, size_t room)
{
	CLEANUP(buf_deinit) struct buf line = { 0 };
	size_t first = 0, sorted = page ? page->order.column : 0, x = 0;

	if (page && room) {
		first = min(page->first, max(sheet->rows.len, room) - room);
		first = max(first, page->cursor + 1 - min(page->cursor + 1, room));
		first = page->first = min(first, page->cursor);
	}
	sheet_lay_out(sheet, (size_t)COLS);
	sheet_add_line(&line, sheet, NULL);
	draw_line(y, A_BOLD, &line);
	for (size_t i = 0; i < sorted; i++)
		x += sheet->widths[i] + SHEET_GAP;
	mvchgat(y, (int)x, (int)sheet->widths[sorted], A_BOLD | A_UNDERLINE, 0, NULL);
	for (size_t i = first; i < min(sheet->rows.len, first + room); i++) {
		sheet_add_line(&line, sheet, &sheet->rows.at[i]);
		draw_line(++y, page && i == page->cursor ? A_REVERSE : style_of(&sheet->rows.at[i]),
			  &line);
	}
	if (page && room && !sheet->rows.len)
		mvaddnstr(y + 1, 0,
			  *page->order.filter		  ? "Nothing matches the filter." :
			  page->view.level == TOP_CALLERS ? "No caller was seen in this interval." :
			  page->view.level == TOP_FUNCTIONS ?
							    "It has no samples in this interval." :
							    "Nothing ran in this interval.",
			  COLS);
}

/* The way to this page, whose end matters most, and then its state. */
static void add_path(struct buf *line, const struct top_screen *screen)
{
	const struct top_page *page = &screen->pages[screen->depth];
	CLEANUP(buf_deinit) struct buf state = { 0 };
	CLEANUP(buf_deinit) struct buf path = { 0 };
	size_t width = (size_t)COLS;

	sheet_add_printable(&path, screen->selection ?: "Containers");
	for (size_t i = 1; i <= screen->depth; i++)
		buf_printf(&path, " %c %s",
			   screen->pages[i - 1].view.level == TOP_CALLERS ? '<' : '>',
			   screen->pages[i].title);
	buf_printf(&state, "  [%zu/%zu by %s%s]", page->cursor + !!screen->sheet.rows.len,
		   screen->sheet.rows.len, screen->sheet.columns[page->order.column].title,
		   page->order.reversed ? ", reversed" : "");
	if (*page->order.filter) {
		buf_add_str(&state, " [/");
		sheet_add_printable(&state, page->order.filter);
		buf_add_char(&state, ']');
	}
	buf_add_str(&state, screen->paused ? " [PAUSED]" : "");
	terminal_add_within(line, buf_str(&path), path.len,
			    max(width - min(width, state.len), (size_t)8));
	buf_add_str(line, buf_str(&state));
}

/* Returns the first line that it takes. */
static int draw_foot(const struct top_screen *screen)
{
	CLEANUP(buf_deinit) struct buf line = { 0 };
	int y = LINES - 1;

	if (screen->typing) {
		buf_add_str(&line, "Filter: ");
		sheet_add_printable(&line, screen->pages[screen->depth].order.filter);
		buf_add_char(&line, '_');
	} else {
		buf_add_str(
			&line,
			"Enter open  Esc back  Tab processes  s sort  / filter  p pause  ? help  q quit");
	}
	draw_line(y, screen->typing ? A_BOLD : A_DIM, &line);
	rows_add_losses(&line, &screen->interval);
	if (line.len)
		draw_line(--y, COLOR_PAIR(PAIR_NOTE), &line);
	sheet_add_printable(&line, screen->note ?: "");
	if (line.len)
		draw_line(--y, COLOR_PAIR(PAIR_NOTE), &line);
	return y;
}

static void draw_tables(struct top_screen *screen, int end)
{
	size_t lines = (size_t)max(end - HEAD_LINES - 1, 0);
	bool both = !screen->depth && lines >= 2 * LEAST_FOR_PROCESSES;
	CLEANUP(buf_deinit) struct buf line = { 0 };

	screen->room = both ? min(max(screen->sheet.rows.len, (size_t)1), lines * 2 / 5) : lines;
	rows_add_summary(&line, &screen->interval);
	draw_line(0, A_NORMAL, &line);
	add_path(&line, screen);
	draw_line(1, A_NORMAL, &line);
	draw_sheet(&screen->sheet, &screen->pages[screen->depth], HEAD_LINES, screen->room);
	if (both)
		draw_sheet(&screen->processes, NULL, HEAD_LINES + (int)screen->room + 2,
			   lines - screen->room - 2);
}

void screen_draw(struct top_screen *screen)
{
	erase();
	if (screen->helping) {
		for (int y = 0; y < (int)ARRAY_SIZE(help_lines); y++)
			mvaddnstr(y, 0, help_lines[y], COLS);
	} else if (screen->interval.profile) {
		draw_tables(screen, draw_foot(screen));
	} else {
		mvaddnstr(0, 0, "Taking the first samples...", COLS);
		draw_foot(screen);
	}
	refresh();
}

void screen_deinit(struct top_screen *screen)
{
	tty_give_back();
	for (size_t i = 0; i <= screen->depth; i++) {
		free(screen->pages[i].title);
		free(screen->pages[i].function);
	}
	sheet_deinit(&screen->sheet);
	sheet_deinit(&screen->processes);
	interval_deinit(&screen->interval);
}
