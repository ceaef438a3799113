// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/join/notes.h"

#include <string.h>

#define FOLLOW_ADVICE "keep 'nsdump-read --follow' running for as long as perf does"

static double seconds(u64 ns)
{
	return (double)ns / NSEC_PER_SEC;
}

static const char *unmapped_clock(const struct join_capture *capture, u32 clock)
{
	if (model_maps_clock(capture->model, clock))
		return NULL;
	if (clock == NSD_CLOCK_LOCAL)
		return "perf's default clock, the scheduler's, which only the module can map";
	if (clock == NSD_CLOCK_BOOTTIME)
		return "CLOCK_BOOTTIME, which the capture cannot map";
	if (clock == NSD_CLOCK_REALTIME)
		return "CLOCK_REALTIME, which the capture cannot map";
	if (clock == NSD_CLOCK_UNKNOWN && !capture->other_offset)
		return "a clock, such as CLOCK_MONOTONIC_RAW or CLOCK_TAI, that cannot be mapped";
	return NULL;
}

static void explain_clock(const struct join_rewrite *rw, const char *name, u64 time)
{
	const char *clock = unmapped_clock(rw->capture, rw->match->clock);
	u64 local = (u64)model_clock_offset(rw->capture->model, NSD_CLOCK_LOCAL, time);

	if (rw->match->timeless)
		record_put_note(
			rw->out, time,
			"%s: has no times, so its samples count under each task's last name; "
			"those of reused ids were left unjoined: %llu",
			name, rw->ambiguous);
	else if (clock && rw->match->clock_assumed)
		record_put_note(
			rw->out, time,
			"%s: does not name its clock, and only the module can map perf's default "
			"one; its times were taken for CLOCK_MONOTONIC, as from 'perf record -k mono'",
			name);
	else if (clock)
		record_put_note(rw->out, time,
				"%s: its times are on %s; they were taken for CLOCK_MONOTONIC, so "
				"short-lived tasks may be confused; use 'perf record -k mono'",
				name, clock);
	else if (rw->match->clock_assumed && min(local, -local) > NSEC_PER_MSEC)
		record_put_note(
			rw->out, time,
			"%s: does not name its clock; it was taken for perf's default, which "
			"is %.3f s from CLOCK_MONOTONIC; use 'perf script --header'",
			name, seconds(min(local, -local)));
}

static void explain_times(const struct join_rewrite *rw, const struct join_summary *summary,
			  u64 time)
{
	const struct stream_info *info = &rw->capture->model->info;
	bool after = summary->first_time > info->last_time;

	if (rw->match->timeless || !rw->uncovered)
		return;
	if (after || summary->last_time < info->first_time)
		record_put_note(
			rw->out, time,
			"%s: its times do not overlap the capture's: they lie %.3f s %s it, so "
			"the join holds only if this is the same boot and no id was reused; " FOLLOW_ADVICE,
			summary->name,
			seconds(after ? summary->first_time - info->last_time :
					info->first_time - summary->last_time),
			after ? "after" : "before");
	else
		record_put_note(rw->out, time,
				"%s: %llu of %llu samples were taken while the capture was not "
				"following births and exits; " FOLLOW_ADVICE,
				summary->name, rw->uncovered, rw->samples);
}

void join_put_notes(const struct join_rewrite *rw, const struct join_summary *summary, u64 time)
{
	const char *hostname = record_text(summary->start, summary->start->hostname);
	const struct stream_info *info = &rw->capture->model->info;
	const struct pidns *ns = rw->match->ns;
	const char *name = summary->name;

	if (ns->level)
		record_put_note(rw->out, time,
				"%s: perf ran inside pid:[%u], at level %u, and its ids were "
				"translated from there",
				name, ns->inum, ns->level);
	else if (*hostname && *info->hostname && strcmp(hostname, info->hostname) != 0)
		record_put_note(
			rw->out, time,
			"%s: is from the host '%s' and the capture from '%s'; the join holds "
			"only if these are one machine",
			name, hostname, info->hostname);
	explain_clock(rw, name, time);
	explain_times(rw, summary, time);
	if (rw->capture->own_samples)
		record_put_note(rw->out, time,
				"the capture's own %llu samples were left out in favour of %s",
				rw->capture->own_samples, name);
	if (rw->without_id)
		record_put_note(rw->out, time,
				"%s: %llu of %llu samples name no task, as when it had been reaped",
				name, rw->without_id, rw->samples);
	if (rw->unknown)
		record_put_note(
			rw->out, time, "%s: %llu of %llu samples (%.1f%%) are of tasks %s", name,
			rw->unknown, rw->samples, 100.0 * (double)rw->unknown / (double)rw->samples,
			ns->level ? "outside that namespace or unknown to the capture, or of "
				    "idle CPUs" :
				    "that the capture does not know, so their inner ids "
				    "and namespaces are missing");
}
