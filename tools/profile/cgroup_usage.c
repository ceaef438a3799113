// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/cgroup_usage.h"

#include <errno.h>
#include <string.h>

#include "model/image.h"
#include "model/scope_containers.h"

#define MOST_SLICES 2000000
#define MOST_READINGS 1024 /* of one container, with STEP_OF_READINGS */

double cgroup_sum_share(const struct cgroup_sum *sum, enum cgroup_counter counter)
{
	return sum->watched ? (double)cgroup_counters(&sum->stat)[counter] * NSEC_PER_USEC /
				      (double)sum->watched :
			      0;
}

double cgroup_sum_limit(const struct cgroup_sum *sum)
{
	return sum->stat.period_usec ? (double)sum->stat.quota_usec / sum->stat.period_usec : 0;
}

/* A record's id tells a sum from an empty one. @more is not the earlier. */
static void sum_add(struct cgroup_sum *sum, const struct cgroup_sum *more)
{
	struct nsd_cgroup_stat *stat = &sum->stat;

	if (!stat->header.id) {
		*sum = *more;
		return;
	}
	stat->until = max(stat->until, more->stat.until);
	stat->known |= more->stat.known;
	stat->flags |= more->stat.flags & NSD_CGROUP_PART;
	for (int i = 0; i < CGROUP_COUNTERS; i++)
		cgroup_counters(stat)[i] += cgroup_counters(&more->stat)[i];
	if (more->stat.known && more->most_throttled >= sum->most_throttled) {
		sum->most_throttled = more->most_throttled;
		stat->quota_usec = more->stat.quota_usec;
		stat->period_usec = more->stat.period_usec;
		stat->flags &= ~NSD_CGROUP_INHERITED;
		stat->flags |= more->stat.flags & NSD_CGROUP_INHERITED;
	}
	sum->watched += more->watched;
	sum->runs += more->runs;
	sum->missed_ends += more->missed_ends;
}

static struct cgroup_sum sum_of(const struct nsd_cgroup_stat *stat, bool begins_run)
{
	return (struct cgroup_sum){ .stat = *stat,
				    .watched = stat->until - stat->since,
				    .most_throttled = stat->throttled_usec,
				    .runs = begins_run,
				    .missed_ends = !!(stat->flags & NSD_CGROUP_MISSED) };
}

u64 cgroup_usage_slice_at(const struct cgroup_usage *usage, u64 time)
{
	return (time - min(time, usage->origin)) / usage->step;
}

static bool belong_together(const struct cgroup_usage *usage, const struct cgroup_series *series,
			    const struct cgroup_sum *a, const struct cgroup_sum *b)
{
	if (usage->step != STEP_OF_READINGS)
		return cgroup_usage_slice_at(usage, a->stat.since) ==
		       cgroup_usage_slice_at(usage, b->stat.since);
	return a->stat.until == b->stat.since && (!b->watched || a->watched <= series->least_slice);
}

static bool add_slice(struct cgroup_usage *usage, struct cgroup_series *series,
		      struct cgroup_sum slice)
{
	struct cgroup_sum *last =
		series->slices.len ? &series->slices.at[series->slices.len - 1] : NULL;

	if (last && belong_together(usage, series, last, &slice)) {
		sum_add(last, &slice);
		return true;
	}
	slice.runs = max(slice.runs, 1U);
	usage->nr_slices++;
	return vec_push(&series->slices, slice);
}

/* Joins neighbours, so that a week takes no more memory than an hour. */
static void coarsen(struct cgroup_usage *usage, struct cgroup_series *series)
{
	size_t count = series->slices.len;

	series->least_slice = series->total.watched / (MOST_READINGS / 2);
	series->slices.len = 0;
	usage->nr_slices -= count;
	for (size_t i = 0; i < count; i++)
		add_slice(usage, series, series->slices.at[i]);
}

