#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: pose.py DIR

Stands in for a journal's recorder: holds its lock, and has a child that takes 64 MiB and 0.2 s of
CPU. Makes the file "posing" once that is so.
"""

import fcntl
import os
import pathlib
import signal
import struct
import sys
import time

if os.fork() == 0:
    memory = b"x" * (64 << 20)
    while time.process_time() < 0.2:
        pass
    mark = os.open(sys.argv[1] + "/nsdump-journal", os.O_WRONLY)
    fcntl.fcntl(mark, fcntl.F_OFD_SETLK, struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, 2**63 - 2, 1, 0))
    pathlib.Path("posing").touch()
signal.pause()
