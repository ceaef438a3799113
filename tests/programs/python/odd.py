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


def churn():
    """Some 20 MB of names, of functions that each run once."""
    for turn in range(100):
        scope = dict(spin=spin)
        names = [f"f{turn}_{depth}_" + "x" * 900 for depth in range(100)]
        calls = [f"{name}()" for name in names[1:]] + [f"spin('turn-{turn}', 0.03)"]
        source = "".join(f"def {name}(): {call}\n" for name, call in zip(names, calls))
        exec(compile(source, "y" * 1000, "exec"), scope)
        scope[names[0]]()


warm_up(sys.argv[2])
dict(damage=damage, churn=churn)[sys.argv[1]]()
