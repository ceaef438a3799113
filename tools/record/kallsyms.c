// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/kallsyms.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "base/vec.h"

#define TEXT_LIMIT ((size_t)256 << 20)
#define FUNCTION_MAX ((u64)1 << 20)
#define PAGE 4096

struct symbol {
	u64 start;
	const char *name;
	const char *module;
	char type;
};

struct symbols {
	struct symbol *at;
	size_t len, cap;
};

static bool is_function(const struct symbol *symbol)
{
	return strchr("tTwW", symbol->type) && strcmp(symbol->name, "_etext") &&
	       strcmp(symbol->name, "_einittext") && symbol->name[0] != '$' &&
	       strncmp(symbol->name, "__pfx_", 6);
}

/* Of several names for an address, the best comes last: a function, global, and plainly named. */
static int by_address(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return compare(a->start, b->start)				   ?:
		       compare(is_function(a), is_function(b))		   ?:
		       compare(a->type == 'T', b->type == 'T')		   ?:
		       compare(strspn(b->name, "_"), strspn(a->name, "_")) ?:
									     strcmp(b->name, a->name);
}

static bool parse(char *text, struct symbols *symbols)
{
	for (char *line; (line = strsep(&text, "\n"));) {
		struct symbol symbol = { .start = strtoull(line, &line, 16), .module = "" };

		if (!symbol.start || strnlen(line, 4) < 4)
			continue;
		symbol.type = line[1];
		line += 3;
		symbol.name = strsep(&line, "\t");
		if (line && *line++ == '[')
			symbol.module = strsep(&line, "]");
		if (!vec_push(symbols, symbol))
			return false;
	}
	return true;
}

/* The file gives no sizes. What follows a module's last function may be another's, unlisted. */
static u32 length_of(const struct symbol *symbol, const struct symbol *next)
{
	u64 room = next ? next->start - symbol->start : UINT64_MAX;

	if (room > FUNCTION_MAX || strcmp(symbol->module, next->module))
		room = min(room, PAGE - symbol->start % PAGE);
	return (u32)room;
}

static void build(const struct symbols *symbols, struct buf *table, struct buf *names)
{
	struct kallsyms_entry entry = { 0 };
	const char *module = NULL;
	struct kallsyms_table *head;

	buf_add_zeros(table, sizeof(*head));
	vec_for_each(symbol, symbols) {
		const struct symbol *next =
			symbol + 1 < symbols->at + symbols->len ? symbol + 1 : NULL;

		entry.length = length_of(symbol, next);
		if (!entry.length || !is_function(symbol))
			continue;
		if (!module || strcmp(module, symbol->module)) {
			module = symbol->module;
			entry.module = (u32)names->len;
			buf_add(names, module, strlen(module) + 1);
		}
		entry.start = symbol->start;
		entry.name = (u32)names->len;
		buf_add(names, symbol->name, strlen(symbol->name) + 1);
		buf_add(table, &entry, sizeof(entry));
	}
	if (table->failed)
		return;
	head = (void *)table->data;
	head->count = (table->len - sizeof(*head)) / sizeof(entry);
	for (u64 i = 0; i < head->count; i++) {
		head->entries[i].name += (u32)table->len;
		head->entries[i].module += (u32)table->len;
	}
	buf_add(table, names->data, names->len);
}

/* The kernel's own come in order, and are nearly all. */
static void sort(struct symbols *symbols)
{
	size_t run = 0, end;

	for (; run < symbols->len; run = end) {
		for (end = run + 1;
		     end < symbols->len && symbols->at[end].start == symbols->at[run].start;)
			end++;
		if (end < symbols->len && symbols->at[end].start < symbols->at[run].start)
			break;
		if (end - run > 1)
			qsort(symbols->at + run, end - run, sizeof(*symbols->at), by_address);
	}
	if (run < symbols->len) {
		u64 lowest = UINT64_MAX;

		for (size_t i = run; i < symbols->len; i++)
			lowest = min(lowest, symbols->at[i].start);
		while (run && symbols->at[run - 1].start >= lowest)
			run--;
		qsort(symbols->at + run, symbols->len - run, sizeof(*symbols->at), by_address);
	}
}

void kallsyms_read(const struct job_args *args, const char *path, struct job_result *result)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };
	CLEANUP(buf_deinit) struct buf table = { 0 };
	CLEANUP(buf_deinit) struct buf names = { 0 };
	struct error *err = file_read_at(AT_FDCWD, path, TEXT_LIMIT, &text);
	struct symbols symbols = { 0 };

	if (!err && !parse(text.data, &symbols))
		err = error_oom();
	if (!err) {
		sort(&symbols);
		build(&symbols, &table, &names);
	}
	if (err || table.failed || names.failed)
		job_miss(result, NSD_MISS_FAILED, err ? err->message : strerror(ENOMEM));
	else if (!symbols.len)
		job_miss(
			result, NSD_MISS_DENIED,
			geteuid() ?
				"/proc/kallsyms hides addresses from this user; record as root" :
				"/proc/kallsyms shows addresses only with CAP_SYSLOG and kernel.kptr_restrict below 2");
	else
		job_give(result, table.data, table.len);
	vec_deinit(&symbols);
	error_free(err);
}

static int covers(const void *key, const void *element)
{
	const struct kallsyms_entry *entry = element;
	u64 address = *(const u64 *)key;

	return address < entry->start ? -1 : address - entry->start >= entry->length;
}

struct kallsyms_entry *kallsyms_find(struct kallsyms_table *table, u64 address)
{
	return bsearch(&address, table->entries, table->count, sizeof(*table->entries), covers);
}
