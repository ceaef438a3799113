#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: every_class.py MIP-VERSION [CAPTURE]

Prints in full detail a trace that has every kind of field class and message, many of which CTF
cannot hold. With a CAPTURE, the trace first passes through the ids filter.
"""

import sys
from typing import Any

import bt2  # type: ignore

PLAIN, SIGNED = bt2.UnsignedIntegerRangeSet, bt2.SignedIntegerRangeSet

# Version 1 of the message protocol links fields by name, and has more kinds of them.
MIP = int(sys.argv[1])


def locate(tc: Any, *names: str) -> Any:
    return tc.create_field_location(bt2.FieldLocationScope.EVENT_PAYLOAD, list(names))


def linked_by_class(tc: Any, targets: dict[str, Any]) -> dict[str, Any]:
    text, array = tc.create_string_field_class, tc.create_dynamic_array_field_class
    ranged = tc.create_option_with_integer_selector_field_class
    return dict(
        items=array(text(), targets["length"]),
        far=array(text(), targets["outer"]),
        unless=tc.create_option_with_bool_selector_field_class(text(), targets["flag"], True),
        if_up=ranged(text(), targets["up"], PLAIN([(1, 1)])),
        if_down=ranged(text(), targets["down"], SIGNED([(-2, -2)])),
        free=tc.create_variant_field_class(),
        by_up=tc.create_variant_field_class(targets["up"]),
        by_down=tc.create_variant_field_class(targets["down"]),
    )


def linked_by_name(tc: Any) -> dict[str, Any]:
    text, array = tc.create_string_field_class, tc.create_dynamic_array_field_class
    outer = tc.create_field_location(bt2.FieldLocationScope.PACKET_CONTEXT, ["length"])
    up, down = locate(tc, "up"), locate(tc, "down")
    return dict(
        items=array(text(), length_field_location=locate(tc, "rows", "length")),
        far=array(text(), length_field_location=outer),
        unless=tc.create_option_field_class_with_bool_selector_field(
            text(), None, True, selector_field_location=locate(tc, "flag")
        ),
        if_up=tc.create_option_field_class_with_unsigned_integer_selector_field(
            text(), up, PLAIN([(1, 1)])
        ),
        if_down=tc.create_option_field_class_with_signed_integer_selector_field(
            text(), down, SIGNED([(-2, -2)])
        ),
        free=tc.create_variant_field_class_without_selector_field(),
        by_up=tc.create_variant_field_class_with_unsigned_integer_selector_field(up),
        by_down=tc.create_variant_field_class_with_signed_integer_selector_field(down),
        blob=tc.create_static_blob_field_class(2, media_type="text/plain"),
        free_blob=tc.create_dynamic_blob_field_class(),
        far_blob=tc.create_dynamic_blob_field_class(length_field_location=outer),
        flags=tc.create_bit_array_field_class(3, flags=[("ready", PLAIN([(1, 2)]))]),
    )


def payload_class(tc: Any, outer: Any) -> Any:
    text = tc.create_string_field_class
    flag = tc.create_bool_field_class(user_attributes={"on": "class"})
    up = tc.create_unsigned_enumeration_field_class(5, bt2.IntegerDisplayBase.OCTAL)
    up.add_mapping("low", PLAIN([(0, 2), (9, 9)]))
    down = tc.create_signed_enumeration_field_class(7)
    down.add_mapping("cold", SIGNED([(-5, -1)]))
    length = tc.create_unsigned_integer_field_class(8)
    targets = dict(flag=flag, up=up, down=down, length=length, outer=outer)
    linked = linked_by_name(tc) if MIP else linked_by_class(tc, targets)
    row = tc.create_structure_field_class()
    row.append_member("length", length)
    row.append_member("items", linked.pop("items"))
    linked["free"].append_option("a", text())
    # The bindings of 2.1.1 cannot give an option attributes in version 1.
    attributes = None if MIP else {"on": "b"}
    linked["free"].append_option("b", tc.create_bool_field_class(), user_attributes=attributes)
    linked["by_up"].append_option("c", text(), PLAIN([(0, 2)]))
    linked["by_down"].append_option("d", text(), SIGNED([(-5, -1)]))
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
        absent=tc.create_option_without_selector_field_class(text()),
        **linked,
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
    if MIP:
        payload["flags"].value_as_integer = 2
        payload["free_blob"].length, payload["far_blob"].length = 3, 1
        for name, data in dict(blob=b"ab", free_blob=b"cde", far_blob=b"f").items():
            payload[name].data = data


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
    graph = bt2.Graph(MIP)
    out = graph.add_component(Source, "source").output_ports["out"]
    for capture in sys.argv[2:]:
        ids = bt2.find_plugin("nsstatedump").filter_component_classes["ids"]
        ids = graph.add_component(ids, "ids", {"capture": capture})
        graph.connect_ports(out, ids.input_ports["in"])
        out = ids.output_ports["out"]
    details = bt2.find_plugin("text").sink_component_classes["details"]
    graph.connect_ports(out, graph.add_component(details, "details").input_ports["in"])
    graph.run()


if __name__ == "__main__":
    main()
