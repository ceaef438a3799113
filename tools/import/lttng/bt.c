// SPDX-License-Identifier: GPL-2.0-or-later
/* The graph ctf.fs -> muxer -> visitor. Its process ends with it, so nothing is released. */
#include "import/lttng/bt.h"

#include <errno.h>
#include <string.h>

#include <babeltrace2/babeltrace.h>

#define REASON_MAX 160

struct ctf_reading {
	ctf_visitor visit;
	void *context;
	struct error *err;
	u64 last_time;
};

/* The root cause, without the addresses and such that follow it. */
static struct error *library_error(void)
{
	const bt_error *error = bt_current_thread_take_error();
	const char *text = "no reason given";
	const char *details;
	size_t len;

	if (error && bt_error_get_cause_count(error))
		text = bt_error_cause_get_message(bt_error_borrow_cause_by_index(error, 0));
	len = strcspn(text, "=\n");
	details = text[len] == '=' ? memrchr(text, ':', len) : NULL;
	len = min(details ? (size_t)(details - text) : len, (size_t)REASON_MAX);
	while (len && text[len - 1] == '.')
		len--;
	return error_new(EBADMSG, "%.*s", (int)len, text);
}

static u64 nanoseconds(const bt_clock_snapshot *snapshot)
{
	u64 cycles = bt_clock_snapshot_get_value(snapshot);
	u64 hz = bt_clock_class_get_frequency(bt_clock_snapshot_borrow_clock_class_const(snapshot));

	if (hz == NSEC_PER_SEC)
		return cycles;
	return cycles / hz * NSEC_PER_SEC +
	       (u64)((double)(cycles % hz) * NSEC_PER_SEC / (double)hz);
}

static struct error *take_event(struct ctf_reading *reading, const bt_message *message)
{
	const bt_event *from = bt_message_event_borrow_event_const(message);
	const bt_event_class *class = bt_event_borrow_class_const(from);
	const bt_stream_class *stream_class = bt_event_class_borrow_stream_class_const(class);
	struct ctf_event event = {
		.class = class,
		.name = bt_event_class_get_name(class) ?: "",
		.payload = bt_event_borrow_payload_field_const(from),
		.context = bt_event_borrow_common_context_field_const(from),
		.message = message,
	};

	if (!bt_stream_class_borrow_default_clock_class_const(stream_class))
		return error_new(ENOTSUP, "its events have no times, so it is no kernel trace");
	event.time = nanoseconds(bt_message_event_borrow_default_clock_snapshot_const(message));
	reading->last_time = event.time;
	return reading->visit(reading->context, &event);
}

/* A loss's message comes at the start of the time in which it lies. A packet counts as one. */
static struct error *take_message(struct ctf_reading *reading, const bt_message *message)
{
	bt_message_type type = bt_message_get_type(message);
	uint64_t lost = 1;

	if (type == BT_MESSAGE_TYPE_EVENT)
		return take_event(reading, message);
	if (type != BT_MESSAGE_TYPE_DISCARDED_EVENTS && type != BT_MESSAGE_TYPE_DISCARDED_PACKETS)
		return NULL;
	if (type == BT_MESSAGE_TYPE_DISCARDED_EVENTS &&
	    !bt_message_discarded_events_get_count(message, &lost))
		lost = 1;
	return reading->visit(reading->context,
			      &(struct ctf_event){ .time = reading->last_time, .lost = lost });
}

static bt_graph_simple_sink_component_consume_func_status consume(bt_message_iterator *iterator,
								  void *data)
{
	struct ctf_reading *reading = data;
	bt_message_array_const messages;
	uint64_t count = 0;
	int status = bt_message_iterator_next(iterator, &messages, &count);

	if (status)
		return status;
	for (uint64_t i = 0; i < count; i++) {
		if (!reading->err)
			reading->err = take_message(reading, messages[i]);
		bt_message_put_ref(messages[i]);
	}
	return reading->err ? BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_END :
			      BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_OK;
}

/* The user's plugin folders come last: searching one loads all that is in it. */
static const bt_plugin *find_plugin(const char *name)
{
	const bt_plugin *plugin = NULL;

	if (bt_plugin_find(name, false, false, true, true, false, &plugin))
		bt_plugin_find(name, true, true, false, false, false, &plugin);
	return plugin;
}

static bt_value *source_params(const struct trace_list *traces)
{
	bt_value *params = bt_value_map_create();
	bt_value *inputs;

	if (!params || bt_value_map_insert_empty_array_entry(params, "inputs", &inputs))
		return NULL;
	vec_for_each(path, &traces->paths)
		if (bt_value_array_append_string_element(inputs, *path))
			return NULL;
	return params;
}

static bool connect_all(bt_graph *graph, const bt_component_source *source,
			const bt_component_filter *muxer, const bt_component_sink *sink)
{
	for (uint64_t i = 0; i < bt_component_source_get_output_port_count(source); i++)
		if (bt_graph_connect_ports(
			    graph, bt_component_source_borrow_output_port_by_index_const(source, i),
			    bt_component_filter_borrow_input_port_by_index_const(muxer, i), NULL))
			return false;
	return !bt_graph_connect_ports(
		graph, bt_component_filter_borrow_output_port_by_index_const(muxer, 0),
		bt_component_sink_borrow_input_port_by_index_const(sink, 0), NULL);
}

