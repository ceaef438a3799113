#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: make_trace.py FOLDER [DOMAIN [CLOCK]] <EVENTS

Writes JSON Lines, as pretty.py gives them, as a CTF trace. CLOCK is the body of its clock block.
Every event must have the same context fields, and those of one name the same fields.
"""

import json
import pathlib
import struct
import sys
from typing import Any

HEAD = """/* CTF 1.8 */
typealias integer {{ size = 64; align = 8; signed = true; }} := int64_t;
typealias integer {{ size = 64; align = 8; signed = false; }} := uint64_t;
trace {{ major = 1; minor = 8; byte_order = le; }};
env {{ domain = "{domain}"; tracer_name = "{tracer}"; }};
clock {{ {clock} freq = 1000000000; }};
typealias integer {{ size = 64; align = 8; map = clock.{clock_name}.value; }} := time_t;
stream {{
    packet.context := struct {{ time_t timestamp_begin; time_t timestamp_end; }};
    event.header := struct {{ uint64_t id; time_t timestamp; }};
    {context}
}};
"""


def declare(fields: dict[str, Any]) -> str:
    members = []
    for name, value in fields.items():
        if isinstance(value, list):
            members.append(f"uint64_t __{name}_length; int64_t _{name}[__{name}_length];")
        else:
            members.append(f"{'string' if isinstance(value, str) else 'int64_t'} _{name};")
    return f"struct {{ {' '.join(members)} }}"


def encode(value: Any) -> bytes:
    if isinstance(value, str):
        return value.encode() + b"\0"
    if isinstance(value, list):
        return b"".join(map(encode, [len(value), *value]))
    return struct.pack("<Q", int(value) % 2**64)


def main(folder: str, domain: str = "kernel", clock: str = "name = monotonic;") -> None:
    classes: dict[str, str] = {}
    context: dict[str, Any] = {}
    stream = bytearray()
    times = []
    for line in sys.stdin:
        event = json.loads(line)
        name, time, context = event.pop("event"), event.pop("timestamp"), event.pop("context", {})
        times.append(time)
        classes.setdefault(name, declare(event))
        for value in [list(classes).index(name), time, *context.values(), *event.values()]:
            stream += encode(value)
    metadata = HEAD.format(
        domain=domain,
        tracer="lttng-ust" if domain == "ust" else "test",
        clock=clock,
        clock_name=clock.split(";")[0].split()[-1],
        context=f"event.context := {declare(context)};" if context else "",
    )
    for number, (name, fields) in enumerate(classes.items()):
        metadata += f'event {{ name = "{name}"; id = {number}; fields := {fields}; }};\n'
    path = pathlib.Path(folder)
    path.mkdir(parents=True)
    (path / "metadata").write_text(metadata)
    (path / "stream").write_bytes(encode(times[0]) + encode(max(times)) + stream)


if __name__ == "__main__":
    main(*sys.argv[1:])
