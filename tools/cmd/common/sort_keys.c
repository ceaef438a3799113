// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/common/sort_keys.h"

#include <string.h>

#include "cmd/common/cli.h"

/* Our own name for each comes first, and then perf's and ps's. */
static const struct {
	const char *name;
	u32 key;
} names[] = {
	{ "ns", HOT_PLACE },	  { "namespace", HOT_PLACE }, { "container", HOT_PLACE },
	{ "pid", HOT_PROCESS },	  { "process", HOT_PROCESS }, { "tid", HOT_THREAD },
	{ "thread", HOT_THREAD }, { "name", HOT_NAME },	      { "comm", HOT_NAME },
	{ "file", HOT_FILE },	  { "dso", HOT_FILE },	      { "function", HOT_FUNCTION },
	{ "sym", HOT_FUNCTION },  { "symbol", HOT_FUNCTION }, { "line", HOT_LINE },
	{ "srcline", HOT_LINE },  { "wait", HOT_WAIT },
};

static bool is_word(const char *text, size_t len, const char *word)
{
	return len == strlen(word) && !strncasecmp(text, word, len);
}

static bool add_key(struct sort_keys *keys, const char *text, size_t len, u32 allowed)
{
	if (is_word(text, len, "self") || is_word(text, len, "total")) {
		keys->by_total = is_word(text, len, "total");
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		u32 key = names[i].key;

		if (!(key & allowed) || !is_word(text, len, names[i].name))
			continue;
		if (!(keys->set & key))
			keys->order[keys->count++] = key;
		keys->set |= key;
		return true;
	}
	return false;
}

static _Noreturn void reject_key(const char *text, size_t len, u32 allowed)
{
	static struct buf choices;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (names[i].key & allowed)
			buf_printf(&choices, "%s, ", names[i].name);
		allowed &= ~names[i].key;
	}
	cli_usage("--sort: unknown key '%.*s'; choose from %sself and total", (int)len, text,
		  buf_str(&choices));
}

void sort_keys_add(struct sort_keys *keys, const char *list, u32 allowed)
{
	do {
		size_t len = strcspn(list, ",");

		if (!add_key(keys, list, len, allowed))
			reject_key(list, len, allowed);
		list += len;
	} while (*list++);
}
