// SPDX-License-Identifier: GPL-2.0-or-later
/* The filter component: adds to each event who its task was, at every level. */
#include <errno.h>

#include "babeltrace/fields.h"
#include "babeltrace/join.h"
#include "babeltrace/mirror.h"
#include "babeltrace/plugin.h"

struct join_filter {
	struct capture_join join;
	bt_self_component_port_input *in;
	u64 counts[NR_MATCHES];
};

struct filter_iterator {
	struct join_filter *filter;
	bt_message_iterator *upstream;
	struct mirror mirror;
	struct buf scratch;
	bt_message_array_const taken; /* from upstream, and not yet passed on */
	uint64_t nr_taken;
};

static const struct {
	const char *name;
	const char *explanation; /* of what falls short */
} matches[NR_MATCHES] = {
	[MATCH_EXACT] = { "exact" },
	[MATCH_ASSUMED] = { "assumed",
			    "lie outside what the capture covers, and were joined to the "
			    "last task with their id; use nsdump-read --follow throughout" },
	[MATCH_IDLE] = { "idle" },
	[MATCH_NO_ID] = { "no-id",
			  "carry no tid or vtid; add it as a context, or give id=\"FIELD\"" },
	[MATCH_NO_NAMESPACE] = { "no-namespace", "do not tell whose id they carry; add the context "
						 "pid_ns, or give ns=\"NS\"" },
	[MATCH_NO_TASK] = { "no-task", "match no task of the capture at their time" },
	[MATCH_AMBIGUOUS] = { "ambiguous", "match several tasks" },
};

static const struct event_field added_fields[] = {
	{ "nsdump_match", VALUE_TEXT },
	{ "nsdump_tid", VALUE_NUMBER, FIELD_S32 },
	{ "nsdump_pid", VALUE_NUMBER, FIELD_S32 },
	{ "nsdump_vtid", VALUE_NUMBER, FIELD_S32 },
	{ "nsdump_vpid", VALUE_NUMBER, FIELD_S32 },
	{ "nsdump_nr_levels", VALUE_NUMBER, FIELD_U32 },
	{ "nsdump_vtids", VALUE_NUMBER, FIELD_S32, .is_array = true, .length = 5 },
	{ "nsdump_vpids", VALUE_NUMBER, FIELD_S32, .is_array = true, .length = 5 },
	{ "nsdump_ns", VALUE_NUMBER, FIELD_U32 },
	{ "nsdump_ns_id", VALUE_NUMBER, FIELD_U32 },
	{ "nsdump_name", VALUE_TEXT },
	{ "nsdump_container", VALUE_TEXT },
};

static const struct event_class added = { .name = NULL,
					  .fields = added_fields,
					  .nr_fields = ARRAY_SIZE(added_fields) };

/* babeltrace2 2.0.4 would misread an empty string once the result is saved as CTF. */
static const char *or_dash(const char *text)
{
	return text && *text ? text : "-";
}

static bool set_added(struct filter_iterator *it, bt_message *message, struct joined joined)
{
	static const struct task_id no_ids;
	const struct task *task = joined.state ? joined.state->task : NULL;
	const struct task_id *ids = task ? task->ids : &no_ids;
	const struct container *container =
		task ? model_container(it->filter->join.model, joined.state) : NULL;
	u32 level = task ? task->ns->level : 0;
	u64 nr_levels = task ? level + 1 : 0;
	const struct event_value values[ARRAY_SIZE(added_fields)] = {
		{ .data = matches[joined.match].name },
		{ (u64)ids[0].vtid },
		{ (u64)ids[0].vpid },
		{ (u64)ids[level].vtid },
		{ (u64)ids[level].vpid },
		{ nr_levels },
		{ nr_levels, &ids->vtid, sizeof(*ids) },
		{ nr_levels, &ids->vpid, sizeof(*ids) },
		{ task ? task->ns->inum : 0 },
		{ task ? task->ns->id : 0 },
		{ .data = or_dash(task ? joined.state->name : NULL) },
		{ .data = or_dash(container ? container_label(container) : NULL) },
	};

	it->filter->counts[joined.match]++;
	return fields_set(
		bt_event_borrow_common_context_field(bt_message_event_borrow_event(message)),
		&(struct event){ .class = &added, .values = values }, &it->scratch);
}

