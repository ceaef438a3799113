// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/common/record_events.h"

#include <errno.h>
#include <string.h>

#include "cmd/common/cli.h"

/* The kernel lengthens a shorter one without a word. */
#define CLOCK_PERIOD_MIN 10000

static u64 period_of(const struct event_choice *choice, const struct perf_event_attr *attr)
{
	if (choice->count)
		return cli_number(perf_is_clock(attr) ? "-c of a clock" : "-c", choice->count,
				  perf_is_clock(attr) ? CLOCK_PERIOD_MIN : 1, INT64_MAX);
	return attr->type == PERF_TYPE_TRACEPOINT && !choice->has_frequency;
}

static struct error *add_event(struct event_choice *choice, const char *text, size_t len,
			       struct record_options *options)
{
	struct sampler_event event = { .name = intern_keep(&choice->names, text, len) };
	struct error *err;

	if (!event.name)
		return error_oom();
	if (!strcmp(event.name, NSD_OFF_CPU)) {
		choice->off_cpu = true;
		return NULL;
	}
	err = perf_parse_event(event.name, &event.attr);
	if (err && err->code == EINVAL)
		cli_usage("-e: %s", err->message);
	if (err)
		return err;
	for (size_t i = 0; i < options->nr_events; i++)
		if (perf_is_same_event(&options->events[i].attr, &event.attr))
			cli_usage("-e: %s is given twice", options->events[i].name);
	if (options->nr_events == SAMPLER_EVENTS_MAX)
		cli_usage("-e takes at most %d events", SAMPLER_EVENTS_MAX);
	event.period = period_of(choice, &event.attr);
	options->events[options->nr_events++] = event;
	return NULL;
}

struct error *event_choice_apply(struct event_choice *choice, u64 wait_period,
				 struct record_options *options)
{
	if (!choice->lists.len && !choice->count && !choice->off_cpu)
		return NULL;
	if (!options->frequency)
		cli_usage("--no-samples cannot go with -e, -c or --off-cpu");
	if (choice->count && choice->has_frequency)
		cli_usage("-c and -F cannot go together: each says how often to sample");
	vec_for_each(list, &choice->lists) {
		for (const char *at = *list, *end = NULL; !end || *end; at = end + 1) {
			struct error *err;

			end = strchrnul(at, ',');
			err = add_event(choice, at, (size_t)(end - at), options);
			if (err)
				return err;
		}
	}
	if (choice->count && !options->nr_events)
		cli_usage("-c needs an event of -e");
	options->wait_period = choice->off_cpu ? wait_period : 0;
	options->must_sample = true;
	return NULL;
}

void event_choice_deinit(struct event_choice *choice)
{
	vec_deinit(&choice->lists);
	intern_deinit(&choice->names);
}
