// SPDX-License-Identifier: GPL-2.0-or-later
/* Copies of messages. Each function gives NULL when memory runs out. */
#include "babeltrace/copy.h"
#include "babeltrace/mirror.h"

#define time_of bt_clock_snapshot_get_value

static bool has_clock(const bt_stream *stream)
{
	return bt_stream_class_borrow_default_clock_class_const(
		bt_stream_borrow_class_const(stream));
}

static bt_packet *packet_of(const struct mirror *mirror, const bt_stream *stream)
{
	return table_get_ptr(&mirror->packets, (uintptr_t)stream);
}

static bt_message *begin_stream(struct mirror *mirror, const bt_message *from)
{
	bt_stream *stream =
		mirror_stream(mirror, bt_message_stream_beginning_borrow_stream_const(from));
	bt_message *to =
		stream ? bt_message_stream_beginning_create(mirror->iterator, stream) : NULL;
	const bt_clock_snapshot *time;

	if (to && has_clock(stream) &&
	    bt_message_stream_beginning_borrow_default_clock_snapshot_const(from, &time))
		bt_message_stream_beginning_set_default_clock_snapshot(to, time_of(time));
	return to;
}

static bt_message *end_stream(struct mirror *mirror, const bt_message *from)
{
	bt_stream *stream = mirror_stream(mirror, bt_message_stream_end_borrow_stream_const(from));
	bt_message *to = stream ? bt_message_stream_end_create(mirror->iterator, stream) : NULL;
	const bt_clock_snapshot *time;

	if (to && has_clock(stream) &&
	    bt_message_stream_end_borrow_default_clock_snapshot_const(from, &time))
		bt_message_stream_end_set_default_clock_snapshot(to, time_of(time));
	return to;
}

static bt_message *begin_packet(struct mirror *mirror, const bt_message *from)
{
	const bt_packet *original = bt_message_packet_beginning_borrow_packet_const(from);
	const bt_stream *stream = bt_packet_borrow_stream_const(original);
	bt_packet *packet = bt_packet_create(mirror_stream(mirror, stream));
	bt_packet *previous = packet_of(mirror, stream);

	if (!packet || !table_put_ptr(&mirror->packets, (uintptr_t)stream, packet)) {
		bt_packet_put_ref(packet);
		return NULL;
	}
	bt_packet_put_ref(previous);
	if (!copy_field(bt_packet_borrow_context_field(packet),
			bt_packet_borrow_context_field_const(original)))
		return NULL;
	if (!bt_stream_class_packets_have_beginning_default_clock_snapshot(
		    bt_stream_borrow_class_const(stream)))
		return bt_message_packet_beginning_create(mirror->iterator, packet);
	return bt_message_packet_beginning_create_with_default_clock_snapshot(
		mirror->iterator, packet,
		time_of(bt_message_packet_beginning_borrow_default_clock_snapshot_const(from)));
}

static bt_message *end_packet(struct mirror *mirror, const bt_message *from)
{
	const bt_stream *stream =
		bt_packet_borrow_stream_const(bt_message_packet_end_borrow_packet_const(from));

	if (!bt_stream_class_packets_have_end_default_clock_snapshot(
		    bt_stream_borrow_class_const(stream)))
		return bt_message_packet_end_create(mirror->iterator, packet_of(mirror, stream));
	return bt_message_packet_end_create_with_default_clock_snapshot(
		mirror->iterator, packet_of(mirror, stream),
		time_of(bt_message_packet_end_borrow_default_clock_snapshot_const(from)));
}

static bt_message *create_event(struct mirror *mirror, const bt_message *from,
				const bt_event_class *class, const bt_stream *original)
{
	bt_self_message_iterator *self = mirror->iterator;
	bt_stream *stream = mirror_stream(mirror, original);
	bt_packet *packet = packet_of(mirror, original);
	uint64_t time;

	if (!has_clock(stream))
		return packet ? bt_message_event_create_with_packet(self, class, packet) :
				bt_message_event_create(self, class, stream);
	time = time_of(bt_message_event_borrow_default_clock_snapshot_const(from));
	if (packet)
		return bt_message_event_create_with_packet_and_default_clock_snapshot(self, class,
										      packet, time);
	return bt_message_event_create_with_default_clock_snapshot(self, class, stream, time);
}

