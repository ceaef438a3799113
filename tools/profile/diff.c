// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/diff.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "profile/lasting_names.h"
#include "profile/noise.h"

#define HEAVIEST_WAIT (50 * NSEC_PER_MSEC)
#define NO_KEY ((struct diff_key){ DIFF_NO_NAME, DIFF_NO_NAME, DIFF_NO_NAME, DIFF_NO_NAME })

struct matching {
	struct diff *diff;
	struct intern place_keys, row_keys, node_keys;
	struct buf text;
	bool failed;

	/* Of the side that is being added. */
	enum diff_when when;
	struct table place_of_state; /* its name, plus 1 */
	struct diff_key *key_of_function; /* by function_id */
};

static void matching_deinit(struct matching *matching)
{
	intern_deinit(&matching->place_keys);
	intern_deinit(&matching->row_keys);
	intern_deinit(&matching->node_keys);
	buf_deinit(&matching->text);
}

static u32 take_name(struct matching *matching)
{
	u32 number = intern_add_str(&matching->diff->names, buf_str(&matching->text));

	matching->failed |= number == INTERN_NONE || matching->text.failed;
	matching->text.len = 0;
	return number;
}

static void name_functions(struct matching *matching, const struct profile *profile)
{
	u32 keys = matching->diff->keys, next = 0;

	/* Functions are numbered in the order of their first frames. */
	vec_for_each(frame, &profile->frames) {
		struct diff_key key = NO_KEY;

		if (frame->function_id < next)
			continue;
		next = frame->function_id + 1;
		lasting_add_function(&matching->text, profile, frame);
		key.function = take_name(matching);
		if (keys & HOT_FILE) {
			lasting_add_file(&matching->text, &profile->files.at[frame->file]);
			key.file = take_name(matching);
		}
		matching->key_of_function[frame->function_id] = key;
	}
}

static u32 name_place(struct matching *matching, const struct task_state *state)
{
	const struct diff_side *sides = matching->diff->sides;
	u64 known = table_get(&matching->place_of_state, (uintptr_t)state);
	u32 number;

	if (known)
		return (u32)known - 1;
	lasting_add_places(&matching->text, sides[matching->when].profile, state,
			   sides[!matching->when].profile->model);
	number = take_name(matching);
	matching->failed |= !table_put(&matching->place_of_state, (uintptr_t)state, number + 1ULL);
	return number;
}

static void add_to(const struct matching *matching, struct diff_change *change,
		   const struct profile_stack *stack)
{
	change->samples[matching->when] += stack->samples;
	change->weights[matching->when] += stack->weight;
}

static void add_to_row(struct matching *matching, struct diff_rows *rows, struct intern *keys,
		       struct diff_key key, const struct profile_stack *stack, bool is_self)
{
	u32 number = intern_add(keys, &key, sizeof(key));
	struct diff_row *row;

	matching->failed |=
		number == INTERN_NONE ||
		(number == rows->len && !vec_push(rows, (struct diff_row){ .key = key }));
	if (matching->failed)
		return;
	row = &rows->at[number];
	if (is_self)
		add_to(matching, &row->self, stack);
	if (row->counted != stack)
		add_to(matching, &row->total, stack);
	row->counted = stack;
}

static u32 add_to_node(struct matching *matching, u32 parent, struct diff_key key,
		       const struct profile_stack *stack)
{
	struct diff_node node = { .key = key, .parent = parent };
	u32 path[] = { parent, key.place, key.name, key.file, key.function };
	u32 number = intern_add(&matching->node_keys, path, sizeof(path));
	struct diff *diff = matching->diff;

	matching->failed |= number == INTERN_NONE ||
			    (number == diff->nodes.len && !vec_push(&diff->nodes, node));
	if (!matching->failed)
		add_to(matching, &diff->nodes.at[number].total, stack);
	return number;
}

