// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/lttng/library.h"

#include <dlfcn.h>
#include <errno.h>

static void *library;

struct error *library_load(void)
{
	library = dlopen("libbabeltrace2.so.0", RTLD_LAZY | RTLD_GLOBAL);
	if (!library)
		return error_new(ENOTSUP,
				 "reading CTF needs libbabeltrace2 (%s); install babeltrace2",
				 dlerror());
	return NULL;
}

void *library_find(const char *name)
{
	void *function = dlsym(library, name);

	if (!function)
		abort();
	return function;
}
