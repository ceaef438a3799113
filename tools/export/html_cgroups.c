// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/html_cgroups.h"

#include "profile/slowdown.h"

/* The page has the same order. */
static const enum cgroup_counter shown[] = {
	COUNTER_USAGE,	    COUNTER_THROTTLED,	 COUNTER_PERIODS, COUNTER_THROTTLED_PERIODS,
	COUNTER_CPU_SOME,   COUNTER_MEMORY_SOME, COUNTER_IO_SOME, COUNTER_MEMORY_HIGH,
	COUNTER_MEMORY_MAX, COUNTER_OOM_KILL,
};

static void add_slice(struct json *json, const struct html_index *index,
		      const struct cgroup_sum *slice)
{
	const struct nsd_cgroup_stat *stat = &slice->stat;

	json_open(json, NULL, '[');
	json_s64(json, NULL, (s64)(stat->since - index->lifetimes.first) / (s64)NSEC_PER_USEC);
	json_u64(json, NULL, slice->watched / NSEC_PER_USEC);
	buf_printf(json_value(json, NULL), "%.4g", cgroup_sum_limit(slice));
	json_u64(json, NULL, !!(stat->flags & NSD_CGROUP_INHERITED));
	for (size_t i = 0; i < ARRAY_SIZE(shown); i++) {
		if (cgroup_stat_knows(stat, shown[i]))
			json_u64(json, NULL, cgroup_counters(stat)[shown[i]]);
		else
			json_text(json, NULL, NULL);
	}
	json_close(json, ']');
}

static void add_series(struct json *json, const struct html_index *index,
		       const struct cgroup_series *series, u64 place, size_t rank)
{
	json_open(json_line(json), NULL, '{');
	json_u64(json, "place", place);
	json_u64(json, "slowed", rank);
	json_open(json, "readings", '[');
	vec_for_each(slice, &series->slices)
		if (slice->watched >= NSEC_PER_USEC)
			add_slice(json, index, slice);
	json_close(json, ']');
	json_close(json, '}');
}

void html_add_cgroups(struct json *json, const struct html_index *index,
		      const struct cgroup_usage *usage)
{
	CLEANUP(table_deinit) struct table places = { 0 }, ranks = { 0 };
	CLEANUP(slowdowns_deinit) struct slowdowns list = { 0 };
	CLEANUP(buf_deinit) struct buf line = { 0 };
	bool ok = slowdowns_find(usage, &list);

	json_open(json, "slowed", '[');
	for (size_t i = 0; slowdowns_add_line(&line, &list, i); i++, line.len = 0)
		json_text(json, NULL, buf_str(&line));
	json_close(json, ']');
	for (size_t i = 0; i < list.len; i++)
		ok = ok && table_put(&ranks, (uintptr_t)list.at[i].series, list.len - i);
	/* Backwards, so that the outermost of a container's places counts. */
	for (size_t i = index->places.len; i; i--)
		if (index->places.at[i - 1].container)
			ok = ok &&
			     table_put(&places, index->places.at[i - 1].container->lineage, i);
	json_open(json, "cgroups", '[');
	vec_for_each(series, &usage->series) {
		u64 number = table_get(&places, series->container->lineage);

		if (number)
			add_series(json, index, series, number - 1,
				   table_get(&ranks, (uintptr_t)series));
	}
	json_close(json, ']');
	json->buf->failed |= !ok || line.failed;
}
