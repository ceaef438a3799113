// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/source.h"

#include <errno.h>
#include <poll.h>

struct error *source_wait(struct source *source, int timeout_ms)
{
	struct pollfd pollfd = { .fd = source->fd, .events = POLLIN };

	if (source->fd < 0 || source->ended || poll(&pollfd, 1, timeout_ms) >= 0 || errno == EINTR)
		return NULL;
	return error_errno("cannot wait for events");
}

struct error *source_read(struct source *source, const struct nsd_header **rec)
{
	for (;;) {
		struct error *err = source_next(source, rec);

		if (err || *rec || source->ended)
			return err;
		err = source_wait(source, -1);
		if (err)
			return err;
	}
}

void source_stop(struct source *source)
{
	if (source->ops->stop && !source->ended)
		source->ops->stop(source);
}

void source_destroy(struct source *source)
{
	if (source)
		source->ops->destroy(source);
}

void source_cleanup(struct source **source)
{
	source_destroy(*source);
	*source = NULL;
}

const char *source_kind_name(u32 kind)
{
	static const char *const names[] = {
		[NSD_SOURCE_UNKNOWN] = "unknown",	  [NSD_SOURCE_MODULE] = "module",
		[NSD_SOURCE_PROCFS] = "procfs",		  [NSD_SOURCE_PERF_DATA] = "perf.data",
		[NSD_SOURCE_PERF_SCRIPT] = "perf-script", [NSD_SOURCE_LTTNG] = "lttng",
	};

	return names[kind < ARRAY_SIZE(names) ? kind : NSD_SOURCE_UNKNOWN];
}
