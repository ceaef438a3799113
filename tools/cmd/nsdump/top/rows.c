// SPDX-License-Identifier: GPL-2.0-or-later
/* The tables of containers and of processes. */
#include "cmd/nsdump/top/rows.h"

#include <string.h>
#include <time.h>

#include "base/hash.h"
#include "model/ending.h"

/* Of a container, a process or everything. */
struct top_tally {
	u64 key;
	const struct task_state *state; /* of one of its tasks */
	u64 weight;
	u64 waits[WAIT_KINDS]; /* the parts of that */
	u64 alive, born, gone, failed;
	bool has_unknown_end;
	const struct task *last_failed;
};

struct top_tallies {
	VEC(struct top_tally) list;
	struct table by_key;
	struct top_tally spare; /* takes the counts when memory has run out */
	bool failed;
};

static void tallies_deinit(struct top_tallies *tallies)
{
	vec_deinit(&tallies->list);
	table_deinit(&tallies->by_key);
}

u64 rows_process_key(const struct task *leader)
{
	return hash_bytes(&leader->start_time, sizeof(leader->start_time), (u32)task_pid(leader));
}

/* The runs of a container are one. An ns_id would not do, since each model has its own. */
static u64 container_key(const struct profile *profile, const struct task_state *state)
{
	struct place_key place = profile_place_key(profile, state);
	const struct pidns *ns = state->task->ns;

	if (!ns->parent)
		place = (struct place_key){ .ns = !!profile_place_apart(profile, state),
					    .container = place.container };
	else if (!pidns_container(profile->model, ns))
		place.ns = ns->start_time;
	return hash_bytes(&place, sizeof(place), 0) | 1;
}

static struct top_tally *tally_of(struct top_tallies *tallies, const struct top_interval *interval,
				  enum top_level level, const struct task_state *state)
{
	const struct task *leader = state->task->leader;
	struct top_tally new = { .state = state };
	u64 number;

	new.key = level == TOP_CONTAINERS ? container_key(interval->profile, state) :
					    rows_process_key(leader);
	number = table_get(&tallies->by_key, new.key);
	if (number)
		return &tallies->list.at[number - 1];
	if (level == TOP_PROCESSES)
		new.state = task_state_at(leader, interval->to);
	tallies->failed |= !vec_push(&tallies->list, new) ||
			   !table_put(&tallies->by_key, new.key, tallies->list.len);
	return tallies->failed ? &tallies->spare : &tallies->list.at[tallies->list.len - 1];
}

static void count_process(struct top_tally *tally, const struct top_interval *interval,
			  const struct task *leader)
{
	struct ending ending = task_ending(leader, interval->to);

	tally->born += leader->start_time > interval->from;
	*(ending.kind == ENDING_NONE ? &tally->alive : &tally->gone) += 1;
	tally->has_unknown_end |= ending.kind == ENDING_UNKNOWN;
	if (!ending_failed(&ending))
		return;
	tally->failed++;
	if (!tally->last_failed || task_held_until(tally->last_failed) < ending.time)
		tally->last_failed = leader;
}

static bool shows_waits(const struct top_interval *interval)
{
	return top_shows_waits(&interval->window->settings);
}

static void count_stack(struct top_tallies *tallies, const struct top_interval *interval,
			enum top_level level, const struct profile_stack *stack)
{
	struct top_tally *tally = tally_of(tallies, interval, level,
					   profile_shown_stack(interval->profile, stack).state);

	tally->weight += stack->weight;
	tally->waits[stack->wait] += stack->weight;
}

/* Every process that lived at some moment of the interval, and every sample. */
static void count_all(struct top_tallies *tallies, const struct top_interval *interval,
		      enum top_level level)
{
	const struct profile *profile = interval->profile;
	const struct model *model = profile->model;

	vec_for_each(it, &model->tasks) {
		const struct task *task = *it;

		if (task == task->leader && task->start_time <= interval->to &&
		    task_held_until(task) > interval->from && !model_recorder_of(model, task) &&
		    scope_contains_process(model, &profile->scope, task, interval->to))
			count_process(tally_of(tallies, interval, level,
					       task_state_at(task, interval->to)),
				      interval, task);
	}
	/* The kind of a wait can depend on its frames' names. */
	if (shows_waits(interval)) {
		vec_for_each(stack, &profile->stacks)
			count_stack(tallies, interval, level, stack);
		return;
	}
	vec_for_each(use, &interval->uses) {
		struct profile_stack stack = { .state = model_settle(use->state),
					       .weight = use->weight };

		if (scope_contains(model, &profile->scope, stack.state))
			count_stack(tallies, interval, level, &stack);
	}
}

static bool counts_events(const struct top_interval *interval)
{
	return interval->window->settings.measure == TOP_EVENTS;
}

struct sheet_column rows_amount_column(const struct top_interval *interval)
{
	static const char *const titles[] = { [TOP_CPU] = "CPU%",
					      [TOP_EVENTS] = "RATE/S",
					      [TOP_WAITS] = "WAIT%",
					      [TOP_WALL] = "WALL%" };

