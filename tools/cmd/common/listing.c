// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/common/listing.h"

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
	err = err ?: add_rows(&loaded, columns);
	err = err ?: columns_finish(columns);
	columns_deinit(columns);
	return cli_finish(err);
}
