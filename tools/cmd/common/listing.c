// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/common/listing.h"

enum status listing_run(int argc, char **argv, struct columns *columns, row_source add_rows)
{
	static const struct option longs[] = {
		OPTIONS_INPUT,
		OPTIONS_SOURCE,
		OPTIONS_SAMPLES,
		OPTIONS_NS,
		OPTIONS_AT,
		{ "output", required_argument, NULL, 'o' },
		{ "noheadings", no_argument, NULL, 'n' },
		{ "json", no_argument, NULL, 'J' },
		{ NULL },
	};
	CLEANUP(loaded_deinit) struct loaded loaded = { 0 };
	struct columns_options shown = { 0 };
	struct load_options options = { 0 };
	struct error *err;
	int option;

	while ((option = cli_next_option(argc, argv, "i:o:nJ", longs)) != -1) {
		if (option == 'o')
			shown.chosen = optarg;
		else if (option == 'n')
			shown.no_headings = true;
		else if (option == 'J')
			shown.json = true;
		else
			load_option(&options, option);
	}
	cli_no_operands(argc, argv);
	err = columns_begin(columns, &shown);
	if (!err)
		err = load(&options, NULL, NULL, &loaded);
	if (!err)
		err = add_rows(&loaded, columns);
	if (!err)
		err = columns_finish(columns);
	columns_deinit(columns);
	return cli_finish(err);
}
