// SPDX-License-Identifier: GPL-2.0-or-later
#include "annotate/places.h"

#include <string.h>

#include "base/text.h"

/* What container runtimes print, and give a container as its host name. */
#define SHORT_ID_LEN 12

static u64 start_of(const struct scope_run *scope)
{
	return scope->ns->parent ? scope->ns->start_time : 0;
}

static int by_start(const void *a, const void *b)
{
	return compare(start_of(a), start_of(b));
}

/* On the live system a path or a pid means what it does now, however soon that task ends. */
static bool holds_only_now(const struct places *places, const struct feed *feed)
{
	return feed->options->is_this_machine && !*places->pinned &&
	       (scope_is_path(places->name) || text_skip_prefix(places->name, "task:"));
}

/* Nobody chose a row's "db" to be short for the container db41f0...: that would be chance. */
static void drop_chance_matches(struct places *places, const struct model *model)
{
	size_t kept = 0;

	vec_for_each(scope, &places->scopes) {
		const struct container *its = scope->container ?: pidns_container(model, scope->ns);
		const char *rest = its ? text_skip_prefix(its->id, places->name) : NULL;

		if (!rest || !*rest || !strcmp(its->name, places->name))
			places->scopes.at[kept++] = *scope;
	}
	places->scopes.len = kept;
}

static struct error *match(struct places *places, const struct feed *feed)
{
	struct error *err =
		scope_match(feed->model, *places->pinned ? places->pinned : places->name, 0,
			    TIME_MAX, &places->scopes);

	if (!err && places->is_from_row && strlen(places->name) < SHORT_ID_LEN)
		drop_chance_matches(places, feed->model);
	if (!err && places->scopes.len && holds_only_now(places, feed)) {
		snprintf(places->pinned, sizeof(places->pinned), "id:%u",
			 places->scopes.at->ns->id);
		places->scopes.len = 1;
	}
	return err;
}

struct error *places_update(struct places *places, const struct feed *feed)
{
	struct error *err;
	u64 ended = 0;

	if (places->generation == feed->generation)
		return NULL;
	places->generation = feed->generation;
	places->ended.len = 0;
	err = places->name ? match(places, feed) : scope_match_all(feed->model, &places->scopes);
	if (!err && !vec_reserve(&places->ended, places->scopes.len))
		err = error_oom();
	if (err)
		places->scopes.len = 0;
	vec_sort(&places->scopes, by_start);
	vec_for_each(scope, &places->scopes) {
		ended = max(ended, scope->ns->ended);
		places->ended.at[places->ended.len++] = ended;
	}
	return err;
}

void places_deinit(struct places *places)
{
	vec_deinit(&places->scopes);
	vec_deinit(&places->ended);
}

static const struct scope_run *last_alive(const struct places *places, size_t count, u64 from)
{
	while (count-- && places->ended.at[count] >= from)
		if (places->scopes.at[count].ns->ended >= from)
			return &places->scopes.at[count];
	return NULL;
}

const struct scope_run *places_first(const struct places *places, u64 from, u64 to)
{
	size_t low = 0, high = places->scopes.len;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (start_of(&places->scopes.at[middle]) <= to)
			low = middle + 1;
		else
			high = middle;
	}
	return last_alive(places, low, from);
}

const struct scope_run *places_next(const struct places *places, const struct scope_run *after,
				    u64 from)
{
	return last_alive(places, (size_t)(after - places->scopes.at), from);
}
