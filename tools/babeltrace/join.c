// SPDX-License-Identifier: GPL-2.0-or-later
#include "babeltrace/join.h"

#include <errno.h>
#include <string.h>

#include "babeltrace/mip1.h"
#include "events/names.h"
#include "events/trace_info.h"
#include "journal/reader.h"

static struct error *read_capture(struct model *model, const char *path)
{
	CLEANUP(source_cleanup) struct source *source = NULL;
	const struct nsd_header *rec;
	struct error *err = journal_or_capture_open(path, &source);

	while (!err && !(err = source_read(source, &rec)) && rec)
		err = model_apply(model, rec);
	return err;
}

static struct error *parse_clock(const char *name, u32 *clock)
{
	for (*clock = 0; *clock < NSD_CLOCK_UNKNOWN; ++*clock)
		if (name && !strcmp(name, name_clock(*clock)))
			return NULL;
	if (!name)
		return NULL;
	return error_new(EINVAL, "clock=\"%s\": say monotonic, realtime, boottime or local", name);
}

struct error *join_init(struct capture_join *join, const struct join_options *options)
{
	struct error *err;

	*join = (struct capture_join){ .id_field = options->id ? strdup(options->id) : NULL };
	if (options->id && !join->id_field)
		return error_oom();
	err = parse_clock(options->clock, &join->clock) ?: model_create(&join->model);
	err = err ?: read_capture(join->model, options->capture);
	if (err)
		return err;
	vec_for_each(ns, &join->model->namespaces)
		if ((*ns)->inum && !table_put_ptr(&join->by_inum, (*ns)->inum, *ns))
			return error_oom();
	if (!options->ns)
		return NULL;
	err = scope_match(join->model, options->ns, 0, TIME_ANY, &join->scopes);
	if (!err && !join->scopes.len)
		err = error_new(ENOENT, "ns=\"%s\": no such namespace; see nsdump namespaces -i %s",
				options->ns, options->capture);
	return err;
}

void join_deinit(struct capture_join *join)
{
	model_destroy(join->model);
	free(join->id_field);
	vec_deinit(&join->scopes);
	table_deinit(&join->by_inum);
}

static const bt_clock_class *clock_class_of(const bt_stream *stream)
{
	return bt_stream_class_borrow_default_clock_class_const(
		bt_stream_borrow_class_const(stream));
}

/* LTTng's monotonic clock is ours, which is better than going through two wall-clock offsets. */
static u32 clock_of(const struct capture_join *join, const bt_clock_class *class)
{
	const char *name = bt_clock_class_get_name(class) ?: "";

	if (join->clock != NSD_CLOCK_UNKNOWN)
		return join->clock;
	if (!strcmp(name, "monotonic"))
		return NSD_CLOCK_MONOTONIC;
	if (bt_clock_class_origin_is_unix_epoch(class))
		return NSD_CLOCK_REALTIME;
	return strcmp(name, "perf_clock") ? NSD_CLOCK_UNKNOWN : NSD_CLOCK_LOCAL;
}

/* LTTng gives its monotonic clock the boot id as its UUID. */
static bool is_of_other_boot(const bt_clock_class *class, const char *boot_id)
{
	u8 ours[UUID_SIZE], parsed[UUID_SIZE];
	const u8 *theirs;

	if (IS_MIP_1(clock_class, class))
		theirs = uuid_parse_text(mip1_clock_uid(class) ?: "", parsed) ? parsed : NULL;
	else
		theirs = bt_clock_class_get_uuid(class);
	return theirs && uuid_parse_text(boot_id, ours) && memcmp(theirs, ours, UUID_SIZE) != 0;
}

/* When the trace's boot began in the capture: the last boot that it may be of. TIME_MAX if none. */
static u64 boot_time_of(const struct model *model, const bt_clock_class *class)
{
	for (size_t i = model->reboots.len; i--;)
		if (!is_of_other_boot(class, model->reboots.at[i].boot_id))
			return model->reboots.at[i].time;
	return is_of_other_boot(class, model->info.boot_id) ? TIME_MAX : 0;
}

struct error *join_check_stream(const struct capture_join *join, const bt_stream *stream)
{
	const bt_clock_class *class = clock_class_of(stream);
	u32 clock = class ? clock_of(join, class) : NSD_CLOCK_MONOTONIC;

	if (clock == NSD_CLOCK_UNKNOWN)
		return error_new(
			EINVAL,
			"the trace's clock is not known; give clock=\"monotonic\", \"realtime\", \"boottime\" or \"local\"");
	if (!model_maps_clock(join->model, clock))
		return error_new(
			EINVAL,
			"the capture cannot map the trace's %s clock; trace on the monotonic one, and give clock=\"monotonic\"",
			name_clock(clock));
	if (class && join->clock == NSD_CLOCK_UNKNOWN && clock == NSD_CLOCK_MONOTONIC &&
	    boot_time_of(join->model, class) == TIME_MAX)
		return error_new(
			EINVAL,
			"the trace and the capture are from different boots; record them side by side");
	return NULL;
}

