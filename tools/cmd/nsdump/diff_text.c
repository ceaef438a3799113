// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump diff as tables: containers, and then functions. */
#include "base/text.h"
#include "cmd/common/grid.h"
#include "cmd/common/load_profile.h"
#include "cmd/common/terminal.h"
#include "cmd/nsdump/diff.h"

enum diff_column {
	DIFF_COLUMN_CHANGE,
	DIFF_COLUMN_NOISE,
	DIFF_COLUMN_BEFORE,
	DIFF_COLUMN_AFTER,
	DIFF_COLUMN_PLACE,
	DIFF_COLUMN_NAME,
	DIFF_COLUMN_FILE,
	DIFF_COLUMN_FUNCTION,
};

struct diff_table {
	const struct diff *diff;
	size_t limit;
	bool all;
	VEC(const struct diff_row *) shown;
	struct buf text;
};

static void add_amount(struct buf *buf, const struct diff *diff, double amount, bool with_sign)
{
	if (with_sign)
		buf_add_char(buf, amount < 0 ? '-' : '+');
	amount = amount < 0 ? -amount : amount;
	if (diff->in_cores)
		buf_printf(buf, "%.3f", amount);
	else
		buf_printf(buf, "%.2f%%", 100 * amount);
}

static struct cell get_cell(void *context, size_t index, size_t column)
{
	struct diff_table *table = context;
	const struct diff *diff = table->diff;
	const struct diff_row *row = table->shown.at[index];
	const struct diff_change *change = diff_of_row(diff, row);
	const u32 names[] = { row->key.place, row->key.name, row->key.file, row->key.function };

	if (column >= DIFF_COLUMN_PLACE)
		return cell_text(diff_name(diff, names[column - DIFF_COLUMN_PLACE]));
	table->text.len = 0;
	if (column == DIFF_COLUMN_CHANGE) {
		buf_add_str(&table->text, change->significant ? "" : "~");
		add_amount(&table->text, diff, diff_delta(diff, change), true);
	} else if (column == DIFF_COLUMN_NOISE) {
		add_amount(&table->text, diff, change->noise, false);
	} else {
		enum diff_when when = column == DIFF_COLUMN_AFTER ? DIFF_AFTER : DIFF_BEFORE;

		add_amount(&table->text, diff, diff_amount(diff, change, when), false);
	}
	return cell_text(buf_str(&table->text));
}

static void choose_columns(struct grid *grid, u32 keys)
{
	grid_add_column(grid, DIFF_COLUMN_CHANGE, "change", GRID_RIGHT);
	grid_add_column(grid, DIFF_COLUMN_NOISE, "noise", GRID_RIGHT);
	grid_add_column(grid, DIFF_COLUMN_BEFORE, "before", GRID_RIGHT);
	grid_add_column(grid, DIFF_COLUMN_AFTER, "after", GRID_RIGHT);
	if (keys & HOT_PLACE)
		grid_add_column(grid, DIFF_COLUMN_PLACE, "namespace", GRID_SHRINKS);
	if (keys & HOT_NAME)
		grid_add_column(grid, DIFF_COLUMN_NAME, "name", GRID_SHRINKS);
	if (keys & HOT_FILE)
		grid_add_column(grid, DIFF_COLUMN_FILE, "file", GRID_SHRINKS);
	if (keys & HOT_FUNCTION)
		grid_add_column(grid, DIFF_COLUMN_FUNCTION, "function", GRID_SHRINKS);
}

