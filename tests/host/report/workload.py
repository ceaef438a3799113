#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: workload.py SEED HZ PHASE...

Prints a script for tests/programs/symbols/stage: a machine of four CPUs, sampled at random. A PHASE
is SECONDS, or SECONDS:NAME=CORES,... to change the cores of some functions. Pids, container ids and
the numbers of clones follow from the seed, as they would from a restart and a new build.
"""

import random
import sys

CPUS = 4
# Container, callers and function, cores.
USUAL = [("web", "main;serve;parse", 0.4), ("web", "main;serve;render", 0.3),
         ("web", "main;serve;render;escape.isra.{seed}", 0.2), ("web", "main;serve;retry", 0),
         ("db", "main;query;scan", 0.5), ("db", "main;vacuum", 0.25)]
USUAL += [("db", f"main;query;small_{i}", 0.002 * (i % 5 + 1)) for i in range(60)]


def put(*fields: object) -> None:
    print(*fields, sep="\t")


def main(seed: int, hertz: int, phases: list[str]) -> None:
    chance = random.Random(seed)
    pids = {"web": 100 + 2 * seed, "db": 101 + 2 * seed}
    frames: dict[str, int] = {}
    put("stream_start", "source=1", "flags=5", "realtime_offset=1767236300000000000")
    put("sample_event", "name=cpu-clock", f"frequency={hertz}")
    for name, pid in pids.items():
        put("task", f"pid={pid}", "vpid=1", f"name={name}d")
        put("container", f"ns_inum={4026531836 + pid}", "runtime=docker", f"id={pid:064x}",
            f"name={name}")
    samples = []
    for place, stack, _ in USUAL + [("", "halt", 0)]:
        names = ["_start"] + stack.format(seed=seed).split(";")
        for name in names:
            if name not in frames:
                frames[name] = len(frames) + 1
                put("frame", f"frame_id={frames[name]}", f"function={name}", "path=/app")
        chain = ",".join(str(frames[name]) for name in reversed(names))
        pid = pids.get(place, 0)
        samples.append(f"sample\tpid={pid}\ttid={pid}\tflags=1\tperiod={10**9 // hertz}\t"
                       f"chain={chain}")
    for phase in phases:
        seconds, _, changes = phase.partition(":")
        changed = dict(change.split("=") for change in changes.split(",") if change)
        cores = [float(changed.get(stack.split(";")[-1], usual)) for _, stack, usual in USUAL]
        for _ in range(int(seconds) * hertz):
            put("pause", f"ms={1000 // hertz}")
            print(*chance.choices(samples, cores + [CPUS - sum(cores)], k=CPUS), sep="\n")


main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
