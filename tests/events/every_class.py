#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: every_class.py [CAPTURE]

Prints in full detail a trace that has every kind of field class and message, many of which CTF
cannot hold. With a CAPTURE, the trace first passes through the ids filter.
"""

import sys
from typing import Any

import bt2  # type: ignore


def payload_class(tc: Any, outer_length: Any) -> Any:
    plain, signed = bt2.UnsignedIntegerRangeSet, bt2.SignedIntegerRangeSet
    flag = tc.create_bool_field_class(user_attributes={"on": "class"})
    up = tc.create_unsigned_enumeration_field_class(5, bt2.IntegerDisplayBase.OCTAL)
    up.add_mapping("low", plain([(0, 2), (9, 9)]))
    down = tc.create_signed_enumeration_field_class(7)
    down.add_mapping("cold", signed([(-5, -1)]))
    text = tc.create_string_field_class
    row = tc.create_structure_field_class()
    length = tc.create_unsigned_integer_field_class(8)
    row.append_member("length", length)
    row.append_member("items", tc.create_dynamic_array_field_class(text(), length))
    free, by_up, by_down = (tc.create_variant_field_class(fc) for fc in (None, up, down))
    free.append_option("a", text())
    free.append_option("b", tc.create_bool_field_class(), user_attributes={"on": "option"})
    by_up.append_option("c", text(), plain([(0, 2)]))
    by_down.append_option("d", text(), signed([(-5, -1)]))
    ranged = tc.create_option_with_integer_selector_field_class
    payload = tc.create_structure_field_class()
    for name, fc in dict(
        flag=flag,
        up=up,
        down=down,
        bits=tc.create_bit_array_field_class(11),
        single=tc.create_single_precision_real_field_class(),
        double=tc.create_double_precision_real_field_class(),
        rows=tc.create_static_array_field_class(row, 2),
        unbound=tc.create_dynamic_array_field_class(text()),
        far=tc.create_dynamic_array_field_class(text(), outer_length),
        absent=tc.create_option_without_selector_field_class(text()),
        unless=tc.create_option_with_bool_selector_field_class(text(), flag, True),
        if_up=ranged(text(), up, plain([(1, 1)])),
        if_down=ranged(text(), down, signed([(-2, -2)])),
        free=free,
        by_up=by_up,
        by_down=by_down,
    ).items():
        payload.append_member(name, fc, user_attributes={"on": name})
    return payload


def fill(event: Any) -> None:
    event.common_context_field["tid"] = 11
    event.specific_context_field["note"] = "specific"
    payload = event.payload_field
    for name, index in dict(free=1, by_up=0, by_down=0).items():
        payload[name].selected_option_index = index
    payload["absent"].has_field = False
    payload["bits"].value_as_integer = 0x5A5
    rows = [dict(length=2, items=["p", ""]), dict(length=0, items=[])]
    numbers = dict(flag=False, up=1, down=-2, single=0.5, double=-1e100, free=True)
    texts = dict(unless="u", if_up="v", if_down="w", by_up="x", by_down="y")
    for name, value in dict(rows=rows, unbound=["q"], far=["r"], **numbers, **texts).items():
        payload[name] = value


class Messages(bt2._UserMessageIterator):  # type: ignore
    def __init__(self, config: Any, port: Any) -> None:
        stream, event_class = port.user_data
        packet = stream.create_packet()
        packet.context_field["length"] = 1
        event = self._create_event_message(event_class, packet, 100_010_000_000)
        fill(event.event)
        self._left = [
            self._create_stream_beginning_message(stream, 1),
            self._create_discarded_packets_message(stream, 2, 2, 3),
            self._create_packet_beginning_message(packet, 4),
            self._create_discarded_events_message(stream, None, 5, 6),
            self._create_message_iterator_inactivity_message(stream.cls.default_clock_class, 7),
            event,
            self._create_packet_end_message(packet),
            self._create_stream_end_message(stream),
        ]

    def __next__(self) -> Any:
        if not self._left:
            raise StopIteration
        return self._left.pop(0)


class Source(bt2._UserSourceComponent, message_iterator_class=Messages):  # type: ignore
    def __init__(self, config: Any, params: Any, obj: Any) -> None:
        tc = self._create_trace_class(assigns_automatic_stream_class_id=False)
        packet, common, specific = (tc.create_structure_field_class() for _ in range(3))
        length = tc.create_unsigned_integer_field_class()
        packet.append_member("length", length)
        common.append_member("tid", tc.create_signed_integer_field_class(32))
        specific.append_member("note", tc.create_string_field_class())
        stream_class = tc.create_stream_class(
            id=7,
            name="class",
            user_attributes={"on": "stream class"},
            default_clock_class=self._create_clock_class(name="monotonic"),
            packet_context_field_class=packet,
            event_common_context_field_class=common,
            supports_packets=True,
            packets_have_beginning_default_clock_snapshot=True,
            supports_discarded_events=True,
            discarded_events_have_default_clock_snapshots=True,
            supports_discarded_packets=True,
            discarded_packets_have_default_clock_snapshots=True,
        )
        event_class = stream_class.create_event_class(
            name="everything",
            log_level=bt2.EventClassLogLevel.NOTICE,
            emf_uri="urn:everything",
            specific_context_field_class=specific,
            payload_field_class=payload_class(tc, length),
        )
        trace = tc(name="trace", environment={"text": "t", "number": -3})
        stream = trace.create_stream(stream_class, name="stream")
        self._add_output_port("out", (stream, event_class))


def main() -> None:
    graph = bt2.Graph(0)
    out = graph.add_component(Source, "source").output_ports["out"]
    for capture in sys.argv[1:]:
        ids = bt2.find_plugin("nsstatedump").filter_component_classes["ids"]
        ids = graph.add_component(ids, "ids", {"capture": capture})
        graph.connect_ports(out, ids.input_ports["in"])
        out = ids.output_ports["out"]
    details = bt2.find_plugin("text").sink_component_classes["details"]
    graph.connect_ports(out, graph.add_component(details, "details").input_ports["in"])
    graph.run()


if __name__ == "__main__":
    main()
