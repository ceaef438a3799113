// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/common/listing.h"

#include <string.h>

static size_t find_column(const struct columns *columns, const char *name)
{
	size_t i = 0;

	while (i < columns->count && strcmp(columns->all[i].name, name) != 0)
		i++;
	return i;
}

/* A script that reads a table by position must not find a column more after a reboot. */
static struct error *tell_boots_apart(const struct model *model, struct columns *columns)
{
	static const char *const times[] = { "start_time", "start_boottime", "end_time",
					     "end_after" };
	size_t boot_id = find_column(columns, "boot_id");
	bool has_time = false;

	for (size_t i = 0; i < ARRAY_SIZE(times); i++)
		has_time |= columns_has(columns, find_column(columns, times[i]));
	if (!has_time || columns_has(columns, boot_id))
		return NULL;
	if (!columns->table && (model->reboots.len || model->info.of_journal))
		return vec_push(&columns->chosen, boot_id) ? NULL : error_oom();
	if (model->reboots.len && columns->shows_defaults)
		return columns_add_default(columns, boot_id);
	if (model->reboots.len)
		cli_warn("the input has several boots; the column boot_id says which a time is of");
	return NULL;
}

enum status listing_run(int argc, char **argv, struct columns *columns, row_source add_rows)
{
	CLEANUP(loaded_deinit) struct loaded loaded = { 0 };
	struct columns_options shown = { 0 };
	struct load_options from = { 0 };
	struct cli_option options[] = {
		OPTIONS_VIEW(from),
		{ "output", 'o', .text = &shown.chosen },
		{ "noheadings", 'n', .flag = &shown.no_headings },
		{ "json", 'J', .flag = &shown.json },
	};
	struct error *err;

	cli_parse(argc, argv, options, ARRAY_SIZE(options), 0);
	err = columns_begin(columns, &shown);
	err = err ?: load(&from, NULL, NULL, &loaded);
	err = err ?: tell_boots_apart(loaded.model, columns);
	err = err ?: add_rows(&loaded, columns);
	err = err ?: columns_finish(columns);
	columns_deinit(columns);
	return cli_finish(err);
}
