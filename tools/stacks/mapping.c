// SPDX-License-Identifier: GPL-2.0-or-later
#include "stacks/mapping.h"

#include "base/slice.h"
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

bool path_may_hold_jit_code(const char *path)
{
	return text_skip_prefix(path, "/memfd:") || text_skip_prefix(path, "/dev/shm/") ||
	       text_skip_prefix(path, "/dev/hugepages/") ||
	       slice_ends(slice_of(path), " (deleted)");
}

bool path_is_jitdump(const char *path)
{
	const char *pid = text_skip_prefix(strrchr(path, '/') ?: "", "/jit-");
	const char *rest = pid ? pid + strspn(pid, "0123456789") : NULL;

	return rest != pid && (!strcmp(rest, ".dump") || !strcmp(rest, ".dump (deleted)"));
}

bool path_is_c_library(const char *path)
{
	const char *name = strrchr(path, '/') ?: "";

	return text_skip_prefix(name, "/libc.so") || text_skip_prefix(name, "/libc-2.") ||
	       text_skip_prefix(name, "/ld-musl-");
}
