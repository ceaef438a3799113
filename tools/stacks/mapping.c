// SPDX-License-Identifier: GPL-2.0-or-later
#include "stacks/mapping.h"

#include "base/text.h"

bool path_is_anonymous(const char *path)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
						"[anon",  "[heap]",    "[stack" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (text_skip_prefix(path, prefixes[i]))
			return true;
	return !*path;
}
