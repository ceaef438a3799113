# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: waits.py FILE

Two threads wait throughout. Once FILE exists, the first thread sleeps by turns in two functions
that have the same native stack, and prints the microseconds that it spent in each.
"""

import queue
import sys
import threading
import time

from scenes import warm_up


def take_lock(lock):
    with lock:
        pass


def await_work():
    queue.Queue().get()


def short_nap():
    time.sleep(0.01)


def long_nap():
    time.sleep(0.03)


def main():
    lock = threading.Lock()
    lock.acquire()
    threading.Thread(target=take_lock, args=[lock], daemon=True).start()
    threading.Thread(target=await_work, daemon=True).start()
    warm_up(sys.argv[1])
    spent = {short_nap: 0, long_nap: 0}
    for nap in [short_nap, long_nap] * 60:
        began = time.monotonic()
        nap()
        spent[nap] += time.monotonic() - began
    print(*(round(seconds * 1e6) for seconds in spent.values()))


main()
