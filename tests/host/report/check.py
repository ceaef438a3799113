#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Works out by other means what nsdump's JSON, on standard input, should say.

  check.py callees FOLDED            report -g, from folded stacks
  check.py callers FOLDED FUNCTION   report --callers, likewise
  check.py noise                     diff of equal exposures, from the binomial distribution
"""

import json
import math
import sys
from collections import Counter
from typing import Any

Counts = Counter[tuple[tuple[str, ...], str]]


def from_folded(path: str, function: str) -> Counts:
    """The first word of a line stands for its task."""
    counts: Counts = Counter()
    for line in open(path):
        text, samples = line.rsplit(" ", 1)
        frames = text.split(";")
        if function and function not in frames[1:]:
            continue
        in_function = frames[-1] == function
        if function:
            frames = frames[:0:-1]
            frames = frames[frames.index(function):]
        for depth in range(1, len(frames) + 1):
            counts[tuple(frames[:depth]), "total"] += int(samples)
            if in_function if function else depth == len(frames):
                counts[tuple(frames[:depth]), "self"] += int(samples)
    return counts


def from_calls(calls: list[Any]) -> Counts:
    counts: Counts = Counter()
    path: list[str] = []
    for call in calls:
        path[call["depth"]:] = [call.get("function") or call["name"]]
        assert (tuple(path), "total") not in counts, f"{path} is there twice"
        for field in ("self", "total"):
            counts[tuple(path), field] = call[field]
    return +counts


def check_noise(rows: list[Any]) -> None:
    changes = [row["self"] for row in rows]
    changes = [each for each in changes if each["before_samples"] + each["after_samples"]]
    assert len({change["significant"] for change in changes}) == 2
    for change in changes:
        counts = change["before_samples"], change["after_samples"]
        ways = sum(math.comb(sum(counts), k) for k in range(min(counts) + 1))
        assert change["significant"] == (2 * ways * 100 * len(changes) <= 2 ** sum(counts)), change
        assert change["significant"] == (abs(change["change"]) > change["noise"] + 1e-4), change


def main(what: str, path: str = "", function: str = "") -> None:
    output = json.load(sys.stdin)
    if what == "noise":
        check_noise(output["rows"])
        return
    ours, theirs = from_calls(output["calls"]), from_folded(path, function)
    assert len(theirs) > 2
    assert ours == theirs, f"only ours: {ours - theirs}\nonly theirs: {theirs - ours}"


main(*sys.argv[1:])
