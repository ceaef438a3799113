/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorder's consumer for top: it cuts the stream into intervals, each with its profile. */
#ifndef NSDUMP_CMD_NSDUMP_TOP_WINDOW_H
#define NSDUMP_CMD_NSDUMP_TOP_WINDOW_H

#include "profile/profile.h"
#include "record/consumer.h"

struct top_use {
	const struct task_state *state; /* not settled */
	u64 weight;
};

/* The time between two refreshes. All zeros is none. It keeps its window, and so the model. */
struct top_interval {
	struct top_window *window;
	/* Naming frames is slow, so it has only its model and scope until interval_name_frames(). */
	struct profile *profile;
	bool is_named;
	VEC(struct top_use) uses; /* of all that was sampled but idle CPUs, in scope or not */
	struct table use_of_state; /* an index of `uses`, plus 1 */
	u64 from, to;
	u64 lost_samples, lost_events; /* in gaps that reach into it; mappings count as events */
};

enum top_measure {
	TOP_CPU,
	TOP_EVENTS, /* the one that is sampled instead of the clock */
	TOP_WAITS,
	TOP_WALL,
};

struct top_settings {
	u64 length; /* of an interval */
	enum top_measure measure;
	u32 hidden_waits; /* as in a profile */
	u64 wait_period; /* as in the recorder's options */
};

static inline bool top_shows_waits(const struct top_settings *settings)
{
	return settings->measure == TOP_WAITS || settings->measure == TOP_WALL;
}

/* It forgets nothing, so it is replaced when it has grown: see watch.h. */
struct top_window {
	struct consumer consumer;
	struct top_settings settings;
	struct model *model;
	u64 last; /* the last interval ends at this time; TIME_MAX until the owner says */
	bool is_over; /* that interval has been taken */

	/* Private. */
	struct symbolizer *symbolizer;
	struct top_interval open, closed;
	struct buf part; /* of a wait */
	u64 reached; /* the latest time of a record */
	u64 kept; /* see window_size() */
	unsigned int users;
};

/* *@ret needs window_put() on failure too. */
struct error *window_create(const struct top_settings *settings, struct top_window **ret);
/* Gives up the creator's use of it. Takes NULL. */
void window_put(struct top_window *window);

/* The first interval starts at @time. Earlier samples are left out. */
void window_begin(struct top_window *window, u64 time);
/* Makes the last interval one that ends at @time or later, and returns its end. */
u64 window_end_after(struct top_window *window, u64 time);

/* Moves an interval that has ended, if there is one, to the empty @interval. */
struct error *window_take(struct top_window *window, struct top_interval *interval);
struct error *interval_name_frames(struct top_interval *interval);
void interval_deinit(struct top_interval *interval);

/* How much it holds, in units of a few hundred bytes. */
u64 window_size(const struct top_window *window);

#endif