	return (struct sheet_column){ .title = titles[interval->window->settings.measure],
				      .kind = SHEET_AMOUNT,
				      .least_width = 6 };
}

/* Events a second, or else a percentage of the time. */
static double amount_of(const struct top_interval *interval, u64 weight)
{
	return (counts_events(interval) ? NSEC_PER_SEC : 100.0) * (double)weight /
	       (double)(interval->to - interval->from);
}

void rows_put_amount(struct top_sheet *sheet, struct sheet_row *row,
		     const struct top_interval *interval, u64 weight)
{
	buf_printf(&sheet->cell, "%.*f", !counts_events(interval), amount_of(interval, weight));
	sheet_put(sheet, row, weight);
}

static void put_number(struct top_sheet *sheet, struct sheet_row *row, u64 number)
{
	if (number)
		buf_add_u64(&sheet->cell, number);
	else
		buf_add_char(&sheet->cell, '-');
	sheet_put(sheet, row, number);
}

static void put_text(struct top_sheet *sheet, struct sheet_row *row, const char *text)
{
	buf_add_str(&sheet->cell, text);
	sheet_put(sheet, row, 0);
}

/* The amount, and for waits the kind that has most of it. */
static void put_tally(struct top_sheet *sheet, struct sheet_row *row,
		      const struct top_interval *interval, const struct top_tally *tally)
{
	u32 most = 0;

	rows_put_amount(sheet, row, interval, tally->weight);
	for (u32 kind = 0; kind < WAIT_KINDS; kind++)
		most = tally->waits[kind] > tally->waits[most] ? kind : most;
	if (shows_waits(interval))
		put_text(sheet, row, tally->weight ? wait_name(most) : "");
}

static const char *name_of(const struct task_state *state)
{
	return profile_task_name(&(struct profile_stack){ .state = state });
}

static void add_container(struct top_sheet *sheet, const struct top_interval *interval,
			  const struct top_tally *tally)
{
	struct sheet_row row = { .key = tally->key, .has_ended = !tally->alive };

	row.event = tally->failed ? ROW_FAILED : row.has_ended && tally->gone ? ROW_GONE : ROW_BUSY;
	put_tally(sheet, &row, interval, tally);
	put_number(sheet, &row, tally->alive);
	put_number(sheet, &row, tally->born);
	put_number(sheet, &row, tally->gone);
	if (tally->has_unknown_end && !tally->failed)
		put_text(sheet, &row, "?");
	else
		put_number(sheet, &row, tally->failed);
	profile_add_places(&sheet->cell, interval->profile, tally->state);
	row.title = sheet_put(sheet, &row, 0);
	if (tally->last_failed) {
		struct ending ending = task_ending(tally->last_failed, interval->to);

		buf_printf(&sheet->cell, "%s: ", name_of(tally->last_failed->state));
		ending_add_text(&sheet->cell, &ending);
	}
	sheet_put(sheet, &row, 0);
	sheet_add_row(sheet, &row);
}

static void put_ids(struct top_sheet *sheet, struct sheet_row *row, const struct task *task,
		    enum top_ids ids)
{
	bool is_known = !(task->flags & NSD_TASK_NO_INNER);
	u32 last = task->ns->level;

	if (ids == IDS_HOST_AND_OWN || ids == IDS_HOST)
		put_number(sheet, row, (u32)max(task_pid(task), 0));
	if (ids == IDS_HOST_AND_OWN || ids == IDS_OWN)
		put_number(sheet, row,
			   is_known && (last || ids == IDS_OWN) ? (u32)task->ids[last].vpid : 0);
	if (ids != IDS_EVERY_LEVEL)
		return;
	for (u32 level = 0; level <= last; level++)
		buf_printf(&sheet->cell, task->ids[level].vpid > 0 ? "%s%d" : "%s?",
			   level ? "/" : "", task->ids[level].vpid);
	sheet_put(sheet, row, (u32)task_pid(task));
}

static void add_process(struct top_sheet *sheet, const struct top_interval *interval,
			const struct top_tally *tally, enum top_ids ids)
{
	const struct task *task = tally->state->task;
	struct ending ending = task_ending(task, interval->to);
	struct sheet_row row = { .key = tally->key, .has_ended = ending.kind != ENDING_NONE };

	row.event = tally->failed ? ROW_FAILED :
		    row.has_ended ? ROW_GONE :
		    tally->born	  ? ROW_BORN :
		    tally->weight ? ROW_BUSY :
				    ROW_QUIET;
	buf_printf(&sheet->cell, "%s %d", name_of(tally->state), task_pid(task));
	row.title = sheet_take_cell(sheet);
	put_tally(sheet, &row, interval, tally);
	put_ids(sheet, &row, task, ids);
	profile_add_places(&sheet->cell, interval->profile, tally->state);
	sheet_put(sheet, &row, 0);
	put_text(sheet, &row, name_of(tally->state));
	ending_add_text(&sheet->cell, &ending);
	if (!row.has_ended) {
		buf_add_str(&sheet->cell, tally->born ? "born" : "");
	} else if (tally->born && !ending.guessed) {
		buf_add_str(&sheet->cell, " after ");
		ending_add_duration(&sheet->cell, ending.time - task->start_time);
	}
	sheet_put(sheet, &row, 0);
	put_text(sheet, &row, tally->state->cmdline ?: "");
	sheet_add_row(sheet, &row);
}

