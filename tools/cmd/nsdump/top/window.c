// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/nsdump/top/window.h"

#include "base/host_clock.h"
#include "profile/symbolizer.h"

#define UNIT_BYTES 256
/* Longer than the recorder holds a record back. Only a user's own tasks can be silent for so long. */
#define LONGEST_SILENCE (6 * NSEC_PER_SEC)
/* For the count of a loss, or a container's name, which come a moment after what they are about. */
#define LATE_NEWS (100 * NSEC_PER_MSEC)

/* A remainder before the window's end is not worth a refresh of its own. */
static u64 planned_end(const struct top_window *window)
{
	u64 from = window->open.from;

	return window->last - from < window->settings.length * 3 / 2 ?
		       window->last :
		       from + window->settings.length;
}

static struct error *open_profile(struct top_window *window)
{
	struct error *err = profile_create(window->symbolizer, false, &window->open.profile);

	if (!err)
		profile_choose_event(window->open.profile, window->settings.measure == TOP_WALL,
				     window->settings.hidden_waits);
	return err;
}

/* Until the one before it has been taken, an interval only gets longer. */
static struct error *close_if_due(struct top_window *window)
{
	struct top_interval *open = &window->open;

	if (open->from >= window->last || window->closed.profile ||
	    window->reached < planned_end(window))
		return NULL;
	open->to = min(window->reached, window->last);
	window->closed = *open;
	*open = (struct top_interval){ .from = open->to };
	return open_profile(window);
}

static bool add_use(struct top_interval *interval, const struct task_state *state, u64 weight)
{
	u64 number = table_get(&interval->use_of_state, (uintptr_t)state);

	if (number) {
		interval->uses.at[number - 1].weight += weight;
		return true;
	}
	return vec_push(&interval->uses, (struct top_use){ .state = state, .weight = weight }) &&
	       table_put(&interval->use_of_state, (uintptr_t)state, interval->uses.len);
}

static void add_loss(struct top_interval *interval, const struct nsd_lost *lost)
{
	*(lost->kind == NSD_LOST_SAMPLES ? &interval->lost_samples : &interval->lost_events) +=
		lost->count;
}

static struct error *add_sample(struct top_window *window, struct top_interval *interval,
				const struct nsd_sample *sample)
{
	const struct task_state *state;
	struct error *err = model_apply_sample(window->model, sample, &state);

	if (err || state->task == window->model->idle)
		return err;
	if (!add_use(interval, state, sample_weight(sample)))
		return error_oom();
	return profile_feed(interval->profile, window->model, &sample->header, state);
}

static struct error *add_wait(struct top_window *window, struct top_interval *interval, u64 to,
			      const struct nsd_sample *sample)
{
	const struct nsd_sample *part =
		interval->profile ? wait_clip(sample, interval->from, to, &window->part) : NULL;

	return part ? add_sample(window, interval, part) : window->part.failed ? error_oom() : NULL;
}

static struct error *take_sample(struct top_window *window, const struct nsd_sample *sample,
				 bool counts)
{
	if (sample_wait(sample))
		return add_wait(window, &window->closed, window->closed.to, sample) ?:
			       add_wait(window, &window->open, window->last, sample);
	if (!counts || window->settings.measure == TOP_WAITS)
		return NULL;
	return add_sample(window, &window->open, sample);
}

static struct error *add(struct consumer *consumer, const struct nsd_header *rec, bool *taken)
{
	struct top_window *window = container_of(consumer, struct top_window, consumer);
	const struct nsd_lost *lost = record_as(rec, nsd_lost);
	struct top_interval *open = &window->open;
	struct error *err;
	bool counts;

	window->reached = max(window->reached, rec->timestamp);
	err = close_if_due(window);
	if (err)
		return err;
	counts = window->reached >= open->from && rec->timestamp < window->last;
	if (rec->id == NSD_SAMPLE)
		return take_sample(window, record_as(rec, nsd_sample), counts);
	if (rec->id == NSD_LOST && counts)
		add_loss(open, lost);
	if (rec->id == NSD_LOST && lost->since < window->closed.to)
		add_loss(&window->closed, lost);
	window->kept += 1 + rec->size / UNIT_BYTES;
	return model_apply(window->model, rec) ?: symbolizer_feed(window->symbolizer, rec);
}

static struct error *update(struct consumer *consumer, bool flush)
{
	struct top_window *window = container_of(consumer, struct top_window, consumer);
	u64 now = host_now();

	if (now > window->reached + LONGEST_SILENCE)
		window->reached = now - LONGEST_SILENCE;
	return close_if_due(window);
}

struct error *window_create(const struct top_settings *settings, struct top_window **ret)
{
	static const struct consumer_ops ops = { .add = add, .update = update };
	/* A file that has not come yet must not be taken for the one at its path here. */
	static const struct symbol_options symbols = { .verified_only = true };
	struct top_window *window = malloc(sizeof(*window));

	*ret = window;
	if (!window)
		return error_oom();
	*window = (struct top_window){ .consumer = { .ops = &ops, .fd = -1, .caught_up = true },
				       .last = TIME_MAX,
				       .open.from = TIME_MAX,
				       .settings = *settings,
				       .users = 1 };
	return model_create(&window->model)				?:
		       symbolizer_create(&symbols, &window->symbolizer) ?:
									  open_profile(window);
}

void window_put(struct top_window *window)
{
	if (!window || --window->users)
		return;
	interval_deinit(&window->open);
	interval_deinit(&window->closed);
	symbolizer_destroy(window->symbolizer);
	model_destroy(window->model);
	buf_deinit(&window->part);
	free(window);
}

void window_begin(struct top_window *window, u64 time)
{
	window->open.from = time;
}

u64 window_end_after(struct top_window *window, u64 time)
{
	u64 end = planned_end(window);

	if (end < time)
		end += ((time - end) / window->settings.length + 1) * window->settings.length;
	return window->last = end;
}

struct error *window_take(struct top_window *window, struct top_interval *interval)
{
	/* The end of an interval lies in many waits, which are told up to a period later. */
	u64 delay = max(min((u64)LATE_NEWS, window->settings.length / 2),
			2 * window->settings.wait_period);

	if (!window->closed.profile || window->reached - window->closed.to < delay)
		return NULL;
	*interval = window->closed;
	interval->window = window;
	interval->profile->model = window->model;
	window->users++;
	window->closed = (struct top_interval){ 0 };
	window->is_over = interval->to == window->last;
	return close_if_due(window);
}

struct error *interval_name_frames(struct top_interval *interval)
{
	struct profile *profile = interval->profile;

	if (interval->is_named)
		return NULL;
	interval->is_named = true;
	return profile_finish(profile, profile->model, &profile->scope);
}

void interval_deinit(struct top_interval *interval)
{
	vec_deinit(&interval->uses);
	table_deinit(&interval->use_of_state);
	profile_destroy(interval->profile);
	window_put(interval->window);
	*interval = (struct top_interval){ 0 };
}

u64 window_size(const struct top_window *window)
{
	return window->kept + window->symbolizer->locations.len;
}
