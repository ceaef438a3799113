// SPDX-License-Identifier: GPL-2.0-or-later
#include "babeltrace/stream.h"

#include "babeltrace/fields.h"
#include "base/text.h"
#include "events/trace_info.h"

static bool set_clock(bt_stream_class *class, bt_self_component *component,
		      const struct trace_info *info)
{
	bt_clock_class *clock = bt_clock_class_create(component);
	bool ok = clock && !bt_clock_class_set_name(clock, info->clock_name);

	if (ok) {
		bt_clock_class_set_offset(clock, info->offset_seconds, info->offset_ns);
		bt_clock_class_set_origin_is_unix_epoch(clock, info->from_epoch);
		if (info->boot_id)
			bt_clock_class_set_uuid(clock, info->clock_uuid);
		ok = !bt_stream_class_set_default_clock_class(class, clock);
	}
	if (ok)
		bt_stream_class_set_supports_discarded_events(class, BT_TRUE, BT_TRUE);
	bt_clock_class_put_ref(clock);
	return ok;
}

static bool set_env(bt_trace *trace, const struct trace_info *info, struct buf *text)
{
	for (size_t i = 0; i < info->nr_env; i++) {
		text->len = 0;
		text_add_printable(text, info->env[i].value);
		if (bt_trace_set_environment_entry_string(trace, info->env[i].name, buf_str(text)))
			return false;
	}
	return !text->failed;
}

struct error *stream_init(struct stream *stream, bt_self_component *component, const char *name,
			  const struct nsd_stream_start *start)
{
	bt_trace_class *trace_class = bt_trace_class_create(component);
	bt_stream_class *class = trace_class ? bt_stream_class_create(trace_class) : NULL;
	bt_trace *trace = NULL;
	struct trace_info info;

	*stream = (struct stream){ 0 };
	trace_info_init(&info, start);
	if (class && set_clock(class, component, &info))
		trace = bt_trace_create(trace_class);
	if (trace && set_env(trace, &info, &stream->text))
		stream->stream = bt_stream_create(class, trace);
	bt_trace_put_ref(trace);
	bt_stream_class_put_ref(class);
	bt_trace_class_put_ref(trace_class);
	return stream->stream && !bt_stream_set_name(stream->stream, name) ? NULL : error_oom();
}

void stream_deinit(struct stream *stream)
{
	bt_stream_put_ref(stream->stream);
	table_deinit(&stream->classes);
	buf_deinit(&stream->text);
	*stream = (struct stream){ 0 };
}

bool stream_has_time(const struct stream *stream, u64 timestamp)
{
	const bt_clock_class *clock = bt_stream_class_borrow_default_clock_class_const(
		bt_stream_borrow_class_const(stream->stream));
	int64_t ns;

	if (!bt_clock_class_cycles_to_ns_from_origin(clock, timestamp, &ns))
		return true;
	bt_current_thread_clear_error();
	return false;
}

/* The result lives as long as the stream. */
static bt_event_class *add_event_class(struct stream *stream, const struct event_class *ours)
{
	bt_stream_class *stream_class = bt_stream_borrow_class(stream->stream);
	bt_trace_class *trace_class = bt_stream_class_borrow_trace_class(stream_class);
	bt_field_class *payload = bt_field_class_structure_create(trace_class);
	bt_event_class *class = payload ? bt_event_class_create(stream_class) : NULL;
	bool ok = class && !bt_event_class_set_name(class, ours->name) &&
		  fields_append(trace_class, payload, ours) &&
		  !bt_event_class_set_payload_field_class(class, payload) &&
		  table_put_ptr(&stream->classes, (uintptr_t)ours, class);

	bt_field_class_put_ref(payload);
	bt_event_class_put_ref(class);
	return ok ? class : NULL;
}

bt_message *stream_event(struct stream *stream, bt_self_message_iterator *iterator,
			 const struct event *event)
{
	bt_event_class *class = table_get_ptr(&stream->classes, (uintptr_t)event->class) ?:
					add_event_class(stream, event->class);
	bt_message *message;
	bt_field *payload;

	if (!class)
		return NULL;
	message = bt_message_event_create_with_default_clock_snapshot(
		iterator, class, stream->stream, event->timestamp);
	if (!message)
		return NULL;
	payload = bt_event_borrow_payload_field(bt_message_event_borrow_event(message));
	if (fields_set(payload, event, &stream->text))
		return message;
	bt_message_put_ref(message);
	return NULL;
}

bt_message *stream_loss(struct stream *stream, bt_self_message_iterator *iterator,
			const struct nsd_lost *lost, u64 since)
{
	bt_message *message = bt_message_discarded_events_create_with_default_clock_snapshots(
		iterator, stream->stream, since, lost->header.timestamp);

	/* Nobody knows how many events a damaged part held. */
	if (message && lost->count && lost->kind != NSD_LOST_BYTES)
		bt_message_discarded_events_set_count(message, lost->count);
	return message;
}
