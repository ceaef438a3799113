// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/slowdown.h"

#include "base/text.h"
#include "model/ending.h"

/* Of the time in which the container was watched. Some pressure is normal on a busy machine. */
#define NOTICEABLE_THROTTLING 0.05
#define NOTICEABLE_PRESSURE 0.10
#define NOTICEABLE_USEC 100000

static const struct {
	enum cgroup_counter counter;
	const char *resource;
} pressures[] = {
	{ COUNTER_CPU_SOME, "a CPU" },
	{ COUNTER_MEMORY_SOME, "memory" },
	{ COUNTER_IO_SOME, "I/O" },
};

/* The counter's value if it is noticeable, else 0. */
static u64 noticeable(const struct cgroup_sum *sum, enum cgroup_counter counter, double share)
{
	u64 usec = cgroup_counters(&sum->stat)[counter];

	return usec >= NOTICEABLE_USEC && cgroup_sum_share(sum, counter) >= share ? usec : 0;
}

static u64 lost_to_throttling(const struct cgroup_sum *sum)
{
	/* A limit that it shares may have held back only its neighbours. */
	if (sum->stat.flags & NSD_CGROUP_INHERITED &&
	    cgroup_stat_knows(&sum->stat, COUNTER_CPU_SOME) &&
	    !noticeable(sum, COUNTER_CPU_SOME, NOTICEABLE_THROTTLING))
		return 0;
	return noticeable(sum, COUNTER_THROTTLED, NOTICEABLE_THROTTLING);
}

static int compare_slowdowns(const void *left, const void *right)
{
	const struct slowdown *a = left, *b = right;

	return compare(b->lost_usec, a->lost_usec) ?: compare(a->series, b->series);
}

bool slowdowns_find(const struct cgroup_usage *usage, struct slowdowns *list)
{
	vec_for_each(series, &usage->series) {
		u64 lost = lost_to_throttling(&series->total);

		for (size_t i = 0; i < ARRAY_SIZE(pressures); i++)
			lost = max(lost, noticeable(&series->total, pressures[i].counter,
						    NOTICEABLE_PRESSURE));
		if (lost &&
		    !vec_push(list, (struct slowdown){ .series = series, .lost_usec = lost }))
			return false;
	}
	vec_sort(list, compare_slowdowns);
	return true;
}

void slowdowns_deinit(struct slowdowns *list)
{
	vec_deinit(list);
}

static void add_throttling(struct buf *buf, const struct cgroup_sum *sum)
{
	double limit = cgroup_sum_limit(sum);

	buf_add_str(buf, " was throttled for ");
	ending_add_duration(buf, sum->stat.throttled_usec * NSEC_PER_USEC);
	buf_printf(buf, ", in %llu of %llu periods, by %s limit of %.3g core%s",
		   sum->stat.nr_throttled, sum->stat.nr_periods,
		   sum->stat.flags & NSD_CGROUP_INHERITED ? "a parent cgroup's" : "its", limit,
		   limit == 1 ? "" : "s");
}

void slowdown_add_text(struct buf *buf, const struct cgroup_series *series)
{
	CLEANUP(buf_deinit) struct buf label = { 0 };
	const struct cgroup_sum *sum = &series->total;
	bool throttled = lost_to_throttling(sum), waited = false;

	container_add_label(&label, series->container);
	text_add_printable(buf, buf_str(&label));
	if (throttled)
		add_throttling(buf, sum);
	for (size_t i = 0; i < ARRAY_SIZE(pressures); i++) {
		if (!noticeable(sum, pressures[i].counter, NOTICEABLE_PRESSURE))
			continue;
		if (!waited)
			buf_add_str(buf, throttled ? ". It was under pressure: it waited" :
						     " was under pressure: it waited");
		buf_printf(buf, "%s for %s %.0f%%%s", waited ? "," : "", pressures[i].resource,
			   100 * min(cgroup_sum_share(sum, pressures[i].counter), 1.0),
			   waited ? "" : " of the time");
		waited = true;
	}
	buf_add_char(buf, '.');
	buf->failed |= label.failed;
}

bool slowdowns_add_line(struct buf *buf, const struct slowdowns *list, size_t i)
{
	if (i >= list->len || i > SLOWDOWNS_SHOWN)
		return false;
	if (i < SLOWDOWNS_SHOWN || list->len == i + 1)
		slowdown_add_text(buf, list->at[i].series);
	else
		buf_printf(buf, "%zu more were throttled or under pressure; see nsdump stat.",
			   list->len - i);
	return true;
}
