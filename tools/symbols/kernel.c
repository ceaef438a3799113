// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/kernel.h"

#include <string.h>

#include "base/input.h"

#define MAX_KALLSYMS_SIZE (256 << 20)
#define MAX_OVERLAPS 256
/* kallsyms has no sizes. No function is this long, but the gap after a module's last one is. */
#define MAX_FUNCTION_SIZE (1 << 20)
#define PAGE 4096ULL

struct entry {
	u64 address;
	const char *name;
	const char *module;
	char type;
};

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

static bool parse_line(char *line, struct entry *entry)
{
	char *rest, *address = strtok_r(line, " \t\r", &rest);
	char *type = address ? strtok_r(NULL, " \t\r", &rest) : NULL;

	entry->name = type ? strtok_r(NULL, " \t\r", &rest) : NULL;
	if (!entry->name)
		return false;
	entry->module = strtok_r(NULL, "[] \t\r", &rest) ?: "";
	entry->type = *type;
	entry->address = strtoull(address, &rest, 16);
	return entry->address && !*rest;
}

static bool is_code(const struct entry *entry)
{
	return strchr("tTwW", entry->type);
}

/* Of the names at one address, the best comes first. */
static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	int order = compare(a->address, b->address);

	order = order ?: compare(is_code(b), is_code(a));
	order = order ?: compare(strspn(a->name, "_"), strspn(b->name, "_"));
	order = order ?: compare(a->type, b->type);
	return order ?: strcmp(a->name, b->name);
}

static struct error *add_entries(struct kernel_table *table, const struct entry *list, size_t count)
{
	struct error *err = NULL;

	for (size_t i = 0, next = 0; i < count && !err; i = next) {
		const struct entry *entry = &list[i];
		u64 length = PAGE - entry->address % PAGE;

		while (next < count && list[next].address == entry->address)
			next++;
		if (next < count && list[next].address - entry->address <= MAX_FUNCTION_SIZE)
			length = list[next].address - entry->address;
		if (is_code(entry) && strcmp(entry->name, "_etext") != 0)
			err = kernel_table_add(table, entry->address, length,
					       (struct kernel_function){ .name = entry->name,
									 .module = entry->module });
	}
	return err;
}

struct error *kernel_table_read(struct kernel_table *table, const char *path, const char *anchor)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };
	struct input *in;
	struct error *err = input_open(path, &in) ?: input_read_text(in, MAX_KALLSYMS_SIZE, &text);
	VEC(struct entry) entries = { 0 };
	struct entry entry;

	for (char *rest = text.data, *line; !err && (line = strsep(&rest, "\n"));) {
		if (!parse_line(line, &entry))
			continue;
		if (!entry.module[0] && !strcmp(entry.name, anchor))
			table->anchor = entry.address;
		if (!vec_push(&entries, entry))
			err = error_oom();
	}
	vec_sort(&entries, compare_entries);
	err = err ?: add_entries(table, entries.at, entries.len);
	vec_deinit(&entries);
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