static void set_columns(struct top_sheet *sheet, const struct top_interval *interval,
			enum top_level level, enum top_ids ids)
{
	static const struct sheet_column of_containers[] = {
		{ "PROCS", SHEET_AMOUNT },	    { "BORN", SHEET_AMOUNT },
		{ "GONE", SHEET_AMOUNT },	    { "FAILED", SHEET_AMOUNT },
		{ "CONTAINER", SHEET_TEXT, 0, 35 }, { "LAST FAILURE", SHEET_TEXT },
	};
	static const struct sheet_column after_ids[] = {
		{ "CONTAINER", SHEET_TEXT, 0, 22 },
		{ "NAME", SHEET_TEXT, 0, 25 },
		{ "EVENT", SHEET_TEXT },
		{ "COMMAND", SHEET_TEXT },
	};
	struct sheet_column *column = sheet->columns;

	*column++ = rows_amount_column(interval);
	if (shows_waits(interval))
		*column++ = (struct sheet_column){ .title = "MOSTLY",
						   .kind = SHEET_TEXT,
						   .least_width = 9 };
	if (level == TOP_CONTAINERS) {
		memcpy(column, of_containers, sizeof(of_containers));
		return;
	}
	if (ids != IDS_OWN)
		*column++ = (struct sheet_column){ .title = ids == IDS_EVERY_LEVEL ? "PIDS" : "PID",
						   .kind = SHEET_ID,
						   .least_width = 5 };
	if (ids == IDS_HOST_AND_OWN || ids == IDS_OWN)
		*column++ = (struct sheet_column){ .title = "VPID", .kind = SHEET_ID };
	memcpy(column, after_ids, sizeof(after_ids));
}

struct error *rows_make(struct top_sheet *sheet, const struct top_interval *interval,
			const struct top_view *view, enum top_ids ids)
{
	CLEANUP(tallies_deinit) struct top_tallies tallies = { 0 };

	if (view->level >= TOP_FUNCTIONS)
		return rows_make_functions(sheet, interval, view);
	set_columns(sheet, interval, view->level, ids);
	count_all(&tallies, interval, view->level);
	vec_for_each(tally, &tallies.list) {
		if (view->level == TOP_CONTAINERS)
			add_container(sheet, interval, tally);
		else if (!view->container ||
			 view->container == container_key(interval->profile, tally->state))
			add_process(sheet, interval, tally, ids);
	}
	return tallies.failed || sheet->failed ? error_oom() : NULL;
}

static void add_total(struct buf *buf, const struct top_interval *interval, double amount)
{
	enum top_measure measure = interval->window->settings.measure;

	if (measure == TOP_CPU)
		buf_printf(buf, "CPU %.1f%% of %ld%%, ", amount,
			   100 * sysconf(_SC_NPROCESSORS_ONLN));
	else if (measure == TOP_EVENTS)
		buf_printf(buf, "%.0f events a second, ", amount);
	else
		buf_printf(buf, "%.1f threads %s, ", amount / 100,
			   measure == TOP_WALL ? "busy" : "waiting");
}

void rows_add_summary(struct buf *buf, const struct top_interval *interval)
{
	u64 wall = model_to_clock(interval->profile->model, NSD_CLOCK_REALTIME, interval->to);
	CLEANUP(tallies_deinit) struct top_tallies tallies = { 0 };
	time_t seconds = (time_t)(wall / NSEC_PER_SEC);
	struct top_tally all = { 0 };
	struct tm clock = { 0 };

	count_all(&tallies, interval, TOP_CONTAINERS);
	vec_for_each(tally, &tallies.list) {
		all.weight += tally->weight;
		all.alive += tally->alive;
		all.born += tally->born;
		all.gone += tally->gone;
	}
	localtime_r(&seconds, &clock);
	buf_printf(buf, "%02d:%02d:%02d, last %.2f s: ", clock.tm_hour, clock.tm_min, clock.tm_sec,
		   (double)(interval->to - interval->from) / NSEC_PER_SEC);
	add_total(buf, interval, amount_of(interval, all.weight));
	buf_printf(buf, "%llu process%s, %llu born, %llu gone", all.alive,
		   all.alive == 1 ? "" : "es", all.born, all.gone);
	buf->failed |= tallies.failed;
}

void rows_add_losses(struct buf *buf, const struct top_interval *interval)
{
	if (interval->lost_samples || interval->lost_events)
		buf_printf(buf, "Lost samples: %llu. Lost events: %llu. The figures are too low.",
			   interval->lost_samples, interval->lost_events);
}
