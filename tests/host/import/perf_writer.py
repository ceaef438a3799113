# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes perf.data from the kernel's description of it, in either byte order and either mode."""

import struct
import subprocess
from dataclasses import dataclass
from typing import Mapping, Optional, Sequence

(IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCH_STACK, REGS_USER,
 STACK_USER, WEIGHT, DATA_SRC, IDENTIFIER, TRANSACTION, REGS_INTR, PHYS_ADDR, AUX, CGROUP,
 DATA_PAGE_SIZE, CODE_PAGE_SIZE, WEIGHT_STRUCT) = (1 << bit for bit in range(25))
USUAL = IP | TID | TIME | CALLCHAIN | CPU | PERIOD
ENABLED, RUNNING, READ_ID, GROUP, READ_LOST = (1 << bit for bit in range(5))
CALL_STACK, HW_INDEX, BRANCH_COUNTERS = 1 << 11, 1 << 17, 1 << 19
IN_KERNEL, IN_USER, IN_GUEST, DEFERRED = (2**64 - n for n in (128, 512, 2176, 640))
HOSTNAME, RELEASE, ARCH, DIR_FORMAT, COMPRESSED, CLOCK_DATA = 3, 4, 6, 24, 27, 29
FILLER = 0x5a5a5a5a5a5a5a5a


@dataclass
class Event:
    sample_type: int = USUAL
    config: int = 0
    sample_id: int = 7
    read_format: int = 0
    branch_type: int = 0
    clockid: Optional[int] = 1
    max_stack: int = 0


def ns(seconds: float) -> int:
    return round(seconds * 1e6) * 1000


def padded(text: str) -> bytes:
    data = text.encode() + b"\0"
    return data + bytes(-len(data) % 8)


