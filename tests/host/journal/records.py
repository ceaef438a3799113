# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: records.py bytes|samples|payloads FILE...

A reader of captures and segments that follows docs/formats.md, and shares nothing with the tools.
It prints all records as they are, or a line for each sample, or the kinds of payload that it met.
"""

import ctypes
import struct
import sys
from pathlib import Path
from typing import Iterator

MASK = (1 << 64) - 1
SAMPLE = 49
PACKED = 3
ZSTD = ctypes.CDLL("libzstd.so.1")
LZ4 = ctypes.CDLL("liblz4.so.1")


class Column:
    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0

    def take(self, size: int) -> bytes:
        self.at += size
        assert self.at <= len(self.data)
        return self.data[self.at - size:self.at]

    def number(self) -> int:
        value = shift = 0
        while True:
            byte = self.take(1)[0]
            value, shift = value | (byte & 127) << shift, shift + 7
            if byte < 128:
                return value

    def difference(self) -> int:
        value = self.number()
        return -(value + 1) // 2 if value % 2 else value // 2


def slot(word: int) -> int:
    return (word * 0x9e3779b97f4a7c15 & MASK) >> 56


class Unpacker:
    def __init__(self, data: bytes) -> None:
        whole = Column(data)
        (self.shapes, self.tags, self.slots, self.differences, self.literals, self.heads,
         self.times, self.chains, self.addresses) = (
            Column(whole.take(whole.number())) for _ in range(9))
        self.known_heads: list[bytes] = []
        self.known_addresses: list[int] = []
        self.above: dict[tuple[int, int], int] = {}
        self.recent, self.cpu_times, self.time = [0] * 256, [0] * 256, 0

    def sample(self) -> bytes:
        number = self.heads.number()
        if number == len(self.known_heads):
            self.known_heads.append(self.literals.take(24))
        head = self.known_heads[number]
        period, cpu = struct.unpack_from("=QH", head, 8)
        time = (self.cpu_times[cpu % 256] + period + self.times.difference()) & MASK
        self.cpu_times[cpu % 256] = time
        chain: list[int] = []
        for _ in range(self.chains.number()):
            number = self.chains.number()
            if number == len(self.known_addresses):
                caller = chain[0] if chain else 0
                self.known_addresses.append((caller + self.addresses.difference()) & MASK)
            chain.insert(0, self.known_addresses[number])
        size = 8 * len(chain)
        return struct.pack(f"=HHIQ24sII16x{len(chain)}Q", SAMPLE, 64, 64 + size, time, head,
                           64 if chain else 0, size, *chain)

    def other(self, kind: int) -> bytes:
        fixed_size, count = self.shapes.number(), self.shapes.number()
        self.time = (self.time + self.differences.number()) & MASK
        self.recent[slot(self.time)] = self.time
        words = [self.time]
        for index in range(2, count + 2):
            place = kind % 64, min(index, 63)
            tag, word = self.tags.take(1)[0], self.above.get(place, 0)
            if tag < 3:
                word = ((word, words[-1], self.time)[tag] + self.differences.difference()) & MASK
            elif tag == 4:
                word = self.recent[self.slots.take(1)[0]]
            elif tag == 5:
                word, = struct.unpack("=Q", self.literals.take(8))
            if tag not in (3, 4):
                self.recent[slot(word)] = word
            self.above[place] = word
            words.append(word)
        return struct.pack(f"=HHI{len(words)}Q", kind, fixed_size, 16 + 8 * count, *words)

    def records(self) -> Iterator[bytes]:
        while self.shapes.at < len(self.shapes.data):
            shape = self.shapes.number()
            yield self.other(shape - 1) if shape else self.sample()


def decompress(kind: int, stored: bytes, most: int) -> bytes:
    room = ctypes.create_string_buffer(most)
    if kind == 2:
        size = LZ4.LZ4_decompress_safe(stored, room, len(stored), most)
    else:
        size = ZSTD.ZSTD_decompress(room, ctypes.c_size_t(most), stored,
                                    ctypes.c_size_t(len(stored)))
    assert size >= 0
    return room.raw[:size]


def payloads(path: str) -> Iterator[tuple[int, bytes]]:
    file = Column(Path(path).read_bytes())
    assert file.take(16) == b"NSDUMP\r\n" + struct.pack("=II", 0x01020304, 1)
    while file.at < len(file.data):
        kind, stored_size, size = struct.unpack("=4xI4xI8xI4x", file.take(32))
        data = file.take(stored_size)
        yield kind, decompress(kind, data, 2 * size + 128) if kind else data


def chunks(path: str) -> Iterator[tuple[int, bytes]]:
    for kind, data in payloads(path):
        yield kind, b"".join(Unpacker(data).records()) if kind == PACKED else data


def print_samples(data: bytes) -> None:
    at = 0
    while at < len(data):
        kind, size = struct.unpack_from("=H2xI", data, at)
        if kind == SAMPLE:
            print(data[at:at + size].hex())
        at += size


def main() -> None:
    found = [chunk for path in sys.argv[2:] for chunk in chunks(path)]
    data = b"".join(records for _, records in found)
    if sys.argv[1] == "payloads":
        print(*sorted({kind for kind, _ in found}))
    elif sys.argv[1] == "samples":
        print_samples(data)
    else:
        sys.stdout.buffer.write(data)


if __name__ == "__main__":
    main()
