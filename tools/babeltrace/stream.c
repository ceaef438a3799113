// SPDX-License-Identifier: GPL-2.0-or-later
#include "babeltrace/stream.h"

#include <errno.h>

#include "babeltrace/fields.h"
#include "babeltrace/mip1.h"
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
		if (info->boot_id && IS_MIP_1(clock_class, clock))
			ok = mip1_set_clock_uid(clock, info->boot_id);
		else if (info->boot_id)
			bt_clock_class_set_uuid(clock, info->clock_uuid);
		ok = ok && !bt_stream_class_set_default_clock_class(class, clock);
	}
	if (ok) {
		bt_stream_class_set_supports_packets(class, BT_TRUE, BT_TRUE, BT_TRUE);
		bt_stream_class_set_supports_discarded_events(class, BT_TRUE, BT_TRUE);
		bt_stream_class_set_supports_discarded_packets(class, BT_TRUE, BT_TRUE);
	}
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

static struct error *create(struct stream *stream, const struct nsd_stream_start *start)
{
	bt_self_component *component = bt_self_message_iterator_borrow_component(stream->iterator);
	bt_trace_class *trace_class = bt_trace_class_create(component);
	bt_stream_class *class = trace_class ? bt_stream_class_create(trace_class) : NULL;
	bt_trace *trace = NULL;
	struct trace_info info;

	trace_info_init(&info, start);
	if (class && set_clock(class, component, &info))
		trace = bt_trace_create(trace_class);
	if (trace && set_env(trace, &info, &stream->text))
		stream->stream = bt_stream_create(class, trace);
	bt_trace_put_ref(trace);
	bt_stream_class_put_ref(class);
	bt_trace_class_put_ref(trace_class);
	return stream->stream && !bt_stream_set_name(stream->stream, stream->name) ? NULL :
										     error_oom();
}

void stream_rewind(struct stream *stream)
{
	while (stream->nr_taken < stream->queue.len)
		bt_message_put_ref(stream->queue.at[stream->nr_taken++]);
	BT_PACKET_PUT_REF_AND_RESET(stream->packet);
	view_drop(&stream->view);
	stream->after_loss = false;
}

void stream_deinit(struct stream *stream)
{
	stream_rewind(stream);
	bt_stream_put_ref(stream->stream);
	view_deinit(&stream->view);
	vec_deinit(&stream->queue);
	table_deinit(&stream->classes);
	buf_deinit(&stream->text);
}

/* babeltrace2 counts in signed 64-bit nanoseconds. */
static bool has_time(const struct stream *stream, u64 timestamp)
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
		  fields_append(trace_class, payload, false, ours) &&
		  !bt_event_class_set_payload_field_class(class, payload) &&
		  table_put_ptr(&stream->classes, (uintptr_t)ours, class);

	bt_field_class_put_ref(payload);
	bt_event_class_put_ref(class);
	return ok ? class : NULL;
}

static bt_message *event_message(struct stream *stream, const struct event *event)
{
	bt_event_class *class = table_get_ptr(&stream->classes, (uintptr_t)event->class) ?:
					add_event_class(stream, event->class);
	bt_message *message;
	bt_field *payload;

	if (!class)
		return NULL;
	message = bt_message_event_create_with_packet_and_default_clock_snapshot(
		stream->iterator, class, stream->packet, event->timestamp);
	if (!message)
		return NULL;
	payload = bt_event_borrow_payload_field(bt_message_event_borrow_event(message));
	if (fields_set(payload, event, &stream->text))
		return message;
	bt_message_put_ref(message);
	return NULL;
}

static void push(struct stream *stream, bt_message *message)
{
	if (message && vec_push(&stream->queue, message))
		return;
	bt_message_put_ref(message);
	stream->failed = true;
}

static void begin_packet(struct stream *stream, u64 time)
{
	stream->packet = bt_packet_create(stream->stream);
	push(stream, stream->packet ?
			     bt_message_packet_beginning_create_with_default_clock_snapshot(
				     stream->iterator, stream->packet, time) :
			     NULL);
}

static void end_packet(struct stream *stream)
{
	push(stream, bt_message_packet_end_create_with_default_clock_snapshot(
			     stream->iterator, stream->packet, stream->time));
	BT_PACKET_PUT_REF_AND_RESET(stream->packet);
}

/* Damage took an unknown number of events, so it shows as a missing packet. */
static void push_loss(struct stream *stream, const struct nsd_lost *lost)
{
	u64 until = lost->header.timestamp;
	bt_message *message;

	if (lost->kind == NSD_LOST_BYTES) {
		message = bt_message_discarded_packets_create_with_default_clock_snapshots(
			stream->iterator, stream->stream, stream->time, until);
		if (message)
			bt_message_discarded_packets_set_count(message, 1);
	} else {
		message = bt_message_discarded_events_create_with_default_clock_snapshots(
			stream->iterator, stream->stream, stream->time, until);
		if (message)
			bt_message_discarded_events_set_count(message, lost->count);
	}
	push(stream, message);
}

/* CTF, and so its sink, dates a loss from one packet's end to the next's: it gets its own. */
static void push_framing(struct stream *stream, const struct nsd_header *rec)
{
	bool is_loss = rec->id == NSD_LOST && record_as(rec, nsd_lost)->count;

	if (!stream->packet)
		push(stream, bt_message_stream_beginning_create(stream->iterator, stream->stream));
	else if (is_loss || stream->after_loss)
		end_packet(stream);
	if (is_loss)
		push_loss(stream, record_as(rec, nsd_lost));
	if (!stream->packet)
		begin_packet(stream, rec->timestamp);
	stream->after_loss = is_loss;
	stream->time = rec->timestamp;
}

struct error *stream_set(struct stream *stream, const struct nsd_header *rec)
{
	struct error *err =
		stream->stream ? NULL : create(stream, record_as(rec, nsd_stream_start));

	stream->queue.len = stream->nr_taken = 0;
	if (err)
		return err;
	if (!rec) {
		end_packet(stream);
		push(stream, bt_message_stream_end_create(stream->iterator, stream->stream));
	} else if (has_time(stream, rec->timestamp)) {
		push_framing(stream, rec);
		err = view_set(&stream->view, rec);
	} else {
		return error_new(ERANGE,
				 "%s: a time is beyond babeltrace2's range; try nsdump-read -i",
				 stream->name);
	}
	return err ?: stream->failed ? error_oom() : NULL;
}

struct error *stream_next(struct stream *stream, const bt_message **message)
{
	struct event event;

	*message = NULL;
	if (stream->nr_taken < stream->queue.len)
		*message = stream->queue.at[stream->nr_taken++];
	else if (view_next(&stream->view, &event) && !(*message = event_message(stream, &event)))
		return error_oom();
	return NULL;
}