static struct error *write_table(struct diff_table *table, const struct diff_rows *rows, u32 keys,
				 const char *noun, struct output *out)
{
	struct grid grid = { .get = get_cell,
			     .context = table,
			     .most_width = isatty(out->fd) ? terminal_width() : 0 };
	size_t changed = 0, quiet = 0;
	struct error *err = NULL;

	table->shown.len = 0;
	vec_for_each(row, rows) {
		const struct diff_change *change = diff_of_row(table->diff, row);

		if (!change->samples[DIFF_BEFORE] && !change->samples[DIFF_AFTER])
			continue;
		if (table->shown.len == table->limit || !(change->significant || table->all))
			++*(change->significant ? &changed : &quiet);
		else if (!vec_push(&table->shown, row))
			return error_oom();
	}
	grid.nr_rows = table->shown.len;
	choose_columns(&grid, keys);
	if (grid.nr_rows)
		err = grid_write(&grid, out);
	if (changed)
		buf_printf(&out->buf, "(%zu more changed)\n", changed);
	if (quiet)
		buf_printf(&out->buf, "%s%zu %s%s%s within sampling noise%s\n",
			   grid.nr_rows || changed ? "(" : "No change: ", quiet,
			   grid.nr_rows || changed ? "other " : "", noun, quiet == 1 ? "" : "s",
			   grid.nr_rows || changed ? ")" : ".");
	if (grid.nr_rows || changed || quiet)
		buf_add_char(&out->buf, '\n');
	return err;
}

static void add_side(struct buf *buf, const struct diff *diff, enum diff_when when)
{
	const struct diff_side *side = &diff->sides[when];
	u64 samples = diff->all.samples[when];

	buf_add_str(buf, when == DIFF_BEFORE ? "Before: " : "After:  ");
	if (diff->in_cores)
		buf_printf(buf, "%.3f %s, ", diff_amount(diff, &diff->all, when), diff_unit(diff));
	buf_printf(buf, "%llu sample%s", samples, samples == 1 ? "" : "s");
	if (profile_span_length(side->span))
		buf_printf(buf, " in %.1f s%s",
			   (double)profile_span_recorded(side->span) / NSEC_PER_SEC,
			   side->span.unrecorded ? " of recording" : "");
	buf_add_str(buf, ", from ");
	text_add_printable(buf, side->title);
	buf_add_char(buf, '\n');
}

static void add_head(struct buf *buf, const struct diff *diff)
{
	add_side(buf, diff, DIFF_BEFORE);
	add_side(buf, diff, DIFF_AFTER);
	if (!diff->in_cores) {
		buf_add_str(buf, "CPU time is not known, so these are shares: if one grows, the "
				 "others shrink.\n\n");
		return;
	}
	buf_add_str(buf, "Change: ");
	add_amount(buf, diff, diff_delta(diff, &diff->all), true);
	buf_printf(buf, " %s%s\n\n", diff_unit(diff),
		   diff->all.significant ? "" : ", within sampling noise");
}

static void add_gaps(struct buf *buf, const struct diff *diff, enum diff_when when)
{
	CLEANUP(buf_deinit) struct buf lines = { 0 };

	load_profile_add_brief(&lines, diff->sides[when].profile);
	for (size_t i = 0; i < lines.len; i++) {
		if (!i || lines.data[i - 1] == '\n')
			buf_add_str(buf, when == DIFF_BEFORE ? "Before: " : "After:  ");
		buf_add_char(buf, lines.data[i]);
	}
	buf->failed |= lines.failed;
}

struct error *diff_write_text(const struct diff *diff, size_t limit, bool all, struct output *out)
{
	struct diff_table table = { .diff = diff, .limit = limit, .all = all };
	struct error *err = NULL;

	add_head(&out->buf, diff);
	if (diff->places.len > 1 && (diff->keys & HOT_PLACE) && diff->keys != HOT_PLACE)
		err = write_table(&table, &diff->places, HOT_PLACE, "namespace", out);
	err = err   ?:
		      write_table(&table, &diff->rows, diff->keys,
				  diff->keys & HOT_FUNCTION ? "function" : "row", out);
	add_gaps(&out->buf, diff, DIFF_BEFORE);
	add_gaps(&out->buf, diff, DIFF_AFTER);
	out->buf.failed |= table.text.failed;
	vec_deinit(&table.shown);
	buf_deinit(&table.text);
	return err;
}
