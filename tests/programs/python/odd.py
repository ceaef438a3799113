# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: odd.py damage|churn FILE

What a recorder must survive, in CPython 3.11. It begins once FILE exists.
"""

import ctypes
import sys
import time

from scenes import branch, rename, warm_up

CO_FILENAME = 112
FRAME_PREVIOUS = 48


def spin(name, seconds):
    end = time.thread_time() + seconds
    rename(name)
    while time.thread_time() < end:
        branch()
    rename("python")


def spin_with(name, address, value):
    word = ctypes.c_uint64.from_address(address)
    word.value, saved = value, word.value
    spin(name, 0.3)
    word.value = saved


def damage():
    frame = ctypes.c_uint64.from_address(id(sys._getframe()) + 24).value
    spin_with("bad-name", id(damage.__code__) + CO_FILENAME, 8)
    spin_with("bad-caller", frame + FRAME_PREVIOUS, id(b"\xff" * 200))
    spin_with("circle", frame + FRAME_PREVIOUS, frame)
    spin("mended", 0.3)
    call_chain("f", 500, "wordy", 0.5)


def call_chain(prefix, depth, name, seconds):
    """Each function has 2 KB of name and path."""
    scope = dict(spin=spin)
    names = [f"{prefix}_{level}_" + "x" * 900 for level in range(depth)]
    calls = [f"{callee}()" for callee in names[1:]] + [f"spin({name!r}, {seconds})"]
    source = "".join(f"def {caller}(): {call}\n" for caller, call in zip(names, calls))
    exec(compile(source, "y" * 1000, "exec"), scope)
    scope[names[0]]()


def churn():
    for turn in range(100):
        call_chain(f"f{turn}", 100, f"turn-{turn}", 0.03)


warm_up(sys.argv[2])
dict(damage=damage, churn=churn)[sys.argv[1]]()
