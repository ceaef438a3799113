// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/common/load_events.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "capture/wait.h"
#include "live/live.h"

void event_chooser_deinit(struct event_chooser *chooser)
{
	table_deinit(&chooser->index);
	buf_deinit(&chooser->part);
}

/* NULL without memory. */
static struct loaded_event *event_of(struct event_chooser *chooser, u32 number, const char *name)
{
	u64 index = table_get(&chooser->index, number);
	struct loaded *loaded = chooser->loaded;
	struct loaded_event event = { .number = number };

	if (index)
		return &loaded->events.at[index - 1];
	event.name = intern_keep(&loaded->event_names, name, strlen(name));
	if (!event.name || !vec_push(&loaded->events, event) ||
	    !table_put(&chooser->index, number, loaded->events.len))
		return NULL;
	return &loaded->events.at[loaded->events.len - 1];
}

/* Each recorder of a journal numbers its own events, so there only the name tells them apart. */
struct error *event_chooser_declare(struct event_chooser *chooser,
				    const struct nsd_sample_event *event)
{
	u64 index = table_get(&chooser->index, event->number);
	const char *name = record_text(event, event->name);
	struct loaded *loaded = chooser->loaded;
	const char *old = index ? loaded->events.at[index - 1].name : "";

	if (*old ? strcmp(old, name) != 0 : !index && loaded->model->gaps.len) {
		table_remove(&chooser->index, event->number);
		for (size_t i = 0; i < loaded->events.len; i++)
			if (!strcmp(loaded->events.at[i].name, name))
				return table_put(&chooser->index, event->number, i + 1) ?
					       NULL :
					       error_oom();
	}
	return event_of(chooser, event->number, name) ? NULL : error_oom();
}

static bool is_wanted(const struct event_chooser *chooser, const struct loaded_event *event)
{
	const char *wanted = chooser->options->event, *rest;
	u32 source = chooser->loaded->model->info.source;

	/* Our own recordings have the first event that was asked for, not the first to happen. */
	if (!wanted)
		return !event->number || chooser->options->samples || !live_source_of(source) ||
		       !table_get(&chooser->index, 0);
	if (load_is_wall(chooser->options))
		return !strcmp(event->name, "cpu-clock") || !strcmp(event->name, "task-clock");
	/* "cycles" also picks "cycles:ppp", and "cycles:" only the one without modifiers. */
	rest = text_skip_prefix(event->name, wanted);
	if (rest)
		return !*rest || *rest == ':';
	rest = text_skip_prefix(wanted, event->name);
	return rest && !strcmp(rest, ":");
}

static const struct nsd_sample *part_in_window(struct event_chooser *chooser,
					       const struct nsd_sample *sample)
{
	const struct model *model = chooser->loaded->model;
	struct window window = chooser->loaded->window;
	u64 time = sample->header.timestamp;

	if (!sample_wait(sample) || chooser->options->whole_waits)
		return window.since <= time && time <= window.until ? sample : NULL;
	/* A sample that stands for many short waits can reach back beyond its task's birth. */
	if (time > window.until &&
	    model_last_holder(model, model->root, sample->tid, time) !=
		    model_last_holder(model, model->root, sample->tid, window.until))
		return NULL;
	return wait_clip(sample, window.since, window.until, &chooser->part);
}

/* Wall time is that of tasks, so it has the clock's samples without those of idle CPUs. */
static bool is_shown(const struct event_chooser *chooser, const struct nsd_sample *sample,
		     size_t index)
{
	bool is_chosen = chooser->chosen && index == chooser->loaded->chosen_event;

	return load_is_wall(chooser->options) ? sample_wait(sample) || (is_chosen && sample->tid) :
						is_chosen;
}

struct error *event_chooser_take(struct event_chooser *chooser, const struct nsd_sample **sample,
				 const struct task_state **state)
{
	struct loaded_event *event = event_of(chooser, (*sample)->number, "");
	struct loaded *loaded = chooser->loaded;
	u64 time = (*sample)->header.timestamp;
	const struct nsd_sample *whole = *sample;
	size_t index;

	if (!event)
		return error_oom();
	index = (size_t)(event - loaded->events.at);
	if (!event->sampled && !chooser->chosen && is_wanted(chooser, event)) {
		chooser->chosen = true;
		loaded->chosen_event = index;
	}
	event->sampled = true;
	*sample = part_in_window(chooser, whole);
	if (*sample != whole || chooser->options->every_event)
		loaded->model->info.last_time = max(loaded->model->info.last_time, time);
	if (!*sample)
		return chooser->part.failed ? error_oom() : NULL;
	event->samples++;
	return is_shown(chooser, *sample, index) ?
		       model_apply_sample(loaded->model, *sample, state) :
		       NULL;
}

static bool has_waits(const struct loaded *loaded)
{
	vec_for_each(event, &loaded->events)
		if (!strcmp(event->name, NSD_OFF_CPU))
			return true;
	return false;
}

struct error *event_chooser_settle(struct event_chooser *chooser)
{
	const struct load_options *options = chooser->options;
	CLEANUP(buf_deinit) struct buf names = { 0 };
	struct loaded *loaded = chooser->loaded;
	size_t others = 0;
	bool is_missing;

	if (!chooser->chosen)
		loaded->chosen_event = loaded->events.len;
	for (size_t i = 0; i < loaded->events.len; i++) {
		const struct loaded_event *event = &loaded->events.at[i];

		buf_printf(&names, "%s%s (%llu)", i ? ", " : "", event->name, event->samples);
		if (loaded->chosen_event == loaded->events.len && is_wanted(chooser, event))
			loaded->chosen_event = i;
		others += event->samples && i != loaded->chosen_event;
	}
	is_missing = loaded->chosen_event == loaded->events.len;
	if (load_is_wall(options) && (is_missing || !has_waits(loaded)))
		return error_new(ENOENT,
				 "--event " WALL_EVENT " needs cpu-clock and " NSD_OFF_CPU
				 ", as from nsdump record --off-cpu; the input has %s",
				 names.len ? buf_str(&names) : "no samples");
	if (options->event && is_missing)
		return error_new(ENOENT, "--event: the input has no event '%s'; it has %s",
				 options->event, names.len ? buf_str(&names) : "no samples");
	if (!options->event && others && !is_missing && !options->any_event &&
	    !options->every_event)
		cli_warn("showing the samples of %s; --event picks among %s%s",
			 loaded->events.at[loaded->chosen_event].name, buf_str(&names),
			 has_waits(loaded) ? ", or " WALL_EVENT " for on and off the CPU" : "");
	return NULL;
}

bool load_is_wall(const struct load_options *options)
{
	return options->event && !strcmp(options->event, WALL_EVENT);
}
