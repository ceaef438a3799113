// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <sys/resource.h>

struct error error_no_memory = { .code = ENOMEM, .message = "out of memory" };

/* The formatted text, and then ": " and @cause if there is one. */
static struct error *error_format(int code, const char *cause, const char *fmt, va_list args)
{
	AUTO_FREE char *text = NULL;
	struct error *err;
	size_t size;

	if (vasprintf(&text, fmt, args) < 0) {
		text = NULL;
		return error_oom();
	}
	size = strlen(text) + (cause ? strlen(cause) + 2 : 0) + 1;
	err = malloc(sizeof(*err) + size);
	if (!err)
		return error_oom();
	err->code = code;
	err->message = (char *)(err + 1);
	snprintf(err->message, size, "%s%s%s", text, cause ? ": " : "", cause ? cause : "");
	return err;
}

struct error *error_new(int code, const char *fmt, ...)
{
	struct error *err;
	va_list args;

	va_start(args, fmt);
	err = error_format(code, NULL, fmt, args);
	va_end(args);
	return err;
}

static const char *describe(int code, char *text, size_t size)
{
	struct rlimit limit;

	if (code != EMFILE || getrlimit(RLIMIT_NOFILE, &limit))
		return strerror_r(code, text, size);
	snprintf(text, size, "Too many open files; raise 'ulimit -n' above %llu",
		 (u64)limit.rlim_cur);
	return text;
}

struct error *error_errno(const char *fmt, ...)
{
	int code = errno;
	struct error *err;
	char cause[128];
	va_list args;

	va_start(args, fmt);
	err = error_format(code, describe(code, cause, sizeof(cause)), fmt, args);
	va_end(args);
	return err;
}

struct error *error_wrap(struct error *err, const char *fmt, ...)
{
	struct error *wrapped;
	va_list args;

	if (!err)
		return NULL;
	va_start(args, fmt);
	wrapped = error_format(err->code, err->message, fmt, args);
	va_end(args);
	error_free(err);
	return wrapped;
}

struct error *error_first(struct error *first, struct error *second)
{
	if (!first)
		return second;
	error_free(second);
	return first;
}

void error_free(struct error *err)
{
	if (err != &error_no_memory)
		free(err);
}
