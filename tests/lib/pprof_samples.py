# SPDX-License-Identifier: GPL-2.0-or-later
"""The samples of a pprof file, with each frame's file and line. It needs only Python itself."""

import gzip
from collections import defaultdict
from typing import Any, Iterator, NamedTuple


class Frame(NamedTuple):
    function: str
    source: str
    line: int
    mapping: str


class Sample(NamedTuple):
    labels: dict[str, str]
    frames: list[Frame]  # leaf first
    weight: int


def numbers(data: Iterator[int]) -> Iterator[int]:
    value = shift = 0
    for byte in data:
        value, shift = value | (byte & 127) << shift, shift + 7
        if byte < 128:
            yield value
            value = shift = 0


def fields(data: bytes) -> dict[int, list[Any]]:
    found, stream = defaultdict(list), iter(data)
    values = numbers(stream)
    for tag in values:
        value = next(values)
        found[tag >> 3].append(bytes(next(stream) for _ in range(value)) if tag & 7 else value)
    return found


def first(message: dict[int, list[Any]], number: int) -> Any:
    return (message[number] or [0])[0]


def repeated(values: list[Any]) -> list[int]:
    return [number for value in values
            for number in (numbers(iter(value)) if isinstance(value, bytes) else [value])]


def read_samples(path: str) -> Iterator[Sample]:
    with gzip.open(path) as file:
        profile = fields(file.read())
    texts = [text.decode() for text in profile[6]]
    mappings = {first(it, 1): texts[first(it, 5)] for it in map(fields, profile[3])}
    functions = {first(it, 1): (texts[first(it, 2)], texts[first(it, 4)])
                 for it in map(fields, profile[5])}
    locations = {first(it, 1): [Frame(*functions[first(line, 1)], first(line, 2),
                                      mappings.get(first(it, 2), ""))
                                for line in map(fields, it[4])]
                 for it in map(fields, profile[4])}
    for sample in map(fields, profile[2]):
        labels = {texts[first(it, 1)]: texts[first(it, 2)] for it in map(fields, sample[3])}
        frames = [frame for place in repeated(sample[1]) for frame in locations[place]]
        yield Sample(labels, frames, repeated(sample[2])[0])
