# SPDX-License-Identifier: GPL-2.0-or-later
"""Reads each export with a reader that is not ours, into the same lines.

Usage: readers.py FORMAT FILE

A line is "namespace path|outermost frame|...|leaf COUNT", sorted. Users' odd bytes are spelled
differently by the formats, so whatever is not a plain identifier becomes "?".
"""

import json
import os
import re
import subprocess
import sys
from collections import Counter, defaultdict
from typing import Any, Iterator

from google.protobuf.empty_pb2 import Empty  # type: ignore
from google.protobuf.unknown_fields import UnknownFieldSet  # type: ignore

Samples = Iterator[tuple[str, list[str], int]]
Message = dict[int, list[Any]]


def run(*command: str) -> str:
    return subprocess.check_output(command, errors="replace")


def read_pprof(path: str) -> Samples:
    text = run("go", "tool", "pprof", "-traces", "-sample_index=samples", path)
    for trace in re.split(r"(?m)^-{11}\+-+\n", text)[1:-1]:
        labels = dict(re.findall(r"(?m)^ *(\w+):  (.*)$", trace))
        lines = re.findall(r"(?m)^([ \d]{10})   (.*?)(?: \(inline\))?$", trace)
        yield labels["namespace"], [name for _, name in reversed(lines)], int(lines[0][0])


def fields(data: bytes) -> Message:
    found = defaultdict(list)
    for field in UnknownFieldSet(Empty.FromString(data)):
        found[field.field_number].append(field.data)
    return found


def read_perfetto(path: str) -> Samples:
    """As Perfetto does: in order, with things interned before use and a pid's latest holder."""
    interned: dict[int, dict[int, Message]] = defaultdict(dict)
    places = {0: "[idle]"}
    with open(path, "rb") as file:
        packets = [fields(packet) for packet in fields(file.read())[1]]
    for packet in packets:
        for data in packet[12]:
            for kind, entries in fields(data).items():
                interned[kind].update({entry[1][0]: entry for entry in map(fields, entries)})
        for process in (fields(data) for track in packet[60] for data in fields(track)[3]):
            places[process[1][0]] = process[8][0].decode()
        for sample in map(fields, packet[66]):
            if not sample[17]:
                frames = [interned[6][iid] for iid in interned[7][sample[4][0]][2]]
                names = [interned[5][frame[2][0]][2][0].decode() for frame in frames]
                yield places.get(sample[2][0], "[unknown]"), names, 1


def read_sysprof(path: str) -> Samples:
    reader = os.path.join(os.environ["NSDUMP_BUILD"], "tests/programs/export/read-sysprof")
    places = {}
    for line in run(reader, path).splitlines():
        kind, pid, text, *names = line.split("\t")
        if kind == "process":
            places[pid] = re.findall(r" \((host.*|\[\w+\]), pid [-\d/]+\)$", text)[0]
        elif kind == "sample":
            yield places[pid], names, 1


def read_html(path: str) -> Samples:
    with open(path, encoding="utf-8") as file:
        data = json.loads(re.findall(r'(?s)"application/json">(.*?)</script>', file.read())[0])
    for stack, count in Counter(data["samples"][1::2]).items():
        node, names = data["stacks"][2 * stack + 1], []
        while node >= 0:
            label = data["nodes"][2 * node + 1]
            names.append((data["labels"][3 * label + 1], data["names"][data["labels"][3 * label]]))
            node -= data["nodes"][2 * node]
        yield ("/".join(name for kind, name in names[::-1] if kind == 0).removeprefix("all/"),
               [name for kind, name in names[::-1] if kind > 1], count)


def print_stacks(samples: Samples) -> None:
    counts: Counter[str] = Counter()
    for place, names, count in samples:
        plain = [name if re.fullmatch(r"[\w.]+", name, re.ASCII) else "?" for name in names]
        counts["|".join([place, *plain])] += count
    for line, count in sorted(counts.items()):
        print(line, count)


if __name__ == "__main__":
    print_stacks(globals()[f"read_{sys.argv[1]}"](sys.argv[2]))
