// SPDX-License-Identifier: LGPL-2.1-or-later
#include "live/live.h"

#include <errno.h>
#include <string.h>

#include "containers/source.h"
#include "live/cmdlines.h"
#include "live/stream.h"

/* In the order in which "auto" tries them. */
static const struct live_source *const sources[] = {
	&module_source,
	&bpf_source,
	&procfs_source,
};

bool live_source_parse(const char *text, const struct live_source **source)
{
	*source = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
		if (!strcmp(text, sources[i]->name))
			*source = sources[i];
	return *source || !strcmp(text, "auto");
}

const struct live_source *live_source_of(u32 kind)
{
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
		if (sources[i]->kind == kind)
			return sources[i];
	return NULL;
}

/* @cause, unless NULL, is why no better source is used. */
static struct error *open_stream(const struct live_source *from, const struct live_options *options,
				 const struct error *cause, struct source **ret)
{
	CLEANUP(buf_deinit) struct buf note = { 0 };

	if (cause)
		buf_printf(&note, "using %s, which %s: %s", from->title,
			   options->follow ? from->follow_lacks : from->dump_lacks, cause->message);
	return note.failed ? error_oom() : live_stream_open(from, options, buf_str(&note), ret);
}

/* The code stays that of the best source. Takes both errors over. */
static struct error *add_failure(struct error *earlier, const struct live_source *from,
				 struct error *err)
{
	struct error *both;

	if (!earlier)
		return err;
	both = error_new(earlier->code, "%s. Nor can %s be used: %s", earlier->message, from->title,
			 err->message);
	error_free(earlier);
	error_free(err);
	return both;
}

static struct error *open_tasks(const struct live_options *options, const struct live_source **used,
				struct source **ret)
{
	bool needs_events = options->follow && !options->follow_may_poll;
	const struct live_source *chosen = options->source;
	struct error *err = NULL;

	if (chosen && needs_events && !chosen->has_events)
		return error_new(EINVAL,
				 "following needs the module or BPF, because %s has no events; "
				 "leave out --source=%s",
				 chosen->title, chosen->name);
	*used = chosen;
	if (chosen)
		return open_stream(chosen, options, NULL, ret);
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		struct error *failure;

		if (needs_events && !sources[i]->has_events)
			continue;
		failure = open_stream(sources[i], options, err, ret);
		if (!failure) {
			*used = sources[i];
			error_free(err);
			return NULL;
		}
		err = add_failure(err, sources[i], failure);
	}
	return needs_events ? error_wrap(err, "following needs the module or BPF") : err;
}

struct error *live_open(const struct live_options *options, struct source **ret)
{
	struct source *tasks = NULL;
	const struct live_source *from = NULL;
	struct error *err = open_tasks(options, &from, &tasks);

	if (!err && options->follow && options->cmdlines && from->hold)
		err = cmdlines_wrap(from, tasks, &tasks);
	if (err)
		return err;
	if (!options->no_containers)
		return containers_wrap(tasks, options->follow ? options->start_namer : NULL, ret);
	*ret = tasks;
	return NULL;
}
