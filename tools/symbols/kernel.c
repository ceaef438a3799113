// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/kernel.h"

#include "symbols/kallsyms.h"

#define MAX_OVERLAPS 256

struct error *kernel_table_add(struct kernel_table *table, u64 start, u64 length,
			       struct kernel_function function)
{
	u32 name = intern_add_str(&table->text, function.name);
	u32 module = intern_add_str(&table->text, function.module);

	if (name == INTERN_NONE || module == INTERN_NONE)
		return error_oom();
	function.name = intern_get(&table->text, name);
	function.module = intern_get(&table->text, module);
	table->sorted = false;
	if (!vec_push(&table->functions, function) ||
	    !ranges_add(&table->ranges, start, length, table->functions.len - 1))
		return error_oom();
	return NULL;
}

struct error *kernel_table_read(struct kernel_table *table, const char *path, const char *anchor)
{
	CLEANUP(buf_deinit) struct buf bytes = { 0 };
	struct error *err = kallsyms_read(path, anchor, &bytes);
	const struct kallsyms_table *listed = (const void *)bytes.data;

	if (err)
		return err;
	table->anchor = listed->anchor;
	for (u64 i = 0; i < listed->count && !err; i++) {
		const struct kallsyms_entry *entry = &listed->entries[i];
		struct kernel_function function = { .name = bytes.data + entry->name,
						    .module = bytes.data + entry->module };

		err = kernel_table_add(table, entry->start, entry->length, function);
	}
	return err;
}

const struct kernel_function *kernel_table_find(struct kernel_table *table, u64 address, u64 from,
						u64 to)
{
	const struct kernel_function *best = NULL;
	const struct range *found[MAX_OVERLAPS];
	size_t count;

	if (!table->sorted)
		ranges_sort(&table->ranges);
	table->sorted = true;
	count = ranges_find(&table->ranges, address, found, MAX_OVERLAPS);
	for (size_t i = 0; i < count; i++) {
		const struct kernel_function *function = &table->functions.at[found[i]->value];

		if (function->since <= from && (!best || function->since > best->since))
			best = function;
	}
	for (size_t i = 0; i < count && best; i++) {
		const struct kernel_function *function = &table->functions.at[found[i]->value];

		if (function->since > from && function->since <= to && function->name != best->name)
			best = NULL;
	}
	return count < MAX_OVERLAPS ? best : NULL;
}

void kernel_table_deinit(struct kernel_table *table)
{
	vec_deinit(&table->functions);
	ranges_deinit(&table->ranges);
	intern_deinit(&table->text);
	*table = (struct kernel_table){ 0 };
}
