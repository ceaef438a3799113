// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/push/push.h"

#include "base/times.h"
#include "cmd/common/wait.h"

struct error *push_load(const struct push *push, const struct load_options *load,
			struct loaded_profile *lp)
{
	lp->load = *load;
	lp->load.every_match = true;
	lp->waits = push->waits;
	lp->timeline = true;
	lp->symbols = push->symbols;
	lp->symbols.binaries = (struct string_list){ 0 };
	vec_for_each(folder, &push->symbols.binaries)
		if (!vec_push(&lp->symbols.binaries, *folder))
			return error_oom();
	return load_profile(lp);
}

struct store_interval push_interval(struct push *push, const struct profile *profile,
				    struct window window)
{
	return (struct store_interval){
		.sender = &push->sender,
		.detail = push->detail,
		.labels = &push->labels,
		.profile = profile,
		.window = window,
		.wall_time = model_to_clock(profile->model, NSD_CLOCK_REALTIME, window.since),
	};
}

/* Intervals without a sample are passed over, since an input's times can be far apart. */
static struct error *send_intervals(struct push *push, const struct profile *profile,
				    struct window whole)
{
	bool has_wall = model_maps_clock(profile->model, NSD_CLOCK_REALTIME);
	u64 now = times_now(CLOCK_REALTIME), next = whole.since;
	struct error *err = NULL;

	if (!has_wall)
		cli_warn("the input does not record the wall clock, so it is sent as ending now");
	for (size_t i = 0; i < profile->samples.len && !err; i++) {
		u64 time = profile->samples.at[i].time;
		struct store_interval interval;
		struct window window;

		if (time < next)
			continue;
		window.since = time - (time - whole.since) % push->interval;
		/* A moment at the very end is no interval of its own. */
		window.until = whole.until - window.since <= push->interval ?
				       whole.until :
				       window.since + push->interval - 1;
		interval = push_interval(push, profile, window);
		if (!has_wall)
			interval.wall_time = now - min(now - 1, whole.until - window.since);
		err = interval_send(&interval);
		if (window.until == whole.until)
			break;
		next = window.until + 1;
	}
	return err;
}

struct error *push_capture(struct push *push)
{
	CLEANUP(loaded_profile_deinit) struct loaded_profile lp = { 0 };
	struct error *err = push_load(push, &push->load, &lp);
	struct window whole = lp.loaded.window;

	if (err)
		return err;
	load_profile_print_summary(lp.profile);
	if (!lp.profile->samples.len)
		return NULL;
	whole.since = min(whole.since, lp.profile->intake.first_time);
	whole.until = max(whole.until, lp.profile->intake.last_time);
	stop_on_signal();
	return send_intervals(push, lp.profile, whole);
}
