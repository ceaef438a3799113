// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/unwind_table.h"

#include "base/cursor.h"

static bool is_valid(const struct unwind_rule *rule)
{
	return rule->cfa.base < UNWIND_CFA && rule->returns.base <= UNWIND_CFA &&
	       rule->fp.base <= UNWIND_CFA && rule->spare.base <= UNWIND_CFA;
}

bool unwind_table_open(struct unwind_table *table, struct slice block)
{
	struct cursor c = { .at = block.at, .left = block.len };
	const struct unwind_header *header = (const void *)cursor_take(&c, 1, sizeof(*header));
	struct unwind_table opened = { .block = block };
	u32 nr_rows;

	*table = (struct unwind_table){ 0 };
	if (!header || header->magic != UNWIND_MAGIC)
		return !block.len;
	opened.base = header->base;
	opened.nr_pages = header->nr_pages;
	opened.segments.at = cursor_take(&c, header->nr_segments, sizeof(struct segment));
	opened.segments.len = header->nr_segments * sizeof(struct segment);
	opened.rules = (const void *)cursor_take(&c, header->nr_rules, sizeof(*opened.rules));
	opened.pages = (const void *)cursor_take(&c, header->nr_pages + 1ULL, sizeof(u32));
	if (c.overrun)
		return false;
	nr_rows = opened.pages[header->nr_pages];
	opened.rows = (const void *)cursor_take(&c, nr_rows, sizeof(*opened.rows));
	if (c.overrun)
		return false;
	for (u32 i = 0; i < header->nr_rules; i++)
		if (!is_valid(&opened.rules[i]))
			return false;
	for (u32 i = 0; i < header->nr_pages; i++)
		if (opened.pages[i] > opened.pages[i + 1])
			return false;
	for (u32 i = 0; i < nr_rows; i++)
		if (opened.rows[i].rule > header->nr_rules)
			return false;
	opened.description = (struct slice){ .at = c.at, .len = c.left };
	*table = opened;
	return true;
}

const struct unwind_rule *unwind_table_find(const struct unwind_table *table,
					    const struct placement *place, u64 address)
{
	u64 own, page;
	size_t after;

	if (!segments_address(table->segments, place, address, &own))
		return NULL;
	own -= table->base;
	page = own / UNWIND_PAGE;
	if (page >= table->nr_pages)
		return NULL;
	after = partition_point(i, table->pages[page], table->pages[page + 1],
				table->rows[i].offset <= own % UNWIND_PAGE);
	if (!after || !table->rows[after - 1].rule)
		return NULL;
	return &table->rules[table->rows[after - 1].rule - 1];
}
