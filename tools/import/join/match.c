// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/join/match.h"

#include "live/live.h"

#include <errno.h>
#include <string.h>

/* A dying task is sampled for as long as it takes to free its memory. */
#define EXIT_DELAY (10 * NSEC_PER_SEC)
/* More than this between two ideas of when the machine started is another boot. */
#define SAME_BOOT (2 * NSEC_PER_SEC)
#define MAX_COMPARED 512 /* of each kind */

#define ADVICE "; record the two side by side, or give it alone with -i"

typedef VEC(const struct nsd_header *) record_list_t;

/* How well the samples' tasks fit one namespace, on one clock. */
struct match_score {
	const struct pidns *ns;
	u32 clock;
	u64 score;
	u32 agree; /* user tasks only: the kernel's threads are alike in every boot */
	u32 disagree;
	u32 impossible; /* of the latter, those that an unseen exec would not explain */
	u32 births_seen;
	u32 births_missed;
};

static s64 clock_offset(const struct join_capture *capture, u32 clock, u64 time)
{
	return clock == NSD_CLOCK_UNKNOWN ? capture->other_offset :
					    model_clock_offset(capture->model, clock, time);
}

u64 join_map_time(const struct join_capture *capture, u32 clock, u64 time)
{
	s64 mapped =
		(s64)(clock == NSD_CLOCK_UNKNOWN ? time - (u64)capture->other_offset :
						   model_from_clock(capture->model, clock, time));

	return mapped < 0 ? 0 : (u64)mapped;
}

bool join_covers(const struct join_capture *capture, u64 time)
{
	const struct stream_info *info = &capture->model->info;
	const struct live_source *live = live_source_of(info->source);

	return info->flags & NSD_STREAM_FOLLOW && (!live || live->has_events) &&
	       time >= info->first_time && (!capture->ended || time <= info->last_time);
}

static u64 distance(u64 a, u64 b)
{
	return a > b ? a - b : b - a;
}

const struct task *join_holder(const struct join_capture *capture, const struct pidns *ns, s32 id,
			       u64 time, bool born)
{
	const struct task *task = model_last_holder(capture->model, ns, id, time);
	u64 until = task ? task_held_until(task) : 0;

	if (task && (born ? until >= time && time - task->start_time <= JOIN_BIRTH_DELAY :
			    until >= time || time - until <= EXIT_DELAY))
		return task;
	task = model_last_holder(capture->model, ns, id, time + JOIN_SKEW);
	return task && distance(task->start_time, time) <= JOIN_SKEW ? task : NULL;
}

/* /proc, which perf reads, adds a worker's present work to its name. */
static bool is_named(const struct task_state *state, const char *name)
{
	size_t len = strlen(state->name);

	if (state->task->type == NSD_TYPE_KERNEL && len)
		return !strncmp(state->name, name, min(len, strlen(name)));
	/* perf script's columns do not keep spaces at the ends of a name. */
	while (len && state->name[len - 1] == ' ' && !name[len - 1])
		len--;
	return !strncmp(state->name, name, len) && !name[len];
}

static bool was_ever_named(const struct task *task, const char *name)
{
	const struct task_state *state = task->state;

	for (unsigned int i = 0; state && i < MAX_COMPARED; i++, state = state->older)
		if (is_named(state, name))
			return true;
	return false;
}

bool join_resembles(const struct task *task, const struct pidns *ns, const struct nsd_task *rec)
{
	if (!*rec->name || !*task->state->name || was_ever_named(task, rec->name))
		return true;
	return task->type != NSD_TYPE_KERNEL &&
	       (!rec->ppid || task_parentage_at(task, TIME_MAX)->vppid[ns->level] == rec->ppid);
}

static bool is_complete(const struct join_capture *capture, u64 time)
{
	const struct stream_info *info = &capture->model->info;

	return join_covers(capture, time) && !info->lost_events && !info->damaged_bytes;
}

static void score_record(const struct join_capture *capture, const struct nsd_header *header,
			 bool timeless, struct match_score *fit)
{
	const struct nsd_task *rec = record_task(header);
	u64 time = join_map_time(capture, fit->clock, header->timestamp);
	bool born = header->id == NSD_FORK;
	const struct task *task =
		timeless ? model_last_holder(capture->model, fit->ns, rec->tid, TIME_MAX) :
			   join_holder(capture, fit->ns, rec->tid, time, born);

	if (!task) {
		fit->births_missed += born && is_complete(capture, time);
	} else if (rec->pid_ns && task->ns->inum && rec->pid_ns != task->ns->inum) {
		fit->disagree++;
		fit->impossible++;
	} else if (born) {
		fit->births_seen++;
		fit->agree++;
		/* Twin containers differ only in when their tasks are born. */
		for (u64 limit = JOIN_BIRTH_DELAY; limit > 10 * NSEC_PER_USEC; limit /= 4)
			fit->score += distance(task->start_time, time) <= limit;
	} else if (was_ever_named(task, rec->name)) {
		fit->agree += task->type != NSD_TYPE_KERNEL;
		fit->score += 2 + (task->start_time <= time && time <= task->ended &&
				   is_named(task_state_at(task, time), rec->name));
	} else if (header->id == NSD_TASK && *task->state->name) {
		fit->disagree++;
		fit->impossible +=
			is_complete(capture, time) || !join_resembles(task, fit->ns, rec);
	}
}

