// SPDX-License-Identifier: GPL-2.0-or-later
/* Where a stack's true frames end, and whether that is its thread's first function. */
#include <string.h>

#include "base/text.h"
#include "profile/symbolizer.h"

static const struct location *location_at(const struct symbolizer *symbolizer,
					  const struct stack_key *key, u32 index)
{
	return &symbolizer->locations.at[key->locations[index]];
}

/* Of the function that is not inlined; empty if it has none. */
static const char *symbol_of(const struct symbolizer *symbolizer, const struct location *location)
{
	if (location->kind == LOCATION_NAMED)
		return location->function;
	if (!location->nr_names)
		return "";
	return symbolizer->names.at[location->first_name + location->nr_names - 1].symbol;
}

/* Ignores leading underscores, and suffixes such as .abi0 and @@GLIBC_2.34. */
static bool is_one_of(const char *symbol, const char *const *names)
{
	symbol = text_skip_prefix(symbol, "__GI_") ?: symbol;
	symbol += strspn(symbol, "_");
	for (; *names; names++) {
		const char *rest = text_skip_prefix(symbol, *names);

		if (rest && (!*rest || *rest == '@' || !strcmp(rest, ".abi0")))
			return true;
	}
	return false;
}

static bool starts_thread(const struct symbolizer *symbolizer, const struct stack_key *key,
			  u32 index)
{
	/* The last four are where Go's own traceback ends on a thread's system stack. */
	static const char *const first[] = { "dl_start_user",	  "dlstart",
					     "start_context",	  "thread_start",
					     "runtime.goexit",	  "runtime.rt0_go",
					     "runtime.mstart",	  "runtime.mcall",
					     "runtime.morestack", NULL };
	static const char *const cloning[] = { "clone", "clone3", "runtime.clone", NULL };
	static const char *const second[] = { "libc_start_main", "libc_start_main_impl",
					      "start_thread", NULL };
	const struct location *location = location_at(symbolizer, key, index);
	const char *symbol = symbol_of(symbolizer, location);
	const struct location *callee = index ? location_at(symbolizer, key, index - 1) : NULL;

	if ((location->code.flags & CODE_STARTS_THREAD) || !strcmp(symbol, "_start") ||
	    is_one_of(symbol, first))
		return true;
	if (!callee || callee->in_kernel)
		return false;
	/* The parent runs clone too, but calls nothing from it. */
	return is_one_of(symbol, cloning) ||
	       (!*symbol && is_one_of(symbol_of(symbolizer, callee), second));
}

/* What cannot be checked, such as a frame in a file that is missing, is not false. */
static bool is_false_caller(const struct location *location, const struct location *leaf)
{
	if (location->kind == LOCATION_RUNTIME)
		return false;
	/* perf script can be told to print no files. */
	if (location->kind == LOCATION_NAMED)
		return !*location->function && !*location->path && leaf->kind == LOCATION_NAMED &&
		       *leaf->path;
	/* An input that has no mapping even for the leaf may have none at all. */
	if (!location->mapping)
		return leaf->mapping;
	return location->code.flags & CODE_IN_NO_FUNCTION;
}

struct stack_end stack_find_end(const struct symbolizer *symbolizer, const struct stack_key *key)
{
	struct stack_end end = { .depth = key->depth, .is_whole = !key->cut };
	u32 leaf = 0;

	while (leaf < key->depth && (location_at(symbolizer, key, leaf)->in_kernel ||
				     location_at(symbolizer, key, leaf)->is_mark))
		leaf++;
	if (leaf == key->depth || key->walk == WALK_IN_RECORDER)
		return end;
	if (key->walk == WALK_COPY) {
		end.is_whole |= starts_thread(symbolizer, key, end.depth - 1);
		return end;
	}
	for (end.depth = leaf + 1; end.depth < key->depth; end.depth++)
		if (is_false_caller(location_at(symbolizer, key, end.depth),
				    location_at(symbolizer, key, leaf)))
			break;
	end.is_whole = starts_thread(symbolizer, key, end.depth - 1);
	return end;
}
