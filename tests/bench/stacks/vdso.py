# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes the running kernel's vDSO to standard output."""
import ctypes
import sys

with open("/proc/self/maps") as maps:
    line = next(line for line in maps if line.endswith("[vdso]\n"))
start, end = (int(number, 16) for number in line.split()[0].split("-"))
sys.stdout.buffer.write(ctypes.string_at(start, end - start))
