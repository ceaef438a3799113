// SPDX-License-Identifier: LGPL-2.1-or-later
#include "live/live.h"

#include <errno.h>
#include <string.h>

#include "containers/source.h"
#include "live/module/follow.h"
#include "live/procfs/procfs.h"
#include "live/module/snapshot.h"

#define SNAPSHOT_LACKS "is slower and has start times only to a clock tick"
#define POLLING_LACKS "misses short-lived tasks and has start times only to a clock tick"

bool live_source_parse(const char *text, enum live_source *source)
{
	static const char *const names[] = {
		[LIVE_AUTO] = "auto",
		[LIVE_MODULE] = "module",
		[LIVE_PROCFS] = "procfs",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(text, names[i])) {
			*source = (enum live_source)i;
			return true;
		}
	}
	return false;
}

/* Takes @cause over. */
static struct error *fall_back(struct error *cause, bool repeat, struct source **ret)
{
	CLEANUP(buf_deinit) struct buf note = { 0 };

	buf_printf(&note, "using /proc, which %s: %s", repeat ? POLLING_LACKS : SNAPSHOT_LACKS,
		   cause->message);
	error_free(cause);
	return note.failed ? error_oom() : procfs_open(repeat, buf_str(&note), ret);
}

static struct error *open_tasks(const struct live_options *options, struct source **ret)
{
	bool needs_module = options->follow && !options->follow_may_poll;
	struct error *err;

	if (options->source == LIVE_PROCFS && needs_module)
		return error_new(EINVAL, "following needs the module, because /proc has no events; "
					 "leave out --source=procfs");
	if (options->source == LIVE_PROCFS)
		return procfs_open(options->follow, NULL, ret);
	err = options->follow ? follow_open(options->buffer_size, !options->caller_beats, ret) :
				snapshot_open(options->buffer_size, ret);
	if (!err || options->source == LIVE_MODULE)
		return err;
	if (needs_module)
		return error_wrap(err, "following needs the module");
	return fall_back(err, options->follow, ret);
}

struct error *live_open(const struct live_options *options, struct source **ret)
{
	struct source *tasks = NULL;
	struct error *err = open_tasks(options, &tasks);

	if (err)
		return err;
	if (!options->no_containers)
		return containers_wrap(tasks, options->follow ? options->start_namer : NULL, ret);
	*ret = tasks;
	return NULL;
}