/* TIME_ANY for an event without a time. */
static u64 time_of(const struct capture_join *join, const bt_message *message,
		   const bt_clock_class *class)
{
	u32 clock = class ? clock_of(join, class) : NSD_CLOCK_UNKNOWN;
	int64_t ns, origin = 0;
	u64 boot_time = TIME_MAX;

	if (!class)
		return TIME_ANY;
	if (bt_clock_snapshot_get_ns_from_origin(
		    bt_message_event_borrow_default_clock_snapshot_const(message), &ns) ||
	    bt_clock_class_cycles_to_ns_from_origin(class, 0, &origin)) {
		bt_current_thread_clear_error();
		return TIME_ANY;
	}
	if (clock == NSD_CLOCK_MONOTONIC && join->model->reboots.len)
		boot_time = boot_time_of(join->model, class);
	if (boot_time != TIME_MAX)
		return boot_time + (u64)ns - (u64)origin;
	return model_from_clock(join->model, clock,
				(u64)ns - (clock == NSD_CLOCK_REALTIME ? 0 : (u64)origin));
}

static bool find_number(const bt_field *scope, const char *name, s64 *number)
{
	const bt_field *field =
		scope ? bt_field_structure_borrow_member_field_by_name_const(scope, name) : NULL;
	bt_field_class_type type = field ? bt_field_get_class_type(field) : 0;

	if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
		*number = bt_field_integer_signed_get_value(field);
	else if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER))
		*number = (s64)bt_field_integer_unsigned_get_value(field);
	else
		return false;
	return true;
}

struct event_id {
	s64 id;
	s64 inum; /* 0 if the event does not name its namespace */
	bool is_inner; /* it is a vtid */
	bool own_clock; /* stamped by the task itself, so in its time namespace */
	u64 time;

	struct meaning meaning; /* the answer */
	u64 meant_time; /* `time`, corrected for the namespace that had the task */
};

/* Contexts tell whom the event happened in, so they come before the payload. */
static bool find_id(const struct capture_join *join, const bt_event *event,
		    struct event_id *question)
{
	const bt_field *scopes[] = {
		bt_event_borrow_common_context_field_const(event),
		bt_event_borrow_specific_context_field_const(event),
		bt_event_borrow_payload_field_const(event),
	};
	const char *standard[] = { "tid", "perf_tid", "vtid", NULL };
	const char *chosen[] = { join->id_field, NULL };

	for (size_t i = 0; i < ARRAY_SIZE(scopes); i++) {
		for (const char **name = join->id_field ? chosen : standard; *name; name++) {
			if (!find_number(scopes[i], *name, &question->id))
				continue;
			question->is_inner = !strcmp(*name, "vtid") || !strcmp(*name, "vpid");
			for (size_t j = 0; j < ARRAY_SIZE(scopes) && !question->inum; j++)
				if (question->is_inner || join->id_field)
					find_number(scopes[j], "pid_ns", &question->inum);
			return true;
		}
	}
	return false;
}

static void ask(const struct capture_join *join, const struct pidns *ns, struct event_id *question)
{
	u64 time = question->time, from;

	if (time != TIME_ANY && question->own_clock && ns->init)
		time -= (u64)ns->init->state->monotonic_offset;
	from = time == TIME_ANY ? 0 : time;
	model_for_each_meant(task, join->model, ns, (s32)question->id, from, time)
		if (meaning_add(&question->meaning, task, from))
			question->meant_time = time;
}

static bool is_kernel_trace(const bt_stream *stream)
{
	const bt_value *domain = bt_trace_borrow_environment_entry_value_by_name_const(
		bt_stream_borrow_trace_const(stream), "domain");

	return domain && bt_value_is_string(domain) &&
	       !strcmp(bt_value_string_get(domain), "kernel");
}

static struct joined judge(const struct model *model, const struct event_id *question)
{
	const struct task *task = question->meaning.task;
	bool covered;

	if (question->meaning.count != 1)
		return (struct joined){ .match = task ? MATCH_AMBIGUOUS : MATCH_NO_TASK };
	covered = question->meant_time <= task->seen ||
		  ((model->info.flags & NSD_STREAM_FOLLOW) &&
		   question->meant_time <= model->info.last_time &&
		   !(task->flags & TASK_END_GUESSED));
	return (struct joined){ .match = covered ? MATCH_EXACT : MATCH_ASSUMED,
				.state = task_state_at(task, question->meant_time) };
}

struct joined join_event(const struct capture_join *join, const bt_message *message)
{
	const bt_event *event = bt_message_event_borrow_event_const(message);
	const bt_stream *stream = bt_event_borrow_stream_const(event);
	const bt_clock_class *class = clock_class_of(stream);
	struct event_id question = { .time = time_of(join, message, class) };

	if (!find_id(join, event, &question) || question.id < 0 || question.id > INT32_MAX)
		return (struct joined){ .match = MATCH_NO_ID };
	if (!question.id)
		return (struct joined){ .match = MATCH_IDLE };
	question.own_clock =
		class && clock_of(join, class) == NSD_CLOCK_MONOTONIC && !is_kernel_trace(stream);
	if (question.inum) {
		for (const struct pidns *ns = table_get_ptr(&join->by_inum, (u64)question.inum); ns;
		     ns = ns->older)
			ask(join, ns, &question);
	} else if (join->scopes.len) {
		vec_for_each(scope, &join->scopes)
			ask(join, scope->ns, &question);
	} else if (question.is_inner || (join->model->info.flags & NSD_STREAM_SCOPED)) {
		return (struct joined){ .match = MATCH_NO_NAMESPACE };
	} else {
		ask(join, join->model->root, &question);
	}
	return judge(join->model, &question);
}
