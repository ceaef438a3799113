// SPDX-License-Identifier: GPL-2.0-or-later
#include "annotate/resolver.h"

#include <errno.h>

#define MAX_NAMES 4096 /* that are remembered at a time */
#define NAME_MAX_LEN 256
/* Every namespace has an inode from here on. */
#define LEAST_INODE 0xe0000000U
#define RECENT (1 << 16)

struct cached_result {
	s32 id;
	struct row_result result;
};

static struct error *check_ns_set(struct ns_set *set, const struct model_tracker *tracker,
				  const char *option)
{
	struct error *err = ns_set_update(set, tracker);
	struct scope scope;

	/* A live capture may yet see it. */
	if (!err && !set->scopes.len && tracker->source->ended)
		err = scope_resolve(tracker->model, set->name, TIME_ANY, &scope);
	return error_wrap(err, "%s", option);
}

struct error *resolver_init(struct resolver *resolver, const struct model_tracker *tracker)
{
	const struct annotate_options *options = tracker->options;
	struct error *err;

	if (tracker->source->ended && !options->fields[FIELD_OF_NS]) {
		resolver->recent = calloc(RECENT, sizeof(*resolver->recent));
		if (!resolver->recent)
			return error_oom();
	}
	resolver->tracker = tracker;
	resolver->from.name = options->from;
	resolver->to.name = options->to;
	resolver->current = &resolver->from;
	resolver->base = (struct time_base){ .clock = options->clock, .unit = options->unit };
	resolver->query.to = &resolver->to;
	resolver->query.has_time = options->at || options->fields[FIELD_OF_TIME];
	err = check_ns_set(&resolver->from, tracker, "--from");
	err = err ?: check_ns_set(&resolver->to, tracker, "--to");
	if (!err && options->fields[FIELD_OF_TIME] && options->clock != ROW_CLOCK_EPOCH &&
	    tracker->model->info.clock != NSD_CLOCK_MONOTONIC &&
	    tracker->model->info.clock != NSD_CLOCK_REALTIME)
		options->warn(
			"the times of -i are not known to be monotonic, and the rows' are taken "
			"to be on the same clock; record with 'perf record -k mono'");
	if (err || !options->at)
		return err;
	resolver->base = (struct time_base){ .clock = ROW_CLOCK_HOST, .unit = 1 };
	resolver->query.ts.value.digits = options->at_time;
	if (options->at_time)
		return NULL;
	return error_wrap(
		scope_parse_time(tracker->model, options->at, &resolver->query.ts.value.digits),
		"--at");
}

static void forget_names(struct resolver *resolver)
{
	vec_for_each(set, &resolver->named)
		ns_set_deinit(set);
	vec_deinit(&resolver->named);
	intern_deinit(&resolver->names);
	resolver->names = (struct intern){ 0 };
}

void resolver_deinit(struct resolver *resolver)
{
	ns_set_deinit(&resolver->from);
	ns_set_deinit(&resolver->to);
	forget_names(resolver);
	free(resolver->recent);
	buf_deinit(&resolver->warning);
}

static struct error *take_namespace(struct resolver *resolver, struct slice name,
				    enum row_status *status)
{
	char digits[sizeof("4294967295")];
	u32 number;
	u64 inode;

	/* A spreadsheet makes 4,026,532,201 or 4026532201.0 of it. */
	if (name.len >= sizeof(digits) && parse_whole(name, &inode) && inode >= LEAST_INODE &&
	    inode <= UINT32_MAX) {
		snprintf(digits, sizeof(digits), "%u", (u32)inode);
		name = slice_of(digits);
	}
	/* A row is not to make us open files. */
	if (!name.len || name.len > NAME_MAX_LEN ||
	    (strchr("./", *name.at) && memchr(name.at, '/', name.len)) ||
	    memchr(name.at, 0, name.len)) {
		*status = ROW_BAD_ROW;
		return NULL;
	}
	if (resolver->named.len == MAX_NAMES)
		forget_names(resolver);
	number = intern_add(&resolver->names, name.at, name.len);
	if (number == INTERN_NONE ||
	    (number == resolver->named.len &&
	     !vec_push(&resolver->named,
		       (struct ns_set){ .name = intern_get(&resolver->names, number),
					.is_from_row = true })))
		return error_oom();
	resolver->current = &resolver->named.at[number];
	return NULL;
}

static bool date_is_close(const struct resolver *resolver, const struct timestamp *ts)
{
	struct row_query query = { .has_time = true, .ts = *ts };

	return query_fit(resolver->tracker, &query, time_base_for(resolver->base, ts)) >= FIT_CLOSE;
}