static struct error *add_slices(struct cgroup_usage *usage, struct cgroup_series *series,
				const struct nsd_cgroup_stat *stat, bool begins_run)
{
	u64 from = stat->since;

	if (usage->step == STEP_OF_READINGS) {
		if (series->slices.len && series->slices.len % MOST_READINGS == 0)
			coarsen(usage, series);
		return add_slice(usage, series, sum_of(stat, begins_run)) ? NULL : error_oom();
	}
	do {
		u64 left = usage->step - (from - min(from, usage->origin)) % usage->step;
		struct nsd_cgroup_stat part = *stat;

		cgroup_stat_clip(&part, from, from + min(left, stat->until - from));
		/* Memory events are known by the reading's end. */
		if (part.until < stat->until)
			memset(cgroup_counters(&part) + COUNTER_MEMORY_LOW, 0,
			       (CGROUP_COUNTERS - COUNTER_MEMORY_LOW) * sizeof(u64));
		if (usage->nr_slices >= MOST_SLICES)
			return error_new(E2BIG,
					 "--interval would give over %d rows; make it longer, or "
					 "narrow the window with --since",
					 MOST_SLICES);
		if (!add_slice(usage, series, sum_of(&part, begins_run && from == stat->since)))
			return error_oom();
		from = part.until;
	} while (from < stat->until);
	return NULL;
}

static struct error *add_reading(struct cgroup_usage *usage, struct cgroup_series *series,
				 struct nsd_cgroup_stat stat)
{
	bool has_length = stat.since < stat.until, begins_run = !series->run_is_counted;
	struct cgroup_sum sum;

	if (stat.until < usage->window.since || stat.since > usage->window.until)
		return NULL;
	cgroup_stat_clip(&stat, usage->window.since, usage->window.until);
	if (stat.since == stat.until && (has_length || !(stat.flags & NSD_CGROUP_MISSED)) &&
	    !stat.usage_usec)
		return NULL;
	sum = sum_of(&stat, begins_run);
	sum_add(&series->total, &sum);
	series->run_is_counted = true;
	return usage->step ? add_slices(usage, series, &stat, begins_run) : NULL;
}

/* What has not changed has no record. */
static struct error *add_quiet_time(struct cgroup_usage *usage, struct cgroup_series *series,
				    u64 until)
{
	struct nsd_cgroup_stat quiet = series->last;

	if (!series->is_watched || until <= quiet.until)
		return NULL;
	memset(cgroup_counters(&quiet), 0, CGROUP_COUNTERS * sizeof(u64));
	quiet.flags &= NSD_CGROUP_INHERITED;
	quiet.since = quiet.until;
	quiet.until = until;
	/* Nothing is estimated in a part of this. */
	quiet.since = max((u64)quiet.since, usage->window.since);
	quiet.until = min((u64)quiet.until, usage->window.until);
	return quiet.since < quiet.until ? add_reading(usage, series, quiet) : NULL;
}

static struct error *take_stat(struct cgroup_usage *usage, struct nsd_cgroup_stat stat)
{
	u64 key = cgroup_stat_key(&stat), number = table_get(&usage->by_key, key);
	struct cgroup_series *series;
	struct error *err;

	if (!number && (!vec_push(&usage->series, (struct cgroup_series){ 0 }) ||
			!table_put(&usage->by_key, key, number = usage->series.len)))
		return error_oom();
	series = &usage->series.at[number - 1];
	/* No time counts twice, whatever the input says. */
	stat.since = max(stat.since, series->last.until);
	stat.until = max(stat.until, stat.since);
	err = add_quiet_time(usage, series, stat.since) ?: add_reading(usage, series, stat);
	series->last = stat;
	series->is_watched = !(stat.flags & NSD_CGROUP_LAST);
	series->run_is_counted &= series->is_watched;
	return err;
}

static struct error *end_watches(struct cgroup_usage *usage, bool ends_runs)
{
	struct error *err = NULL;

	vec_for_each(series, &usage->series) {
		err = err ?: add_quiet_time(usage, series, usage->last_round);
		series->is_watched = false;
		series->run_is_counted &= !ends_runs;
	}
	return err;
}