static struct error *run(const struct trace_list *traces, const bt_plugin *ctf,
			 const bt_plugin *utils, struct ctf_reading *reading)
{
	/* CTF 2 needs version 1 of the message protocol, which came with babeltrace2 2.1. */
	bt_graph *graph = bt_graph_create(traces->has_ctf2);
	bt_value *params = source_params(traces);
	const bt_component_source *source;
	const bt_component_filter *muxer;
	const bt_component_sink *sink;

	if (!graph || !params)
		return error_oom();
	if (bt_graph_add_source_component(
		    graph, bt_plugin_borrow_source_component_class_by_name_const(ctf, "fs"),
		    "trace", params, BT_LOGGING_LEVEL_NONE, &source) ||
	    bt_graph_add_filter_component(
		    graph, bt_plugin_borrow_filter_component_class_by_name_const(utils, "muxer"),
		    "muxer", NULL, BT_LOGGING_LEVEL_NONE, &muxer) ||
	    bt_graph_add_simple_sink_component(graph, "nsdump", NULL, consume, NULL, reading,
					       &sink) ||
	    !connect_all(graph, source, muxer, sink) || bt_graph_run(graph))
		return library_error();
	return reading->err;
}

struct error *ctf_read(const struct trace_list *traces, ctf_visitor visit, void *context)
{
	struct ctf_reading reading = { .visit = visit, .context = context };
	const bt_plugin *ctf, *utils;

	bt_logging_set_global_level(BT_LOGGING_LEVEL_NONE);
	if (traces->has_ctf2 && !bt_get_maximal_mip_version())
		return error_new(ENOTSUP, "reading CTF 2 needs babeltrace2 2.1; upgrade it");
	ctf = find_plugin("ctf");
	utils = ctf ? find_plugin("utils") : NULL;
	if (!utils)
		return error_new(
			ENOTSUP,
			"babeltrace2's ctf and utils plugins are missing; install babeltrace2");
	return run(traces, ctf, utils, &reading);
}

static const bt_stream *stream_of(const struct ctf_event *event)
{
	return bt_event_borrow_stream_const(bt_message_event_borrow_event_const(event->message));
}

const char *ctf_env(const struct ctf_event *event, const char *name)
{
	const bt_value *value = bt_trace_borrow_environment_entry_value_by_name_const(
		bt_stream_borrow_trace_const(stream_of(event)), name);

	if (!value || bt_value_get_type(value) != BT_VALUE_TYPE_STRING)
		return "";
	return bt_value_string_get(value);
}

bool ctf_declares(const struct ctf_event *event, const char *name)
{
	const bt_stream_class *stream = bt_stream_borrow_class_const(stream_of(event));

	for (uint64_t i = 0; i < bt_stream_class_get_event_class_count(stream); i++) {
		const bt_event_class *class =
			bt_stream_class_borrow_event_class_by_index_const(stream, i);

		if (!strcmp(bt_event_class_get_name(class) ?: "", name))
			return true;
	}
	return false;
}

static void format_uuid(char *text, bt_uuid uuid)
{
	for (int i = 0; uuid && i < 16; i++)
		text += sprintf(text, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x", uuid[i]);
}

void ctf_clock(const struct ctf_event *event, bool is_ctf2, struct ctf_clock *clock)
{
	const bt_clock_class *class = bt_stream_class_borrow_default_clock_class_const(
		bt_stream_borrow_class_const(stream_of(event)));
	int64_t offset = 0;

	*clock = (struct ctf_clock){ .name = bt_clock_class_get_name(class) ?: "" };
	if (!is_ctf2)
		format_uuid(clock->uuid, bt_clock_class_get_uuid(class));
	if (bt_clock_class_cycles_to_ns_from_origin(class, 0, &offset))
		bt_current_thread_clear_error();
	else
		clock->from_epoch = bt_clock_class_origin_is_unix_epoch(class);
	clock->offset = offset;
}

/* A trace may give any name any type, so each is checked. */
static const bt_field *member(const bt_field *fields, const char *name, bt_field_class_type type)
{
	const bt_field *field =
		fields ? bt_field_structure_borrow_member_field_by_name_const(fields, name) : NULL;

	return field && bt_field_class_type_is(bt_field_get_class_type(field), type) ? field : NULL;
}

static s64 integer_value(const bt_field *field)
{
	if (bt_field_class_type_is(bt_field_get_class_type(field),
				   BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
		return bt_field_integer_signed_get_value(field);
	return (s64)bt_field_integer_unsigned_get_value(field);
}

bool ctf_has(const bt_field *fields, const char *name)
{
	return member(fields, name, BT_FIELD_CLASS_TYPE_INTEGER);
}

s64 ctf_number(const bt_field *fields, const char *name, s64 absent)
{
	const bt_field *field = member(fields, name, BT_FIELD_CLASS_TYPE_INTEGER);

	return field ? integer_value(field) : absent;
}

const char *ctf_text(const bt_field *fields, const char *name)
{
	const bt_field *field = member(fields, name, BT_FIELD_CLASS_TYPE_STRING);

	if (!field)
		return NULL;
	/* In 2.0.4 an empty string keeps the text of an earlier event. */
	return bt_field_string_get_length(field) ? bt_field_string_get_value(field) : "";
}

size_t ctf_numbers(const bt_field *fields, const char *name, u64 *numbers, size_t max)
{
	const bt_field *array = member(fields, name, BT_FIELD_CLASS_TYPE_ARRAY);
	size_t count = array ? (size_t)bt_field_array_get_length(array) : 0;

	for (size_t i = 0; i < count && i < max; i++) {
		const bt_field *element =
			bt_field_array_borrow_element_field_by_index_const(array, i);

		if (!bt_field_class_type_is(bt_field_get_class_type(element),
					    BT_FIELD_CLASS_TYPE_INTEGER))
			return 0;
		numbers[i] = (u64)integer_value(element);
	}
	return count;
}
