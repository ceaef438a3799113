// SPDX-License-Identifier: GPL-2.0-or-later
#include "annotate/asker.h"

#include <errno.h>

#define MAX_NAMES 4096 /* that are remembered at a time */
#define NAME_MAX_LEN 256
/* Every namespace has an inode from here on. */
#define LEAST_INODE 0xe0000000U
#define RECENT (1 << 16)

struct recent_answer {
	s32 id;
	struct answer answer;
};

static struct error *check_places(struct places *places, const struct feed *feed,
				  const char *option)
{
	struct error *err = places_update(places, feed);
	struct scope scope;

	/* A live capture may yet see it. */
	if (!err && !places->scopes.len && feed->source->ended)
		err = scope_resolve(feed->model, places->name, TIME_ANY, &scope);
	return error_wrap(err, "%s", option);
}

struct error *asker_init(struct asker *asker, const struct feed *feed)
{
	const struct annotate_options *options = feed->options;
	struct error *err;

	if (feed->source->ended && !options->fields[FIELD_OF_NS]) {
		asker->recent = calloc(RECENT, sizeof(*asker->recent));
		if (!asker->recent)
			return error_oom();
	}
	asker->feed = feed;
	asker->from.name = options->from;
	asker->to.name = options->to;
	asker->asked = &asker->from;
	asker->reading = (struct reading){ .clock = options->clock, .unit = options->unit };
	asker->question.to = &asker->to;
	asker->question.has_time = options->at || options->fields[FIELD_OF_TIME];
	err = check_places(&asker->from, feed, "--from");
	if (!err)
		err = check_places(&asker->to, feed, "--to");
	if (!err && options->fields[FIELD_OF_TIME] && options->clock != ROW_CLOCK_EPOCH &&
	    feed->model->info.clock != NSD_CLOCK_MONOTONIC &&
	    feed->model->info.clock != NSD_CLOCK_REALTIME)
		options->warn(
			"the times of -i are not known to be monotonic, and the rows' are taken "
			"to be on the same clock; record with 'perf record -k mono'");
	if (err || !options->at)
		return err;
	asker->reading = (struct reading){ .clock = ROW_CLOCK_HOST, .unit = 1 };
	return error_wrap(
		scope_parse_time(feed->model, options->at, &asker->question.stamp.value.digits),
		"--at");
}

static void forget_names(struct asker *asker)
{
	vec_for_each(places, &asker->named)
		places_deinit(places);
	vec_deinit(&asker->named);
	intern_deinit(&asker->names);
	asker->names = (struct intern){ 0 };
}

void asker_deinit(struct asker *asker)
{
	places_deinit(&asker->from);
	places_deinit(&asker->to);
	forget_names(asker);
	free(asker->recent);
	buf_deinit(&asker->doubt);
}

static struct error *take_namespace(struct asker *asker, struct slice name, enum row_status *status)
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
	if (asker->named.len == MAX_NAMES)
		forget_names(asker);
	number = intern_add(&asker->names, name.at, name.len);
	if (number == INTERN_NONE ||
	    (number == asker->named.len &&
	     !vec_push(&asker->named, (struct places){ intern_get(&asker->names, number), true })))
		return error_oom();
	asker->asked = &asker->named.at[number];
	return NULL;
}

static bool date_is_close(const struct asker *asker, const struct stamp *stamp)
{
	struct question question = { .has_time = true, .stamp = *stamp };

	return question_fit(asker->feed, &question, reading_completed(asker->reading, stamp)) >=
	       FIT_CLOSE;
}

/* A container's log is often in UTC without saying so. The first date decides for all. */
static bool take_time(struct asker *asker, struct slice text, bool decimal_comma)
{
	struct stamp *stamp = &asker->question.stamp, in_utc;
	struct date_cache utc = { .utc = true };

	if (!parse_stamp(text, decimal_comma, &asker->dates, stamp))
		return false;
	if (!stamp->is_local || asker->has_chosen_zone)
		return true;
	asker->has_chosen_zone = true;
	if (date_is_close(asker, stamp) || !parse_stamp(text, decimal_comma, &utc, &in_utc) ||
	    !date_is_close(asker, &in_utc))
		return true;
	asker->dates = utc;
	*stamp = in_utc;
	buf_add_str(
		&asker->doubt,
		"its time has no zone, and fits the capture as UTC but not as local time, so all such times are taken as UTC");
	return true;
}

