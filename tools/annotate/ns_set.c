// SPDX-License-Identifier: GPL-2.0-or-later
#include "annotate/ns_set.h"

#include <string.h>

#include "base/text.h"

static u64 start_of(const struct scope_run *scope)
{
	return scope->ns->parent ? scope->ns->start_time : 0;
}

static int by_start(const void *a, const void *b)
{
	return compare(start_of(a), start_of(b));
}

/* On the live system a path or a pid means what it does now, however soon that task ends. */
static bool holds_only_now(const struct ns_set *set, const struct model_tracker *tracker)
{
	return tracker->options->is_this_machine && !*set->pinned &&
	       (scope_is_path(set->name) || text_skip_prefix(set->name, "task:"));
}

/* Nobody chose a row's "db" to be short for the container db41f0...: that would be chance. */
static void drop_chance_matches(struct ns_set *set, const struct model *model)
{
	size_t kept = 0;

	vec_for_each(scope, &set->scopes) {
		const struct container *its = scope->container ?: pidns_container(model, scope->ns);
		const char *rest = its ? text_skip_prefix(its->id, set->name) : NULL;

		if (!rest || !*rest || !strcmp(its->name, set->name))
			set->scopes.at[kept++] = *scope;
	}
	set->scopes.len = kept;
}

static struct error *match(struct ns_set *set, const struct model_tracker *tracker)
{
	struct error *err = scope_match(tracker->model, *set->pinned ? set->pinned : set->name, 0,
					TIME_MAX, &set->scopes);

	if (!err && set->is_from_row && strlen(set->name) < SHORT_ID_LEN)
		drop_chance_matches(set, tracker->model);
	if (!err && set->scopes.len && holds_only_now(set, tracker)) {
		snprintf(set->pinned, sizeof(set->pinned), "id:%u", set->scopes.at->ns->id);
		set->scopes.len = 1;
	}
	return err;
}

struct error *ns_set_update(struct ns_set *set, const struct model_tracker *tracker)
{
	struct error *err;
	u64 ended = 0;

	if (set->generation == tracker->generation)
		return NULL;
	set->generation = tracker->generation;
	set->ended.len = 0;
	err = set->name ? match(set, tracker) : scope_match_all(tracker->model, &set->scopes);
	if (!err && !vec_reserve(&set->ended, set->scopes.len))
		err = error_oom();
	if (err)
		set->scopes.len = 0;
	vec_sort(&set->scopes, by_start);
	vec_for_each(scope, &set->scopes) {
		ended = max(ended, scope->ns->ended);
		set->ended.at[set->ended.len++] = ended;
	}
	return err;
}

void ns_set_deinit(struct ns_set *set)
{
	vec_deinit(&set->scopes);
	vec_deinit(&set->ended);
}

static const struct scope_run *last_alive(const struct ns_set *set, size_t count, u64 from)
{
	while (count-- && set->ended.at[count] >= from)
		if (set->scopes.at[count].ns->ended >= from)
			return &set->scopes.at[count];
	return NULL;
}

const struct scope_run *ns_set_first(const struct ns_set *set, u64 from, u64 to)
{
	size_t started = partition_point(i, 0, set->scopes.len, start_of(&set->scopes.at[i]) <= to);

	return last_alive(set, started, from);
}

const struct scope_run *ns_set_next(const struct ns_set *set, const struct scope_run *after,
				    u64 from)
{
	return last_alive(set, (size_t)(after - set->scopes.at), from);
}
