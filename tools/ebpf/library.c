// SPDX-License-Identifier: LGPL-2.1-or-later
#include "ebpf/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

#ifdef STATIC_RECORDER

#define LINK(name) .name = (name),

struct libbpf_functions libbpf = { LIBBPF_FUNCTIONS(LINK) };

struct error *ebpf_find_library(void)
{
	return NULL;
}

#else

#define LIBRARY "libbpf.so.1"
#define LOOK_UP(name) libbpf.name = look_up(handle, #name);

struct libbpf_functions libbpf;

static char failure[256];

static void *look_up(void *handle, const char *name)
{
	void *function = dlsym(handle, name);

	if (!function)
		snprintf(failure, sizeof(failure), LIBRARY " lacks %s", name);
	return function;
}

static void load_library(void)
{
	void *handle = dlopen(LIBRARY, RTLD_LAZY);

	if (!handle) {
		snprintf(failure, sizeof(failure), "%s", dlerror());
		return;
	}
	LIBBPF_FUNCTIONS(LOOK_UP)
}

struct error *ebpf_find_library(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load_library);
	return *failure ? error_new(ENOTSUP, "%s; install libbpf1", failure) : NULL;
}

#endif
