// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/common/columns.h"

#include <ctype.h>
#include <string.h>

#include <libsmartcols/libsmartcols.h>

#include "cmd/common/cli.h"

static _Noreturn void print_columns(struct columns *columns)
{
	for (size_t i = 0; i < columns->count; i++)
		buf_printf(&columns->scratch, "%-18s%s\n", columns->all[i].name,
			   columns->all[i].help);
	cli_print_and_exit(buf_str(&columns->scratch));
}

static bool choose(struct columns *columns, const char *names)
{
	do {
		size_t len = strcspn(names, ","), i = 0;

		while (i < columns->count && (strlen(columns->all[i].name) != len ||
					      strncasecmp(columns->all[i].name, names, len) != 0))
			i++;
		if (i == columns->count)
			cli_usage("-o: there is no column '%.*s'; '-o help' lists them", (int)len,
				  names);
		if (!vec_push(&columns->chosen, i))
			return false;
		names += len;
	} while (*names++);
	return true;
}

static bool choose_columns(struct columns *columns, const struct columns_options *options)
{
	const char *names = options->chosen;

	if (names && !strcmp(names, "help"))
		print_columns(columns);
	if (names && *names != '+')
		return choose(columns, names);
	columns->shows_defaults = !options->json;
	if (!options->json)
		return choose(columns, columns->defaults) && (!names || choose(columns, names + 1));
	for (size_t i = 0; i < columns->count; i++)
		if (!vec_push(&columns->chosen, i))
			return false;
	return true;
}

static bool add_heading(struct columns *columns, const struct column *column)
{
	columns->scratch.len = 0;
	for (const char *c = column->name; *c; c++)
		buf_add_char(&columns->scratch, (char)toupper(*c));
	return scols_table_new_column(columns->table, buf_str(&columns->scratch), 0,
				      column->numeric ? SCOLS_FL_RIGHT : 0);
}

static bool create_table(struct columns *columns, const struct columns_options *options)
{
	columns->table = scols_new_table();
	if (!columns->table)
		return false;
	scols_table_enable_noheadings(columns->table, options->no_headings);
	/* Cutting or wrapping an id would make it another id. */
	scols_table_set_termforce(columns->table, SCOLS_TERMFORCE_NEVER);
	vec_for_each(index, &columns->chosen)
		if (!add_heading(columns, &columns->all[*index]))
			return false;
	/* The cells are escaped already. */
	return !scols_table_enable_noencoding(columns->table, 1);
}

struct error *columns_begin(struct columns *columns, const struct columns_options *options)
{
	struct error *err;

	if (!choose_columns(columns, options) ||
	    (!options->json && !create_table(columns, options)))
		return error_oom();
	err = output_open(&columns->out, NULL, 0);
	if (!err && options->json) {
		columns->json.buf = &columns->out.buf;
		json_open(&columns->json, NULL, '{');
		json_open(&columns->json, columns->name, '[');
	}
	return err;
}

bool columns_has(const struct columns *columns, size_t column)
{
	vec_for_each(index, &columns->chosen)
		if (*index == column)
			return true;
	return false;
}

struct error *columns_add_default(struct columns *columns, size_t column)
{
	if (!columns->shows_defaults || columns_has(columns, column))
		return NULL;
	return vec_push(&columns->chosen, column) && add_heading(columns, &columns->all[column]) ?
		       NULL :
		       error_oom();
}

static struct error *add_json_row(struct columns *columns, void *row)
{
	json_open(json_line(&columns->json), NULL, '{');
	vec_for_each(index, &columns->chosen)
		if (!columns->add_json || !columns->add_json(&columns->json, row, *index))
			json_cell(&columns->json, columns->all[*index].name,
				  columns->get(row, *index));
	json_close(&columns->json, '}');
	return output_drain(&columns->out);
}

struct error *columns_add_row(struct columns *columns, void *row)
{
	struct libscols_line *line;

	if (!columns->table)
		return add_json_row(columns, row);
	line = scols_table_new_line(columns->table, NULL);
	for (size_t i = 0; line && i < columns->chosen.len; i++) {
		columns->scratch.len = 0;
		cell_add_text(&columns->scratch, columns->get(row, columns->chosen.at[i]));
		if (scols_line_set_data(line, i, buf_str(&columns->scratch)))
			line = NULL;
	}
	return line && !columns->scratch.failed ? NULL : error_oom();
}

struct error *columns_finish(struct columns *columns)
{
	if (columns->table) {
		if (scols_print_table(columns->table) || fflush(stdout) || ferror(stdout))
			return error_errno("cannot write standard output");
		return NULL;
	}
	json_close(json_line(&columns->json), ']');
	json_finish(&columns->json);
	return output_commit(&columns->out);
}

void columns_deinit(struct columns *columns)
{
	scols_unref_table(columns->table);
	vec_deinit(&columns->chosen);
	output_deinit(&columns->out);
	buf_deinit(&columns->scratch);
}