struct error *asker_take(struct asker *asker, const struct format *format, const struct row *row,
			 enum row_status *status)
{
	const char *const *wanted = format->options->fields;
	struct question *question = &asker->question;

	*status = ROW_OK;
	if (!parse_row_id(row->fields[FIELD_OF_ID], &question->id))
		*status = ROW_BAD_ID;
	else if (wanted[FIELD_OF_TIME] &&
		 !take_time(asker, row->fields[FIELD_OF_TIME], format->decimal_comma))
		*status = ROW_BAD_TIME;
	else if (wanted[FIELD_OF_NS])
		return take_namespace(asker, slice_trim(row->fields[FIELD_OF_NS]), status);
	return NULL;
}

static struct error *update_places(struct asker *asker)
{
	struct error *err = places_update(asker->asked, asker->feed);

	/* What a row names wrongly matches nothing. */
	if (err && err->code == EINVAL && asker->asked != &asker->from) {
		error_free(err);
		err = NULL;
	}
	asker->question.from = asker->asked;
	return err ? err : places_update(&asker->to, asker->feed);
}

/*
 * Seconds since a program's start, or a container's UTC taken for our own zone, can still fall near
 * the capture. So if the first time lies outside it, what was assumed is told.
 */
static void check_reading(struct asker *asker, struct reading reading)
{
	const struct annotate_options *options = asker->feed->options;
	const struct stamp *stamp = &asker->question.stamp;
	enum fit fit;

	reading = reading_completed(reading, stamp);
	if (!reading.clock || !reading.unit)
		return;
	fit = question_fit(asker->feed, &asker->question, reading);
	asker->has_checked_reading = fit != FIT_NONE;
	if (stamp->is_local && fit < FIT_CLOSE) {
		asker->has_checked_reading = true;
		buf_add_str(&asker->doubt,
			    "its time has no zone, and as local time lies outside the "
			    "capture; if it is in another zone, set TZ, as in TZ=Asia/Tokyo");
	} else if (fit == FIT_NEAR && (!options->clock || !(options->unit || stamp->unit))) {
		buf_printf(
			&asker->doubt,
			"its time was taken as %s on the monotonic clock, and so lies outside the "
			"capture; check that, and give --unit and --clock",
			unit_name(reading.unit));
	}
}

static struct error *ask_model(struct asker *asker, struct answer *answer)
{
	const struct question *question = &asker->question;
	struct reading reading = asker->reading;
	struct error *err = update_places(asker);

	if (!err && question->has_time && (!reading.clock || !reading.unit))
		err = question_settle_reading(asker->feed, question, &reading);
	if (err)
		return err;
	if (question->has_time && (question->stamp.is_date || reading.clock == ROW_CLOCK_EPOCH) &&
	    !(asker->feed->model->info.flags & NSD_STREAM_HAS_REALTIME))
		return error_new(EINVAL,
				 "its time is on the wall clock, which the capture does not "
				 "record; leave --time out");
	who_is(asker->feed, question, reading, answer);
	if (asker->feed->options->fields[FIELD_OF_TIME] && !asker->has_checked_reading &&
	    (asker->feed->source->ended || answer->time <= asker->feed->known_until))
		check_reading(asker, reading);
	/* One row that has joined settles how all are read. */
	if (answer->state && answer->time <= asker->feed->known_until)
		asker->reading = reading;
	return NULL;
}

/* Rows repeat their ids, and a walk through the model costs several cache misses. */
struct error *asker_ask(struct asker *asker, struct answer *answer)
{
	s32 id = asker->question.id;
	struct recent_answer *recent = asker->recent ? &asker->recent[id % RECENT] : NULL;
	struct interval when;
	struct error *err;

	if (recent && recent->id == id && recent->answer.holds.to &&
	    question_when(asker->feed, &asker->question, asker->reading, &when) &&
	    when.from >= recent->answer.holds.from && when.to <= recent->answer.holds.to) {
		*answer = recent->answer;
		return NULL;
	}
	err = ask_model(asker, answer);
	if (!err && recent)
		*recent = (struct recent_answer){ .id = id, .answer = *answer };
	return err;
}
