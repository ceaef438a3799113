// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/usage.h"

#define BINS 512

static bool add_weight(struct table *weights, u64 key, u64 weight)
{
	return table_put(weights, key, table_get(weights, key) + weight);
}

/* Makes one bin of every two. */
static bool widen_bins(struct usage *usage)
{
	CLEANUP(table_deinit) struct table old = usage->weights;

	usage->weights = (struct table){ 0 };
	usage->shift++;
	table_for_each(slot, &old) {
		u64 key = table_key((u32)(slot->key >> 32), (u32)slot->key / 2);

		if (!add_weight(&usage->weights, key, slot->value))
			return false;
	}
	return true;
}

struct error *usage_add(struct usage *usage, const struct nsd_sample *sample,
			const struct task_state *state)
{
	u64 number = table_get(&usage->number_of_state, (uintptr_t)state), elapsed;

	if (!usage->states.len)
		usage->start = sample->header.timestamp;
	if (!number) {
		number = usage->states.len + 1;
		if (!vec_push(&usage->states, state) ||
		    !table_put(&usage->number_of_state, (uintptr_t)state, number))
			return error_oom();
	}
	elapsed = max(sample->header.timestamp, usage->start) - usage->start;
	while (elapsed >> usage->shift >= BINS)
		if (!widen_bins(usage))
			return error_oom();
	if (!add_weight(&usage->weights, table_key((u32)number - 1, (u32)(elapsed >> usage->shift)),
			sample_weight(sample)))
		return error_oom();
	return NULL;
}

void usage_deinit(struct usage *usage)
{
	vec_deinit(&usage->states);
	table_deinit(&usage->number_of_state);
	table_deinit(&usage->weights);
}

u64 usage_slice_start(const struct usage_chart *chart, size_t i)
{
	return chart->span.from + (u64)((double)profile_span_length(chart->span) * (double)i /
					(double)chart->nr_slices);
}

u64 usage_slice_recorded(const struct usage_chart *chart, size_t i)
{
	u64 from = usage_slice_start(chart, i), to = usage_slice_start(chart, i + 1);

	return to - from - model_unrecorded(chart->model, from, to);
}

/* In slices, like @from and @to. */
static double recorded_between(const struct usage_chart *chart, double slice, double from,
			       double to)
{
	u64 start = chart->span.from + (u64)(from * slice),
	    end = chart->span.from + (u64)(to * slice);
	u64 missing = chart->span.unrecorded ? model_unrecorded(chart->model, start, end) : 0;

	return missing && missing == end - start ? 0 : to - from - (double)missing / slice;
}

/* Shares a bin's weight among the slices that it overlaps, by their recorded time. */
static void spread(const struct usage *usage, const struct usage_chart *chart, u32 bin, u64 weight,
		   double *row)
{
	double count = (double)chart->nr_slices;
	double slice = (double)profile_span_length(chart->span) / count;
	double from =
		(double)(usage->start + ((u64)bin << usage->shift) - chart->span.from) / slice;
	double to = min(from + (double)(1ULL << usage->shift) / slice, count);
	double whole = to > from ? recorded_between(chart, slice, from, to) : 0;

	if (whole <= 0) {
		row[(size_t)min(from, count - 1)] += (double)weight;
		return;
	}
	for (size_t i = (size_t)from; (double)i < to; i++) {
		double start = max(from, (double)i), end = min(to, (double)i + 1);

		row[i] += (double)weight * recorded_between(chart, slice, start, end) / whole;
	}
}

void usage_fill_chart(const struct usage *usage, struct usage_chart *chart)
{
	table_for_each(slot, &usage->weights) {
		u64 row = table_get(&chart->row_of_state,
				    (uintptr_t)model_settle(usage->states.at[slot->key >> 32]));

		if (row)
			spread(usage, chart, (u32)slot->key, slot->value,
			       chart->weights + (row - 1) * chart->nr_slices);
	}
}
