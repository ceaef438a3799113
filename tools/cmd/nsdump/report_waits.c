// SPDX-License-Identifier: GPL-2.0-or-later
/* The overview's table of containers for time off the CPU: a column for each kind of wait. */
#include "cmd/common/grid.h"
#include "cmd/common/terminal.h"
#include "cmd/nsdump/report.h"

/* The columns below these are those of the kinds. */
#define COLUMN_ALL WAIT_KINDS
#define COLUMN_PLACE (WAIT_KINDS + 1)

struct waiting_place {
	const struct task_state *state; /* one of its tasks' */
	u64 weights[COLUMN_ALL + 1];
	u64 unwilling;
};

struct wait_table {
	const struct report *report;
	VEC(struct waiting_place) places;
	size_t nr_rows; /* if there are more places, the last row is all the others */
	struct buf text;
};

static void wait_table_deinit(struct wait_table *table)
{
	vec_deinit(&table->places);
	buf_deinit(&table->text);
}

/* Many threads that sleep by choice must not push out one that is held up. */
static u64 unwilling_weight(const struct profile *profile, const struct waiting_place *place)
{
	u64 weight = place->weights[COLUMN_ALL] - place->weights[NSD_WAIT_SLEEPING] -
		     place->weights[NSD_WAIT_IDLE];

	return profile_is_noticeable(profile, weight) ? weight : 0;
}

static int compare_places(const void *left, const void *right)
{
	const struct waiting_place *a = left, *b = right;

	return compare(b->unwilling, a->unwilling) ?:
		       compare(b->weights[COLUMN_ALL], a->weights[COLUMN_ALL]);
}

static struct error *find_places(struct wait_table *table, size_t most_rows)
{
	CLEANUP(hot_numbers_deinit) struct hot_numbers numbers = { 0 };
	const struct profile *profile = table->report->profile;
	struct error *err = hot_numbers_build(&numbers, profile, HOT_PLACE);

	for (size_t i = 0; !err && i < profile->stacks.len; i++) {
		const struct profile_stack *stack = &numbers.stacks[i];
		u32 number = numbers.of_stack[i];

		if (number == table->places.len &&
		    !vec_push(&table->places, (struct waiting_place){ .state = stack->state }))
			return error_oom();
		table->places.at[number].weights[stack->wait] += stack->weight;
		table->places.at[number].weights[COLUMN_ALL] += stack->weight;
	}
	vec_for_each(place, &table->places)
		place->unwilling = unwilling_weight(profile, place);
	vec_sort(&table->places, compare_places);
	table->nr_rows = min(table->places.len, most_rows);
	for (size_t i = most_rows; most_rows && i < table->places.len; i++)
		for (size_t j = 0; j <= COLUMN_ALL; j++)
			table->places.at[most_rows - 1].weights[j] +=
				table->places.at[i].weights[j];
	return err;
}

static struct cell get_cell(void *context, size_t row, size_t column)
{
	struct wait_table *table = context;
	const struct waiting_place *place = &table->places.at[row];

	table->text.len = 0;
	if (column != COLUMN_PLACE && !place->weights[column])
		buf_add_char(&table->text, '-');
	else if (column != COLUMN_PLACE)
		report_add_amount(&table->text, table->report, place->weights[column]);
	else if (row + 1 == table->nr_rows && table->places.len > table->nr_rows)
		buf_printf(&table->text, "(%zu others)", table->places.len - row);
	else
		profile_add_places(&table->text, table->report->profile, place->state);
	return cell_text(buf_str(&table->text));
}

struct error *report_write_waits(const struct report *report, size_t *rows, struct output *out)
{
	CLEANUP(wait_table_deinit) struct wait_table table = { .report = report };
	struct grid grid = { .get = get_cell, .context = &table, .most_width = terminal_width() };
	const struct profile *profile = report->profile;
	struct error *err = find_places(&table, *rows);

	*rows = grid.nr_rows = table.nr_rows;
	if (err || !table.nr_rows)
		return err;
	grid_add_column(&grid, COLUMN_ALL, "threads", GRID_RIGHT);
	for (u32 kind = !profile->is_wall; kind < WAIT_KINDS; kind++)
		if (!(profile->hidden_waits >> kind & 1))
			grid_add_column(&grid, kind, wait_name(kind), GRID_RIGHT);
	grid_add_column(&grid, COLUMN_PLACE, "namespace", GRID_SHRINKS);
	return grid_write(&grid, out) ?: table.text.failed ? error_oom() : NULL;
}