struct error *cgroup_usage_feed(struct cgroup_usage *usage, const struct model *model,
				struct window window, const struct nsd_header *rec)
{
	const struct nsd_cgroup_round *round = record_as(rec, nsd_cgroup_round);

	if (rec->id == NSD_STREAM_START) {
		usage->window = window;
		usage->origin = max(window.since, (u64)rec->timestamp);
	} else if (rec->id == NSD_CGROUP_ROUND) {
		usage->last_round = round->until;
		usage->period = max(usage->period, (u64)round->period);
	} else if (rec->id == NSD_CGROUP_STAT) {
		return take_stat(usage, *record_as(rec, nsd_cgroup_stat));
	} else if (cgroup_watches_end_at(rec)) {
		return end_watches(usage, rec->id == NSD_RESUME &&
						  model->gaps.at[model->gaps.len - 1].reboot);
	}
	return NULL;
}

static int compare_starts(const void *left, const void *right)
{
	const struct cgroup_series *a = left, *b = right;

	return compare(a->total.stat.since, b->total.stat.since);
}

static int compare_use(const void *left, const void *right)
{
	const struct cgroup_series *a = left, *b = right;

	return compare(b->total.stat.usage_usec, a->total.stat.usage_usec) ?:
		       strcmp(container_label(a->container), container_label(b->container));
}

static bool add_run(struct cgroup_usage *usage, struct cgroup_series *series,
		    const struct cgroup_series *run)
{
	bool ok = true;

	series->several_ids |= strcmp(series->container->id, run->container->id) != 0;
	series->several_images |= !have_same_image(series->container, run->container);
	series->container = run->container;
	sum_add(&series->total, &run->total);
	vec_for_each(slice, &run->slices)
		ok = ok && add_slice(usage, series, *slice);
	return ok;
}

/* Leaves one series for each of the selected names. @by_lineage gets 1 + its index. */
static bool join_runs(struct cgroup_usage *usage, const struct table *selected,
		      struct table *by_lineage)
{
	size_t kept = 0;
	bool ok = true;

	vec_sort(&usage->series, compare_starts);
	vec_for_each(it, &usage->series) {
		struct cgroup_series run = *it;
		u64 number;

		run.container = table_get_ptr(selected, cgroup_stat_key(&run.last));
		if (!run.container || !run.total.stat.header.id) {
			vec_deinit(&run.slices);
		} else if ((number = table_get(by_lineage, run.container->lineage))) {
			ok = ok && add_run(usage, &usage->series.at[number - 1], &run);
			vec_deinit(&run.slices);
		} else {
			usage->series.at[kept++] = run;
			ok = ok && table_put(by_lineage, run.container->lineage, kept);
		}
	}
	usage->series.len = kept;
	return ok;
}

static int compare_labels(const void *left, const void *right)
{
	const struct container *const *a = left, *const *b = right;

	return strcmp(container_label(*a), container_label(*b));
}

struct error *cgroup_usage_finish(struct cgroup_usage *usage, const struct model *model,
				  const struct scope *scope)
{
	CLEANUP(table_deinit) struct table selected = { 0 }, by_lineage = { 0 };
	struct error *err = end_watches(usage, true);

	if (err || (!usage->period && !usage->series.len))
		return err;
	if (!scope_list_containers(model, scope, &selected) ||
	    !join_runs(usage, &selected, &by_lineage))
		return error_oom();
	table_for_each(slot, &selected) {
		const struct container *container = slot->pointer;

		if (!table_get(&by_lineage, container->lineage) &&
		    (!table_put(&by_lineage, container->lineage, 1) ||
		     !vec_push(&usage->unread, container)))
			return error_oom();
	}
	vec_sort(&usage->series, compare_use);
	vec_sort(&usage->unread, compare_labels);
	return NULL;
}

void cgroup_usage_deinit(struct cgroup_usage *usage)
{
	vec_for_each(series, &usage->series)
		vec_deinit(&series->slices);
	vec_deinit(&usage->series);
	vec_deinit(&usage->unread);
	table_deinit(&usage->by_key);
}