static bool collect_task_records(const struct buf *opening, record_list_t *records)
{
	const struct nsd_header *rec;
	size_t found = 0, events = 0;

	for (size_t at = 0; at < opening->len; at += rec->size) {
		const struct nsd_task *task;

		rec = (const void *)(opening->data + at);
		task = record_task(rec);
		if (!task || rec->id == NSD_EXIT || (!*task->name && rec->id != NSD_FORK))
			continue;
		/* A large machine has more kernel threads than are worth comparing. */
		if (rec->id == NSD_TASK && task->type == NSD_TYPE_KERNEL &&
		    found > MAX_COMPARED / 8)
			continue;
		if ((rec->id == NSD_TASK ? found++ : events++) < MAX_COMPARED &&
		    !vec_push(records, rec))
			return false;
	}
	return true;
}

static struct error *compare_text(const char *what, const char *theirs, const char *ours)
{
	if (!*theirs || !*ours || !strcmp(theirs, ours))
		return NULL;
	return error_new(EXDEV,
			 "is from a different boot or machine than the capture: its %s is %s, "
			 "and the capture's %s" ADVICE,
			 what, theirs, ours);
}

static struct error *check_boot(const struct join_capture *capture,
				const struct nsd_stream_start *start)
{
	const struct stream_info *info = &capture->model->info;
	u64 time = join_map_time(capture, start->clock, start->header.timestamp);
	s64 offset = clock_offset(capture, start->clock, time);
	u64 apart = (u64)start->realtime_offset + (u64)offset -
		    (u64)model_clock_offset(capture->model, NSD_CLOCK_REALTIME, time);
	struct error *err = compare_text("kernel", record_text(start, start->kernel_release),
					 info->kernel_release);

	if (!err)
		err = compare_text("boot id", record_text(start, start->boot_id), info->boot_id);
	apart = min(apart, -apart);
	if (err || !(start->flags & info->flags & NSD_STREAM_HAS_REALTIME) ||
	    (!offset && start->clock != NSD_CLOCK_MONOTONIC) || apart <= SAME_BOOT)
		return err;
	return error_new(EXDEV,
			 "is from a different boot than the capture: by the wall clock, the "
			 "two started %llu seconds apart" ADVICE,
			 apart / NSEC_PER_SEC);
}

static struct error *check_best_fit(const struct match_score *best, const struct pidns *tied)
{
	if ((best->disagree > best->agree && (best->impossible || best->disagree > 2)) ||
	    (best->births_missed > 1 && !best->births_seen))
		return error_new(EXDEV, "its tasks are not those of the capture, so it is from a "
					"different boot, or from a PID namespace that the capture "
					"does not show" ADVICE);
	if (tied)
		return error_new(ENOTUNIQ,
				 "its ids fit both pid:[%u] and pid:[%u], so it is not clear where "
				 "perf ran; record with 'perf record --namespaces', or take the "
				 "capture inside that namespace",
				 best->ns->inum, tied->inum);
	return NULL;
}

/* Level 0 and the first clock win a tie. */
static struct error *choose_best_fit(const struct join_capture *capture,
				     const record_list_t *records, const u32 *clocks,
				     size_t nr_clocks, struct join_match *match)
{
	struct match_score best = { 0 };
	const struct pidns *tied = NULL;

	vec_for_each(ns, &capture->model->namespaces) {
		for (size_t i = 0; i < nr_clocks; i++) {
			struct match_score fit = { .ns = *ns, .clock = clocks[i] };

			vec_for_each(header, records)
				score_record(capture, *header, match->timeless, &fit);
			if (best.ns && (*ns)->level && fit.disagree >= fit.agree)
				continue;
			if (!best.ns || fit.score > best.score) {
				best = fit;
				tied = NULL;
				match->clock_assumed = false;
			} else if (fit.score == best.score && *ns == best.ns) {
				match->clock_assumed = true;
			} else if (fit.score == best.score && best.ns->level) {
				tied = *ns;
			}
		}
	}
	match->ns = best.ns ? best.ns : capture->model->root;
	match->clock = best.clock;
	/* On a clock that cannot be mapped, births are bound to be missed. */
	if (best.clock != NSD_CLOCK_MONOTONIC && !clock_offset(capture, best.clock, TIME_MAX))
		best.births_missed = 0;
	return check_best_fit(&best, tied);
}

struct error *join_match(const struct join_capture *capture, const struct buf *opening,
			 struct join_match *match)
{
	const struct nsd_stream_start *start = (const void *)opening->data;
	bool unnamed = start->clock == NSD_CLOCK_UNKNOWN && start->source != NSD_SOURCE_PERF_DATA;
	const u32 clocks[] = { unnamed ? NSD_CLOCK_LOCAL : start->clock, NSD_CLOCK_MONOTONIC };
	struct error *err = check_boot(capture, start);
	record_list_t records = { 0 };

	if (!err && !collect_task_records(opening, &records))
		err = error_oom();
	if (!err)
		err = choose_best_fit(capture, &records, clocks, unnamed ? 2 : 1, match);
	vec_deinit(&records);
	return err;
}
