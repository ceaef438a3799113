// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/kallsyms.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/input.h"
#include "base/slice.h"
#include "base/vec.h"

#define TEXT_LIMIT ((size_t)256 << 20)
#define FUNCTION_MAX ((u64)1 << 20)
#define PAGE 4096
#define BLANKS " \t\r"

struct kallsyms_line {
	u64 start;
	const char *name;
	const char *module;
	char type;
};

struct kallsyms_lines {
	struct kallsyms_line *at;
	size_t len, cap;
};

static bool is_function(const struct kallsyms_line *symbol)
{
	return strchr("tTwW", symbol->type) && strcmp(symbol->name, "_etext") &&
	       strcmp(symbol->name, "_einittext") && symbol->name[0] != '$' &&
	       strncmp(symbol->name, "__pfx_", 6);
}

/*
 * Of several names for an address, the best comes last. As in perf, that is a global one, and then
 * the one with the fewest underscores in front.
 */
static int by_address(const void *left, const void *right)
{
	const struct kallsyms_line *a = left, *b = right;

	return compare(a->start, b->start)				   ?:
		       compare(is_function(a), is_function(b))		   ?:
		       compare(a->type == 'T', b->type == 'T')		   ?:
		       compare(strspn(b->name, "_"), strspn(a->name, "_")) ?:
									     strcmp(b->name, a->name);
}

/* A copy of the file may have other blanks than the kernel's. */
static char *next_word(char **line)
{
	char *word = *line + strspn(*line, BLANKS), *end = word + strcspn(word, BLANKS);

	*line = *end ? end + 1 : end;
	*end = '\0';
	return word;
}

static bool parse(char *text, struct kallsyms_lines *symbols)
{
	for (char *line; (line = strsep(&text, "\n"));) {
		struct kallsyms_line symbol = { .start = strtoull(line, &line, 16) };
		char *module;

		if (!symbol.start || !is_blank_char(*line))
			continue;
		symbol.type = *next_word(&line);
		symbol.name = next_word(&line);
		module = next_word(&line);
		module += *module == '[';
		symbol.module = strsep(&module, "]");
		if (*symbol.name && !vec_push(symbols, symbol))
			return false;
	}
	return true;
}

/* The file gives no sizes. What follows a module's last function may be another's, unlisted. */
static u32 length_of(const struct kallsyms_line *symbol, const struct kallsyms_line *next)
{
	u64 room = next ? next->start - symbol->start : UINT64_MAX;

	if (room > FUNCTION_MAX || strcmp(symbol->module, next->module))
		room = min(room, PAGE - symbol->start % PAGE);
	return (u32)room;
}

static void build(const struct kallsyms_lines *symbols, const char *anchor, struct buf *table)
{
	CLEANUP(buf_deinit) struct buf names = { 0 };
	struct kallsyms_entry entry = { 0 };
	const char *module = NULL;
	struct kallsyms_table *head;
	u64 anchor_address = 0;

	buf_add_zeros(table, sizeof(*head));
	vec_for_each(symbol, symbols) {
		const struct kallsyms_line *next =
			symbol + 1 < symbols->at + symbols->len ? symbol + 1 : NULL;

		if (anchor && !*symbol->module && !strcmp(symbol->name, anchor))
			anchor_address = symbol->start;
		entry.length = length_of(symbol, next);
		if (!entry.length || !is_function(symbol))
			continue;
		if (!module || strcmp(module, symbol->module)) {
			module = symbol->module;
			entry.module = (u32)names.len;
			buf_add(&names, module, strlen(module) + 1);
		}
		entry.start = symbol->start;
		entry.name = (u32)names.len;
		buf_add(&names, symbol->name, strlen(symbol->name) + 1);
		buf_add(table, &entry, sizeof(entry));
	}
	table->failed |= names.failed;
	if (table->failed)
		return;
	head = (void *)table->data;
	head->anchor = anchor_address;
	head->count = (table->len - sizeof(*head)) / sizeof(entry);
	for (u64 i = 0; i < head->count; i++) {
		head->entries[i].name += (u32)table->len;
		head->entries[i].module += (u32)table->len;
	}
	buf_add(table, names.data, names.len);
}

/* The kernel's own come in order, and are nearly all. */
static void sort(struct kallsyms_lines *symbols)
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

struct error *kallsyms_read(const char *path, const char *anchor, struct buf *table)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };
	struct input *in;
	struct error *err = input_open(path, &in) ?: input_read_text(in, TEXT_LIMIT, &text);
	struct kallsyms_lines symbols = { 0 };

	if (!err && !parse(text.data, &symbols))
		err = error_oom();
	if (!err && !symbols.len)
		err = error_new(
			EACCES, "%s %s", path,
			geteuid() ?
				"hides addresses from this user; record as root" :
				"shows addresses only with CAP_SYSLOG and kernel.kptr_restrict below 2");
	if (!err) {
		sort(&symbols);
		build(&symbols, anchor, table);
	}
	vec_deinit(&symbols);
	return err ?: table->failed ? error_oom() : NULL;
}

bool kallsyms_shows_addresses(void)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	bool shown = false;
	char line[256];

	/* Per-CPU variables come first, and the first of them really are at 0. */
	for (int i = 0; symbols && !shown && i < 100 && fgets(line, sizeof(line), symbols); i++)
		shown = strtoull(line, NULL, 16);
	if (symbols)
		fclose(symbols);
	return shown;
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