/* A container's log is often in UTC without saying so. The first date decides for all. */
static bool take_time(struct resolver *resolver, struct slice text, bool decimal_comma)
{
	struct timestamp *ts = &resolver->query.ts, in_utc;
	struct date_cache utc = { .utc = true };

	if (!timestamp_parse(text, decimal_comma, &resolver->dates, ts))
		return false;
	if (!ts->is_local || resolver->has_chosen_zone)
		return true;
	resolver->has_chosen_zone = true;
	if (date_is_close(resolver, ts) || !timestamp_parse(text, decimal_comma, &utc, &in_utc) ||
	    !date_is_close(resolver, &in_utc))
		return true;
	resolver->dates = utc;
	*ts = in_utc;
	buf_add_str(
		&resolver->warning,
		"its time has no zone, and fits the capture as UTC but not as local time, so all such times are taken as UTC");
	return true;
}

struct error *resolver_set_row(struct resolver *resolver, const struct format *format,
			       const struct parsed_row *row, enum row_status *status)
{
	const char *const *wanted = format->options->fields;
	struct row_query *query = &resolver->query;

	*status = ROW_OK;
	if (!parse_row_id(row->fields[FIELD_OF_ID], &query->id))
		*status = ROW_BAD_ID;
	else if (wanted[FIELD_OF_TIME] &&
		 !take_time(resolver, row->fields[FIELD_OF_TIME], format->decimal_comma))
		*status = ROW_BAD_TIME;
	else if (wanted[FIELD_OF_NS])
		return take_namespace(resolver, slice_trim(row->fields[FIELD_OF_NS]), status);
	return NULL;
}

static struct error *update_ns_sets(struct resolver *resolver)
{
	struct error *err = ns_set_update(resolver->current, resolver->tracker);

	/* What a row names wrongly matches nothing. */
	if (err && err->code == EINVAL && resolver->current != &resolver->from) {
		error_free(err);
		err = NULL;
	}
	resolver->query.from = resolver->current;
	return err ? err : ns_set_update(&resolver->to, resolver->tracker);
}

/*
 * Seconds since a program's start, or a container's UTC taken for our own zone, can still fall near
 * the capture. So if the first time lies outside it, what was assumed is told.
 */
static void check_time_base(struct resolver *resolver, struct time_base base)
{
	const struct annotate_options *options = resolver->tracker->options;
	const struct timestamp *ts = &resolver->query.ts;
	enum fit fit;

	base = time_base_for(base, ts);
	if (!base.clock || !base.unit)
		return;
	fit = query_fit(resolver->tracker, &resolver->query, base);
	resolver->has_checked_base = fit != FIT_NONE;
	if (ts->is_local && fit < FIT_CLOSE) {
		resolver->has_checked_base = true;
		buf_add_str(&resolver->warning,
			    "its time has no zone, and as local time lies outside the "
			    "capture; if it is in another zone, set TZ, as in TZ=Asia/Tokyo");
	} else if (fit == FIT_NEAR && (!options->clock || !(options->unit || ts->unit))) {
		buf_printf(
			&resolver->warning,
			"its time was taken as %s on the monotonic clock, and so lies outside the "
			"capture; check that, and give --unit and --clock",
			unit_name(base.unit));
	}
}

static struct error *look_up_in_model(struct resolver *resolver, struct row_result *result)
{
	const struct row_query *query = &resolver->query;
	struct time_base base = resolver->base;
	struct error *err = update_ns_sets(resolver);

	if (!err && query->has_time && (!base.clock || !base.unit))
		err = query_infer_time_base(resolver->tracker, query, &base);
	if (err)
		return err;
	if (query->has_time && (query->ts.is_date || base.clock == ROW_CLOCK_EPOCH) &&
	    !(resolver->tracker->model->info.flags & NSD_STREAM_HAS_REALTIME))
		return error_new(EINVAL,
				 "its time is on the wall clock, which the capture does not "
				 "record; leave --time out");
	task_lookup(resolver->tracker, query, base, result);
	if (resolver->tracker->options->fields[FIELD_OF_TIME] && !resolver->has_checked_base &&
	    (resolver->tracker->source->ended || result->time <= resolver->tracker->known_until))
		check_time_base(resolver, base);
	/* One row that has joined settles how all are read. */
	if (result->state && result->time <= resolver->tracker->known_until)
		resolver->base = base;
	return NULL;
}

/* Rows repeat their ids, and a walk through the model costs several cache misses. */
struct error *resolver_run(struct resolver *resolver, struct row_result *result)
{
	s32 id = resolver->query.id;
	struct cached_result *recent = resolver->recent ? &resolver->recent[id % RECENT] : NULL;
	struct interval when;
	struct error *err;

	if (recent && recent->id == id && recent->result.valid.to &&
	    query_interval(resolver->tracker, &resolver->query, resolver->base, &when) &&
	    when.from >= recent->result.valid.from && when.to <= recent->result.valid.to) {
		*result = recent->result;
		return NULL;
	}
	err = look_up_in_model(resolver, result);
	if (!err && recent)
		*recent = (struct cached_result){ .id = id, .result = *result };
	return err;
}