static struct error *check_stream(const struct capture_join *join, const bt_stream *stream)
{
	const bt_field_class *common =
		bt_stream_class_borrow_event_common_context_field_class_const(
			bt_stream_borrow_class_const(stream));
	struct error *err = join_check_stream(join, stream);

	for (size_t i = 0; !err && common && i < ARRAY_SIZE(added_fields); i++) {
		const char *name = added_fields[i].name;

		if (bt_field_class_structure_borrow_member_by_name_const(common, name))
			err = error_new(EEXIST,
					"the trace already has the field %s; filter the original",
					name);
	}
	return err;
}

static struct error *pass(struct filter_iterator *it, const bt_message *from,
			  const bt_message **ret)
{
	const struct capture_join *join = &it->filter->join;
	bt_message_type type = bt_message_get_type(from);
	struct error *err = NULL;
	bt_message *to;

	if (type == BT_MESSAGE_TYPE_STREAM_BEGINNING)
		err = check_stream(join, bt_message_stream_beginning_borrow_stream_const(from));
	if (err)
		return err;
	*ret = to = mirror_message(&it->mirror, from);
	if (to && (type != BT_MESSAGE_TYPE_EVENT || set_added(it, to, join_event(join, from))))
		return NULL;
	bt_message_put_ref(to);
	return error_oom();
}

static void drop_taken(struct filter_iterator *it)
{
	for (; it->nr_taken; it->nr_taken--)
		bt_message_put_ref(*it->taken++);
}

bt_message_iterator_class_next_method_status ids_next(bt_self_message_iterator *self,
						      bt_message_array_const messages,
						      uint64_t capacity, uint64_t *count)
{
	struct filter_iterator *it = bt_self_message_iterator_get_data(self);
	struct error *err = NULL;
	uint64_t nr_taken;

	if (!it->nr_taken) {
		int status = bt_message_iterator_next(it->upstream, &it->taken, &nr_taken);

		if (status)
			return status;
		it->nr_taken = nr_taken;
	}
	for (*count = 0; !err && it->nr_taken && *count < capacity; it->nr_taken--) {
		err = pass(it, *it->taken, &messages[*count]);
		bt_message_put_ref(*it->taken++);
		*count += !err;
	}
	while (err && *count)
		bt_message_put_ref(messages[--*count]);
	return fail_iterator(self, err);
}

bt_message_iterator_class_initialize_method_status
ids_iterator_initialize(bt_self_message_iterator *self,
			bt_self_message_iterator_configuration *config,
			bt_self_component_port_output *port)
{
	struct join_filter *filter =
		bt_self_component_get_data(bt_self_message_iterator_borrow_component(self));
	struct filter_iterator *it;

	if (!bt_port_is_connected(bt_port_input_as_port_const(
		    bt_self_component_port_input_as_port_input(filter->in))))
		return fail_iterator(self, error_new(ENOTCONN, "the port 'in' is not connected"));
	it = calloc(1, sizeof(*it));
	if (!it)
		return fail_iterator(self, error_oom());
	*it = (struct filter_iterator){ .filter = filter,
					.mirror = { .iterator = self, .added = &added } };
	if (bt_message_iterator_create_from_message_iterator(self, filter->in, &it->upstream)) {
		free(it);
		return METHOD_ERROR;
	}
	bt_self_message_iterator_configuration_set_can_seek_forward(
		config, bt_message_iterator_can_seek_forward(it->upstream));
	bt_self_message_iterator_set_data(self, it);
	return METHOD_OK;
}