static bt_message *copy_event(struct mirror *mirror, const bt_message *from)
{
	const bt_event *original = bt_message_event_borrow_event_const(from);
	bt_event_class *class = mirror_event_class(mirror, bt_event_borrow_class_const(original));
	bt_message *to =
		class ? create_event(mirror, from, class, bt_event_borrow_stream_const(original)) :
			NULL;
	bt_event *event = to ? bt_message_event_borrow_event(to) : NULL;

	if (event &&
	    copy_field(bt_event_borrow_common_context_field(event),
		       bt_event_borrow_common_context_field_const(original)) &&
	    copy_field(bt_event_borrow_specific_context_field(event),
		       bt_event_borrow_specific_context_field_const(original)) &&
	    copy_field(bt_event_borrow_payload_field(event),
		       bt_event_borrow_payload_field_const(original)))
		return to;
	bt_message_put_ref(to);
	return NULL;
}

static bt_message *discard_events(struct mirror *mirror, const bt_message *from)
{
	bt_stream *stream =
		mirror_stream(mirror, bt_message_discarded_events_borrow_stream_const(from));
	uint64_t count;
	bt_message *to;

	if (bt_stream_class_discarded_events_have_default_clock_snapshots(
		    bt_stream_borrow_class_const(stream)))
		to = bt_message_discarded_events_create_with_default_clock_snapshots(
			mirror->iterator, stream,
			time_of(bt_message_discarded_events_borrow_beginning_default_clock_snapshot_const(
				from)),
			time_of(bt_message_discarded_events_borrow_end_default_clock_snapshot_const(
				from)));
	else
		to = bt_message_discarded_events_create(mirror->iterator, stream);
	if (to && bt_message_discarded_events_get_count(from, &count))
		bt_message_discarded_events_set_count(to, count);
	return to;
}

static bt_message *discard_packets(struct mirror *mirror, const bt_message *from)
{
	bt_stream *stream =
		mirror_stream(mirror, bt_message_discarded_packets_borrow_stream_const(from));
	uint64_t count;
	bt_message *to;

	if (bt_stream_class_discarded_packets_have_default_clock_snapshots(
		    bt_stream_borrow_class_const(stream)))
		to = bt_message_discarded_packets_create_with_default_clock_snapshots(
			mirror->iterator, stream,
			time_of(bt_message_discarded_packets_borrow_beginning_default_clock_snapshot_const(
				from)),
			time_of(bt_message_discarded_packets_borrow_end_default_clock_snapshot_const(
				from)));
	else
		to = bt_message_discarded_packets_create(mirror->iterator, stream);
	if (to && bt_message_discarded_packets_get_count(from, &count))
		bt_message_discarded_packets_set_count(to, count);
	return to;
}

bt_message *mirror_message(struct mirror *mirror, const bt_message *from)
{
	switch (bt_message_get_type(from)) {
	case BT_MESSAGE_TYPE_EVENT:
		return copy_event(mirror, from);
	case BT_MESSAGE_TYPE_STREAM_BEGINNING:
		return begin_stream(mirror, from);
	case BT_MESSAGE_TYPE_STREAM_END:
		return end_stream(mirror, from);
	case BT_MESSAGE_TYPE_PACKET_BEGINNING:
		return begin_packet(mirror, from);
	case BT_MESSAGE_TYPE_PACKET_END:
		return end_packet(mirror, from);
	case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
		return discard_events(mirror, from);
	case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
		return discard_packets(mirror, from);
	default:
		/* Inactivity names only a clock class, and those are shared. */
		bt_message_get_ref(from);
		return (bt_message *)from;
	}
}
