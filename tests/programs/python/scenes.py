# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: scenes.py SECONDS [FILE]

Spends SECONDS of CPU time in each of several call paths, once FILE exists. Meanwhile the thread has
the scene's name. For each it prints a line of JSON with the callers that Python itself sees.
"""

import json
import os
import sys
import time

SECONDS = 0.0


def callers(frame):
    found = []
    while frame:
        code = frame.f_code
        found.append([getattr(code, "co_qualname", code.co_name), code.co_filename, frame.f_lineno])
        frame = frame.f_back
    return found


def rename(name):
    with open("/proc/thread-self/comm", "w") as comm:
        comm.write(name)


def leaf(number):
    return number + 1


def branch():
    for number in range(200):
        leaf(number)


def work(scene, step=branch, share=1.0, outer=()):
    truth = dict(scene=scene, callers=callers(sys._getframe(1)) + list(outer))
    os.write(1, json.dumps(truth).encode() + b"\n")
    end = time.thread_time() + SECONDS * share
    rename(scene)
    while time.thread_time() < end:
        step()
    rename("python")


class Basket:
    def __init__(self, is_last):
        if is_last:
            self.größe()

    def größe(self):
        def 価格():
            (lambda: 𠮷())()

        def 𠮷():
            work("names")

        価格()


def names():
    # From 3.13 on, a call of a class that is made often gets a frame that tracebacks leave out.
    for number in range(100):
        Basket(number == 99)


def generators():
    def inner():
        yield 1
        yield work("generators")

    def outer():
        yield from inner()

    sum(1 for _ in outer())


def tasks():
    import asyncio

    async def request(scene):
        await asyncio.sleep(0)
        work(scene)

    async def handler(scene):
        await request(scene)

    async def other_handler(scene):
        await request(scene)

    async def serve():
        await asyncio.gather(handler("task-1"), other_handler("task-2"))

    asyncio.run(serve())


def threads():
    import threading
    import zlib

    data = os.urandom(100000)

    def compress():
        zlib.compress(data)

    def with_gil():
        work("with-gil")

    def without_gil():
        work("without-gil", compress)

    started = [threading.Thread(target=target) for target in (with_gil, without_gil)]
    for thread in started:
        thread.start()
    for thread in started:
        thread.join()


def callback():
    import ctypes

    def called_by_c(*_):
        work("callback")
        return 0

    pair = (ctypes.c_int * 2)()
    ctypes.CDLL(None).qsort(pair, 2, 4, ctypes.CFUNCTYPE(ctypes.c_int)(called_by_c))


def fork():
    if not os.fork():
        work("fork")
        os._exit(0)
    os.wait()


def recurse(scene, depth):
    if depth:
        recurse(scene, depth - 1)
    else:
        work(scene)


def deep():
    sys.setrecursionlimit(5000)
    recurse("deep", 950)
    recurse("too-deep", 2500)


def generated():
    """Functions that differ only in name, each in the memory of the last."""
    addresses = []
    for number in range(10, 20):
        scope = dict(work=work)
        exec(f"def made_{number}(scene): work(scene, share=0.25)", scope)
        addresses.append(id(scope[f"made_{number}"].__code__))
        scope[f"made_{number}"](f"made-{number}")
        scope.clear()
    assert len(set(addresses)) < len(addresses), "no address was used twice"


def long_function():
    body = "    x = x + 1\n\n" * 500 + "    work('long')\n"
    exec(f"def long(x):\n{body}long(0)", dict(work=work))


def subinterpreter():
    try:
        import _interpreters as interpreters
    except ImportError:
        import _xxsubinterpreters as interpreters

    def enter(inner, source):
        interpreters.run_string(inner, source % callers(sys._getframe()))

    inner = interpreters.create()
    enter(inner, f"import sys; sys.path.append({os.path.dirname(__file__)!r}); import scenes; "
          f"scenes.SECONDS = {SECONDS}; scenes.work('subinterpreter', outer=%r)")
    interpreters.destroy(inner)


def warm_up(path):
    while not os.path.exists(path):
        branch()
        time.sleep(0.001)


if __name__ == "__main__":
    SECONDS = float(sys.argv[1])
    if sys.argv[2:]:
        warm_up(sys.argv[2])
    for scene in (names, generators, tasks, threads, callback, fork, deep, generated,
                  long_function, subinterpreter):
        scene()
