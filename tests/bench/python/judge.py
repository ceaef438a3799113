# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: judge.py service TOOL | judge.py jobs TOOL CPU-SECONDS

Prints the figures of the profiles TOOL.service.* or TOOL.jobs.*, in the current folder. A stack of
the service is whole if it begins with the main program. It is wrong if it has a call, from that
line, that sys.setprofile() did not see.
"""

import json
import math
import os
import re
import sys
from collections import Counter
from glob import glob

from pprof_samples import Frame, read_samples

RATE = 99
Stacks = Counter[tuple[str, ...]]


def spell(frame: Frame) -> str:
    return f"{frame.function.split('.')[-1]} ({os.path.basename(frame.source)}:{frame.line})"


def read_stacks(pattern: str) -> Stacks:
    """Root first, and in py-spy's spelling."""
    stacks: Stacks = Counter()
    for path in glob(pattern + ".pb.gz"):
        for labels, frames, weight in read_samples(path):
            if labels["comm"] == ("job" if "jobs" in path else "python3"):
                stacks[tuple(spell(it) for it in reversed(frames)
                             if it.mapping == "[python]" or it.function == "[truncated]")] += weight
    for path in glob(pattern + ".folded"):
        with open(path) as file:
            # A process's command line is its first frame, and may have several lines.
            for stack, count in re.findall(r"(?m)^(.*) (\d+)$", file.read()):
                stacks[tuple(stack.split(";"))] += int(count)
    return stacks


def figure(name: str, value: float, unit: str = "") -> None:
    print("figure", name, value, unit, sep="\t")


def count_with(stacks: Stacks, function: str) -> int:
    return sum(count for stack, count in stacks.items()
               if any(frame.startswith(function + " (") for frame in stack))


def judge_service(tool: str) -> None:
    stacks = read_stacks(f"{tool}.service.*")
    spent: Counter[str] = Counter()
    whole = wrong = 0
    with open("calls") as calls_file, open(f"{tool}.spent") as spent_file:
        calls = set(calls_file.read().splitlines())
        for line in spent_file:
            spent.update(json.loads(line))
    for stack, count in stacks.items():
        is_whole = bool(stack) and stack[0].startswith("<module> (service.py:")
        whole += count * is_whole
        if is_whole and any(f"{caller};{callee.rsplit(':', 1)[0]}" not in calls
                            for caller, callee in zip(stack, stack[1:])):
            wrong += count
            print(f"{tool}: {count} wrong:", *stack, file=sys.stderr)
    counts = {part: count_with(stacks, part) for part in spent}
    total = sum(counts.values())
    shares = {part: seconds / sum(spent.values()) for part, seconds in spent.items()}
    figure(f"{tool}.samples", stacks.total())
    figure(f"{tool}.whole", 100 * whole / stacks.total(), "%")
    figure(f"{tool}.wrong", wrong)
    figure(f"{tool}.deviation", max(abs(counts[part] - total * share) /
                                    math.sqrt(total * share * (1 - share))
                                    for part, share in shares.items()), "sd")


def judge_jobs(tool: str, seconds: str) -> None:
    """Against the samples that were due, if the tool took fewer."""
    stacks = read_stacks(f"{tool}.jobs.*")
    taken = stacks.total() if tool == "ours" else 0
    figure(f"{tool}.jobs", 100 * count_with(stacks, "job") / max(taken, RATE * float(seconds)), "%")


if __name__ == "__main__":
    if sys.argv[1] == "service":
        judge_service(*sys.argv[2:])
    else:
        judge_jobs(*sys.argv[2:])
