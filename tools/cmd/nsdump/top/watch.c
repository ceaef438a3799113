// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/nsdump/top/watch.h"

#include <malloc.h>
#include <sys/eventfd.h>
#include <sys/wait.h>

#include "base/host_clock.h"

#define LONGEST_STEP (50 * NSEC_PER_MSEC)
#define SETTLING_TIME (10 * NSEC_PER_SEC)
/* Of window_size(): some megabytes. Below that, a new start would cost more than it saves. */
#define LEAST_GROWTH 32768

static struct error *feed_start(struct top_watch *watch, struct top_feed *feed)
{
	return window_create(&watch->settings, &feed->window) ?:
		       recorder_create(&watch->options, &feed->window->consumer, &feed->recorder);
}

static void feed_deinit(struct top_feed *feed)
{
	recorder_destroy(feed->recorder);
	window_put(feed->window);
	*feed = (struct top_feed){ 0 };
}

static struct error *feed_step(struct top_watch *watch, struct top_feed *feed, int wake_fd)
{
	struct error *err = recorder_step(feed->recorder, wake_fd, host_now() + LONGEST_STEP);

	if (err || feed->began || recorder_phase(feed->recorder) != RECORDER_RUNNING)
		return err;
	feed->began = host_now();
	if (feed == &watch->next)
		feed->began = window_end_after(watch->current.window, feed->began);
	window_begin(feed->window, feed->began);
	return NULL;
}

/* Whether it has doubled, and so is likely to hold more of the past than of the present. */
static bool has_grown(struct top_feed *feed, u64 time)
{
	u64 size = window_size(feed->window);

	if (time - feed->began < SETTLING_TIME)
		return false;
	feed->usual_size = feed->usual_size ?: size;
	return size - feed->usual_size > max(feed->usual_size, (u64)LEAST_GROWTH);
}

struct error *top_watch_step(struct top_watch *watch, int wake_fd, struct top_interval *interval)
{
	struct top_feed *current = &watch->current, *next = &watch->next;
	struct error *err = current->window ? NULL : feed_start(watch, current);
	/* Only one of two may wait: the new one, whose helpers have a whole system to read. */
	AUTO_CLOSE int ready = next->window ? eventfd(1, EFD_CLOEXEC) : -1;

	err = err ?: feed_step(watch, current, ready < 0 ? wake_fd : ready);
	if (!err && next->window)
		err = feed_step(watch, next, wake_fd);
	err = err ?: window_take(current->window, interval);
	if (err || !interval->profile)
		return err;
	/* Helpers that were ended without being waited for. */
	while (waitpid(-1, NULL, WNOHANG) > 0)
		;
	if (current->window->is_over) {
		feed_deinit(current);
		malloc_trim(0);
		*current = *next;
		*next = (struct top_feed){ 0 };
	} else if (!next->window && has_grown(current, interval->to)) {
		return feed_start(watch, next);
	}
	return NULL;
}

void top_watch_deinit(struct top_watch *watch)
{
	feed_deinit(&watch->current);
	feed_deinit(&watch->next);
}