static void add_stack(struct matching *matching, const struct profile *profile,
		      const struct profile_stack *stack)
{
	struct profile_stack shown = profile_shown_stack(profile, stack);
	struct diff_key place = NO_KEY, name = NO_KEY;
	struct diff *diff = matching->diff;
	u32 node = 0;

	add_to(matching, &diff->all, stack);
	place.place = name_place(matching, shown.state);
	add_to_row(matching, &diff->places, &matching->place_keys, place, stack, true);
	if (!(diff->keys & HOT_PLACE))
		place = NO_KEY;
	if (diff->keys & HOT_NAME) {
		buf_add_str(&matching->text, profile_task_name(&shown));
		name.name = take_name(matching);
	}
	if (diff->with_tree) {
		node = add_to_node(matching, PROFILE_NONE, NO_KEY, stack);
		node = diff->keys & HOT_PLACE ? add_to_node(matching, node, place, stack) : node;
		node = diff->keys & HOT_NAME ? add_to_node(matching, node, name, stack) : node;
	}
	for (u32 i = stack->nr_frames; i--;) {
		struct diff_key key =
			matching->key_of_function[profile->frames.at[stack->frames[i]].function_id];

		if (diff->with_tree)
			node = add_to_node(matching, node, key, stack);
		key.place = place.place;
		key.name = name.name;
		if (!(diff->keys & HOT_FUNCTION))
			key.function = DIFF_NO_NAME;
		add_to_row(matching, &diff->rows, &matching->row_keys, key, stack,
			   i == stack->self);
	}
}

static bool add_side(struct matching *matching, enum diff_when when)
{
	const struct profile *profile = matching->diff->sides[when].profile;

	matching->when = when;
	matching->key_of_function = calloc(profile->nr_functions + 1, sizeof(struct diff_key));
	if (!matching->key_of_function)
		return false;
	name_functions(matching, profile);
	vec_for_each(stack, &profile->stacks)
		if (!stack->idle && !matching->failed)
			add_stack(matching, profile, stack);
	free(matching->key_of_function);
	matching->key_of_function = NULL;
	table_deinit(&matching->place_of_state);
	return !matching->failed;
}

static bool counts_cpu_time(const struct profile *profile)
{
	return profile_counts_time(profile) && !profile_counts_waits(profile);
}

static struct error *check_events(const struct diff *diff)
{
	const struct profile *before = diff->sides[DIFF_BEFORE].profile;
	const struct profile *after = diff->sides[DIFF_AFTER].profile;
	size_t len = strcspn(before->event, ":");

	for (const struct diff_side *side = diff->sides; side < diff->sides + DIFF_SIDES; side++)
		if (!side->profile->intake.samples)
			return error_new(ENODATA, "%s has no samples to compare", side->title);
	if (!profile_event_is_known(before) || !profile_event_is_known(after) ||
	    (counts_cpu_time(before) && counts_cpu_time(after)))
		return NULL;
	/* Modifiers follow a colon, and so does the name of a tracepoint. */
	if (len == strcspn(after->event, ":") && !strncmp(before->event, after->event, len) &&
	    (!strcmp(before->event, after->event) ||
	     !before->event[len + strspn(before->event + len, ":ukhpPGH")]))
		return NULL;
	return error_new(EINVAL,
			 "%s has samples of %s, and %s of %s; record one event in both, or pick it "
			 "with --event",
			 diff->sides[DIFF_BEFORE].title, before->event,
			 diff->sides[DIFF_AFTER].title, after->event);
}

static double mean_period(const struct profile *profile)
{
	return (double)profile->intake.weight / (double)profile->intake.samples;
}

/* 1 for equal periods. Where they vary, a few heavy samples make the noise of many light ones. */
static double dispersion(const struct profile *profile)
{
	double squares = 0, sum = 0, of_selection;

	vec_for_each(stack, &profile->stacks) {
		squares += (double)stack->weight * (double)stack->weight / (double)stack->samples;
		sum += (double)stack->weight;
	}
	of_selection = sum > 0 ? squares / sum : 0;
	return max(profile->intake.weight_squares / (double)profile->intake.weight, of_selection) /
	       mean_period(profile);
}

/* A long wait is measured, and not met by chance. So it counts as several samples. */
static double usual_wait(const struct diff *diff)
{
	double most = 1;

	for (int i = 0; i < DIFF_SIDES; i++)
		if (diff->all.samples[i])
			most = max(most,
				   (double)diff->all.weights[i] / (double)diff->all.samples[i]);
	return min(most, (double)HEAVIEST_WAIT);
}

