# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: jitdump_writer.py FLAGS LOAD...

Prints a jitdump of pid 7. A LOAD is MILLISECONDS:ADDRESS:NAME[:PID], and has 256 bytes of code.
"""

import struct
import sys


def header(flags: int = 0, order: str = "<") -> bytes:
    return struct.pack(order + "6I2Q", 0x4A695444, 1, 40, 62, 0, 7, 1, flags)


def load(time: int, start: int, name: str, pid: int = 7, order: str = "<") -> bytes:
    rest = name.encode() + b"\0" + b"\xcc" * 256
    return struct.pack(order + "2IQ2I4Q", 0, 56 + len(rest), time, pid, pid, start, start, 256,
                       time) + rest


def move(time: int, old: int, new: int, index: int, order: str = "<") -> bytes:
    return struct.pack(order + "2IQ2I5Q", 1, 64, time, 7, 7, new, old, new, 256, index)


if __name__ == "__main__":
    sys.stdout.buffer.write(header(int(sys.argv[1])))
    for word in sys.argv[2:]:
        ms, address, function, *writer = word.split(":")
        sys.stdout.buffer.write(load(int(ms) * 10**6, int(address, 0), function, *map(int, writer)))