void ids_iterator_finalize(bt_self_message_iterator *self)
{
	struct filter_iterator *it = bt_self_message_iterator_get_data(self);

	if (!it)
		return;
	drop_taken(it);
	mirror_deinit(&it->mirror);
	bt_message_iterator_put_ref(it->upstream);
	buf_deinit(&it->scratch);
	free(it);
}

bt_message_iterator_class_can_seek_beginning_method_status
ids_can_rewind(bt_self_message_iterator *self, bt_bool *can)
{
	struct filter_iterator *it = bt_self_message_iterator_get_data(self);

	return (int)bt_message_iterator_can_seek_beginning(it->upstream, can);
}

bt_message_iterator_class_seek_beginning_method_status ids_rewind(bt_self_message_iterator *self)
{
	struct filter_iterator *it = bt_self_message_iterator_get_data(self);

	drop_taken(it);
	for (size_t i = 0; i < NR_MATCHES; i++)
		it->filter->counts[i] = 0;
	return (int)bt_message_iterator_seek_beginning(it->upstream);
}

static struct error *read_options(const bt_value *params, struct join_options *options)
{
	static const char *const names[] = { "capture", "ns", "id", "clock", NULL };
	const char **texts[] = { &options->capture, &options->ns, &options->id, &options->clock };

	for (size_t i = 0; names[i]; i++) {
		const bt_value *value = bt_value_map_borrow_entry_value_const(params, names[i]);

		if (value && !bt_value_is_string(value))
			return error_new(EINVAL, "the parameter '%s' must be a string; quote it",
					 names[i]);
		*texts[i] = value ? bt_value_string_get(value) : NULL;
	}
	return check_params(params, names);
}

bt_component_class_initialize_method_status
ids_initialize(bt_self_component_filter *self, bt_self_component_filter_configuration *config,
	       const bt_value *params, void *data)
{
	bt_self_component *component = bt_self_component_filter_as_self_component(self);
	struct join_options options = { 0 };
	struct error *err = read_options(params, &options);
	struct join_filter *filter;

	if (err || !options.capture)
		return fail_component(
			component,
			err ?: error_new(EINVAL, "no capture is named; give capture=\"PATH\""));
	filter = calloc(1, sizeof(*filter));
	if (!filter)
		return fail_component(component, error_oom());
	err = join_init(&filter->join, &options);
	if (!err && (bt_self_component_filter_add_input_port(self, "in", NULL, &filter->in) ||
		     bt_self_component_filter_add_output_port(self, "out", NULL, NULL)))
		err = error_oom();
	if (err) {
		join_deinit(&filter->join);
		free(filter);
		return fail_component(component, err);
	}
	bt_self_component_set_data(component, filter);
	return METHOD_OK;
}

/* Components log to stderr; the library has nothing else for a warning. */
static void report(const struct join_filter *filter)
{
	const struct model *model = filter->join.model;
	u64 total = 0;

	for (size_t i = 0; i < NR_MATCHES; i++)
		total += filter->counts[i];
	for (size_t i = 0; i < NR_MATCHES; i++)
		if (filter->counts[i] && matches[i].explanation)
			fprintf(stderr, "nsstatedump.ids: %llu of %llu events %s\n",
				filter->counts[i], total, matches[i].explanation);
	if (!model_complete(model))
		fputs("nsstatedump.ids: the capture is incomplete; see nsdump info\n", stderr);
	if (model->info.lost_events)
		fprintf(stderr, "nsstatedump.ids: the capture lost %llu events\n",
			model->info.lost_events);
}

void ids_finalize(bt_self_component_filter *self)
{
	bt_self_component *component = bt_self_component_filter_as_self_component(self);
	struct join_filter *filter = bt_self_component_get_data(component);

	if (!filter)
		return;
	if (bt_component_get_logging_level(bt_self_component_as_component(component)) <=
	    BT_LOGGING_LEVEL_WARNING)
		report(filter);
	join_deinit(&filter->join);
	free(filter);
}
