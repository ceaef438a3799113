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
	for (; source && !source->ended; source = source->inner)
		if (source->ops->stop)
			source->ops->stop(source);
}

void source_destroy(struct source *source)
{
	if (!source)
		return;
	source_destroy(source->inner);
	source->ops->destroy(source);
}

void *source_wrap(struct source *inner, const struct source_ops *ops, size_t size)
{
	struct source *source = calloc(1, size);

	if (source)
		*source = (struct source){ .ops = ops, .fd = inner->fd, .inner = inner };
	else
		source_destroy(inner);
	return source;
}

struct error *source_give(struct source *source, struct error *err, struct source **ret)
{
	if (err)
		source_destroy(source);
	else
		*ret = source;
	return err;
}

void source_cleanup(struct source **source)
{
	source_destroy(*source);
	*source = NULL;
}

const char *source_kind_name(u32 kind)
{
	static const char *const names[] = {
		[NSD_SOURCE_UNKNOWN] = "unknown",
		[NSD_SOURCE_MODULE] = "module",
		[NSD_SOURCE_PROCFS] = "procfs",
		[NSD_SOURCE_PERF_DATA] = "perf.data",
		[NSD_SOURCE_PERF_SCRIPT] = "perf-script",
		[NSD_SOURCE_LTTNG] = "lttng",
		[NSD_SOURCE_BPF] = "bpf",
	};

	return names[kind < ARRAY_SIZE(names) ? kind : NSD_SOURCE_UNKNOWN];
}