class Writer:
    """Each method that is named after a record appends one to `records`."""

    def __init__(self, *events: Event, order: str = "<", attr_size: int = 128) -> None:
        self.events = events or (Event(),)
        self.order = order
        self.attr_size = attr_size
        self.records = bytearray()
        self.features = {HOSTNAME: self.string("box"), RELEASE: self.string("6.1.0"),
                         ARCH: self.string("x86_64")}

    def pack(self, layout: str, *values: int) -> bytes:
        return struct.pack(self.order + layout, *values)

    def words(self, *values: int) -> bytes:
        return self.pack(f"{len(values)}Q", *values)

    def string(self, text: str) -> bytes:
        return self.pack("I", len(padded(text))) + padded(text)

    def frame(self, kind: int, body: bytes, misc: int = 0) -> bytes:
        return self.pack("IHH", kind, misc, len(body) + 8) + body

    def record(self, kind: int, body: bytes = b"", misc: int = 0) -> None:
        self.records += self.frame(kind, body, misc)

    def side(self, kind: int, time: float, body: bytes, misc: int = 0) -> None:
        event = self.events[0]
        fields = {TID: 0, TIME: ns(time), ID: event.sample_id, STREAM_ID: 0, CPU: 0,
                  IDENTIFIER: event.sample_id}
        trailer = [value for bit, value in fields.items() if event.sample_type & bit]
        self.record(kind, body + self.words(*trailer), misc)

    def comm(self, time: float, pid: int, name: str, execs: bool = False) -> None:
        self.side(3, time, self.pack("II", pid, pid) + padded(name), execs << 13)

    def fork(self, time: float, pid: int, parent: int) -> None:
        self.side(7, time, self.pack("IIIIQ", pid, parent, pid, parent, ns(time)))

    def exit(self, time: float, pid: int, parent: int) -> None:
        self.side(4, time, self.pack("IIIIQ", pid, parent, pid, parent, ns(time)))

    def found(self, pid: int, parent: int, name: str, pid_ns: int = 0) -> None:
        self.fork(0, pid, parent)
        if pid_ns:
            links = [word for index in range(7) for word in (4, pid_ns if index == 3 else 9)]
            self.side(16, 0, self.pack("II", pid, pid) + self.words(7, *links))
        self.comm(0, pid, name)

    def mmap(self, time: float, pid: int, path: str, build_id: bytes = b"") -> None:
        identity = self.pack("IIQQ", 8, 1, 99, 0)
        if build_id:
            identity = bytes([len(build_id), 0, 0, 0]) + build_id.ljust(20, b"\0")
        self.side(10, time, self.pack("IIQQQ", pid, pid, 0x400000, 0x2000, 0x1000) + identity +
                  self.pack("II", 5, 2) + padded(path), 2 | bool(build_id) << 14)

    def counters(self, event: Event, values: Mapping[int, int]) -> bytes:
        layout = event.read_format
        times = [FILLER for bit in (ENABLED, RUNNING) if layout & bit]
        words = [len(values), *times] if layout & GROUP else []
        for sample_id, value in values.items():
            words += [value, *([] if layout & GROUP else times)]
            words += [sample_id] * bool(layout & READ_ID) + [0] * bool(layout & READ_LOST)
        return self.words(*words)

    def branches(self, event: Event) -> bytes:
        index = [FILLER] * bool(event.branch_type & HW_INDEX)
        counters = [FILLER] * 2 * bool(event.branch_type & BRANCH_COUNTERS)
        return self.words(2, *index, 0x500, 0x600, 0, 0x700, 0x800, 0, *counters)

    def sample(self, time: float, tid: int, chain: Sequence[int] = (IN_USER, 0x400100, 0x400200),
               which: int = 0, counters: Optional[Mapping[int, int]] = None, misc: int = 2,
               period: int = 1000) -> None:
        event, filler = self.events[which], self.words(FILLER)
        sample_id = self.words(event.sample_id)
        fields = {
            IDENTIFIER: sample_id, IP: self.words(0x400100), TID: self.pack("ii", tid, tid),
            TIME: self.words(ns(time)), ADDR: filler, ID: sample_id, STREAM_ID: filler,
            CPU: self.pack("II", 3, 0), PERIOD: self.words(period),
            READ: self.counters(event, counters or {event.sample_id: 1000}),
            CALLCHAIN: self.words(len(chain), *chain), RAW: self.pack("I", 12) + b"Z" * 12,
            BRANCH_STACK: self.branches(event), REGS_USER: self.words(2, 0xa, 0xb, 0xc),
            STACK_USER: self.words(32) + b"Z" * 32 + self.words(24), WEIGHT: filler,
            WEIGHT_STRUCT: filler, DATA_SRC: filler, TRANSACTION: filler,
            REGS_INTR: self.words(2, 1, 2), PHYS_ADDR: filler, CGROUP: self.words(55),
            DATA_PAGE_SIZE: filler, CODE_PAGE_SIZE: filler, AUX: self.words(8, FILLER),
        }
        body = b"".join(data for bit, data in fields.items() if event.sample_type & bit)
        self.record(9, body, misc)

    def compress(self, kind: int, piece: int = 40) -> None:
        """Replaces the records with one zstd stream, cut up with no regard for them."""
        packed = subprocess.run(["zstd", "-c"], input=self.records, capture_output=True,
                                check=True).stdout
        self.records.clear()
        self.features[COMPRESSED] = self.pack("5I", 0, 1, 1, 1, 1 << 20)
        for start in range(0, len(packed), piece):
            data = packed[start:start + piece]
            self.record(kind, data if kind == 81 else
                        self.words(len(data)) + data + bytes(-len(data) % 8))

    def attr(self, event: Event) -> bytes:
        flags = bytearray(8)
        for bit in [10, 18] + [25] * (event.clockid is not None):
            flags[bit // 8] |= 1 << bit % 8 if self.order == "<" else 0x80 >> bit % 8
        data = self.pack("IIQQQQ", 1, self.attr_size, event.config, 999, event.sample_type,
                         event.read_format) + flags + bytes(24)
        data += self.pack("QQIiQ", event.branch_type, 0b10101, 32, event.clockid or 0, 0b11)
        data += self.pack("IH", 0, event.max_stack)
        return data.ljust(self.attr_size, b"\0")[:self.attr_size]

    def as_pipe(self) -> bytes:
        data = self.words(0x32454c4946524550, 16)
        for event in self.events:
            data += self.frame(64, self.attr(event) + self.words(event.sample_id))
        for feature, body in self.features.items():
            data += self.frame(80, self.words(feature) + body)
        return data + self.records

    def as_file(self, long_bits: int = 64) -> bytes:
        ids = self.words(*(event.sample_id for event in self.events))
        attrs = b"".join(self.attr(event) + self.words(104 + 8 * index, 8)
                         for index, event in enumerate(self.events))
        start = 104 + len(ids) + len(attrs)
        offset = start + len(self.records) + 16 * len(self.features)
        table = bodies = b""
        for _, body in sorted(self.features.items()):
            table += self.words(offset + len(bodies), len(body))
            bodies += body
        bitmap = self.pack("Q" if long_bits == 64 else "I", sum(1 << bit for bit in self.features))
        header = self.words(0x32454c4946524550, 104, self.attr_size + 16, 104 + len(ids),
                            len(attrs), start, len(self.records), 0, 0) + bitmap.ljust(32, b"\0")
        return header + ids + attrs + self.records + table + bodies