static struct error *choose_units(struct diff *diff)
{
	/* One side can lack the heavy samples by chance. */
	double spread = max(dispersion(diff->sides[DIFF_BEFORE].profile),
			    dispersion(diff->sides[DIFF_AFTER].profile));

	diff->in_cores = true;
	for (int i = 0; i < DIFF_SIDES; i++)
		diff->in_cores &= profile_counts_time(diff->sides[i].profile) &&
				  profile_span_recorded(diff->sides[i].span);
	for (int i = 0; i < DIFF_SIDES; i++) {
		struct diff_side *side = &diff->sides[i];

		side->unit = (double)(diff->in_cores ? profile_span_recorded(side->span) :
						       diff->all.weights[i]);
		side->sample_weight = profile_counts_waits(side->profile) ?
					      usual_wait(diff) :
					      spread * mean_period(side->profile);
		if (!diff->in_cores && !diff->all.weights[i])
			return error_new(ENODATA,
					 "%s has no selected samples to take shares of, and cores "
					 "are not known; select more",
					 side->title);
	}
	return NULL;
}

/* The changes lie @stride bytes apart. Those without samples are no part of the table. */
static void judge(const struct diff *diff, struct diff_change *first, size_t count, size_t stride)
{
	CLEANUP(noise_test_deinit) struct noise_test test = { 0 };

	for (int i = 0; i < DIFF_SIDES; i++)
		test.exposures[i] = diff->sides[i].unit / diff->sides[i].sample_weight;
	for (size_t i = 0; i < count; i++) {
		const struct diff_change *change = (void *)((char *)first + i * stride);

		test.nr_rows += change->samples[DIFF_BEFORE] || change->samples[DIFF_AFTER];
	}
	for (size_t i = 0; i < count && test.nr_rows; i++) {
		struct diff_change *change = (void *)((char *)first + i * stride);
		u64 counts[DIFF_SIDES];

		for (int j = 0; j < DIFF_SIDES; j++)
			counts[j] =
				(u64)((double)change->weights[j] / diff->sides[j].sample_weight +
				      0.5);
		change->significant = noise_is_exceeded(&test, counts, &change->noise);
	}
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct diff *diff = context;
	const struct diff_row *a = left, *b = right;
	const struct diff_change *first = diff_of_row(diff, a), *second = diff_of_row(diff, b);
	int order = compare(second->significant, first->significant);

	order = order ?: compare(fabs(diff_delta(diff, second)), fabs(diff_delta(diff, first)));
	order = order ?: compare(second->weights[DIFF_AFTER], first->weights[DIFF_AFTER]);
	return order ?: memcmp(&a->key, &b->key, sizeof(a->key));
}

static void judge_rows(struct diff *diff, struct diff_rows *rows)
{
	if (!rows->len)
		return;
	judge(diff, &rows->at->self, rows->len, sizeof(*rows->at));
	judge(diff, &rows->at->total, rows->len, sizeof(*rows->at));
	qsort_r(rows->at, rows->len, sizeof(*rows->at), compare_rows, diff);
}

struct error *diff_build(struct diff *diff)
{
	CLEANUP(matching_deinit) struct matching matching = { .diff = diff };
	struct error *err = check_events(diff);

	if (!err && !(add_side(&matching, DIFF_BEFORE) && add_side(&matching, DIFF_AFTER)))
		return error_oom();
	err = err ?: choose_units(diff);
	if (err)
		return err;
	judge(diff, &diff->all, 1, 0);
	judge_rows(diff, &diff->places);
	judge_rows(diff, &diff->rows);
	if (diff->nodes.len)
		judge(diff, &diff->nodes.at->total, diff->nodes.len, sizeof(*diff->nodes.at));
	return NULL;
}

void diff_deinit(struct diff *diff)
{
	intern_deinit(&diff->names);
	vec_deinit(&diff->places);
	vec_deinit(&diff->rows);
	vec_deinit(&diff->nodes);
}
