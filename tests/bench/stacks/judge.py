# SPDX-License-Identifier: GPL-2.0-or-later
"""Judges the stacks in files named TASK.TOOL by the disassembly of the code, and prints figures.

A stack is whole if its last frame is in a thread's first function. It is wrong if one of its
callers is in no file's code, is not at a call, or calls something that does not lead to the next
frame. A call through a pointer can lead anywhere, so "proved" is the share of callers that leave
no doubt. As a check of this judge, "caught" is the share of stacks that it finds wrong once a
caller is taken out of them. Samples that have no user frame, as of a task that is exiting, are
left out.
"""

import argparse
import os
import sys
from collections import Counter
from enum import Enum
from functools import cache
from typing import NamedTuple, Optional

from disassembly import Code
from recordings import Frame, Stacks, read_ours, read_perf, read_samply

# Where Go's own traceback ends.
GO_FIRST = {f"runtime.{name}" for name in ("goexit", "mstart", "rt0_go", "mcall", "morestack")}
STAND_INS = {"[vdso]": "vdso", "/app/brief": "brief"}


class Verdict(Enum):
    PROVED = 1
    POSSIBLE = 2
    WRONG = 3


class Place(NamedTuple):
    code: Code
    address: int


@cache
def open_code(path: str) -> Code:
    return Code(path)


@cache
def locate(frame: Frame) -> Optional[Place]:
    path = STAND_INS.get(frame.path, frame.path)
    if not os.path.isfile(path):
        return None
    code = open_code(os.path.realpath(path))
    return Place(code, code.from_offset(frame.place) if frame.is_offset else
                 code.segments[0][1] + frame.place)


@cache
def is_first(frame: Frame, has_callee: bool) -> bool:
    if not (place := locate(frame)):
        return False
    code, address = place
    if function := code.function(address):
        return function.row(address)[2] == "u" or function.start == code.entry
    if name := code.go_name(address):
        return name in GO_FIRST or (has_callee and name == "runtime.clone")
    # The loader's entry has no unwind information.
    return code.starts[code.index(address)] in code.reach(code.entry).addresses


def judge_call(callee: Place, caller: Place) -> Verdict:
    code, start = caller.code, caller.code.target(caller.address)
    running = callee.code.starts[callee.code.index(callee.address)]
    # Data among the code can put objdump out of step.
    if start is None or code.starts[code.index(start)] != start:
        return Verdict.POSSIBLE
    reaches = [code.reach(start)]
    if callee.code is code and running in reaches[0].addresses:
        return Verdict.PROVED
    name = code.imported_name(caller.address)
    if name in callee.code.exports:
        reaches = [callee.code.reach(start) for start in callee.code.exports[name]]
        if any(running in reach.addresses for reach in reaches):
            return Verdict.PROVED
    is_cold = callee.code.is_cold_part(running)
    if any(reach.is_open or (reach.has_switch and is_cold) for reach in reaches):
        return Verdict.POSSIBLE
    return Verdict.WRONG


@cache
def judge_pair(inner: Frame, outer: Frame) -> Verdict:
    callee, caller = locate(inner), locate(outer)
    if not caller:
        return Verdict.WRONG
    code, address = caller
    # These return addresses are put on the stack by the kernel or by Go's runtime, not by a call.
    if code.returns_from_signal(address + 1) or code.go_name(address) == "runtime.goexit":
        return Verdict.POSSIBLE
    if callee and (callee.code.returns_from_signal(callee.address + 1) or
                   callee.code.go_name(callee.address) == "runtime.asyncPreempt"):
        return Verdict.POSSIBLE
    place = code.index(address)
    if code.instructions[place][0] != "call" or code.starts[place + 1:place + 2] != [address + 1]:
        return Verdict.WRONG
    return judge_call(callee, caller) if callee else Verdict.POSSIBLE


def verdicts(stack: tuple[Frame, ...]) -> list[Verdict]:
    return [judge_pair(inner, outer) for inner, outer in zip(stack, stack[1:])]


def describe(stack: tuple[Frame, ...]) -> str:
    return " ".join(f"{'WRONG ' * (verdict == Verdict.WRONG)}{os.path.basename(path)}+{place:#x}"
                    for (path, place, _), verdict in zip(stack, [None, *verdicts(stack)]))


def print_figures(label: str, stacks: Stacks, show: bool) -> None:
    sums: Counter[str] = Counter()
    for stack, count in stacks.items():
        if not stack:
            continue
        found = verdicts(stack)
        whole, wrong = is_first(stack[-1], len(stack) > 1), Verdict.WRONG in found
        middle = len(stack) // 2
        shortened = len(stack) > 2 and not wrong
        caught = shortened and Verdict.WRONG in verdicts(stack[:middle] + stack[middle + 1:])
        for name, value in dict(samples=1, whole=whole, wrong=wrong, callers=len(found),
                                proved=found.count(Verdict.PROVED),
                                shortened=shortened, caught=caught).items():
            sums[name] += count * value
        if show and (wrong or not whole):
            print(f"{label}: {count} {'wrong' if wrong else 'cut'}: {describe(stack)}",
                  file=sys.stderr)
    if not sums["samples"]:
        raise SystemExit(f"{label} has no sample of its task")
    figures = [("samples", sums["samples"], ""), ("wrong", sums["wrong"], ""),
               ("whole", 100 * sums["whole"] / sums["samples"], "%")]
    if label.endswith(".ours"):
        figures += [("proved", 100 * sums["proved"] / max(sums["callers"], 1), "%"),
                    ("caught", 100 * sums["caught"] / max(sums["shortened"], 1), "%")]
    for name, figure, unit in figures:
        print("figure", f"{label}.{name}", figure, unit, sep="\t")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--perf", default="perf", help="the command that runs perf")
    parser.add_argument("--show", action="store_true", help="list each wrong or truncated stack")
    parser.add_argument("files", nargs="+", metavar="TASK.TOOL")
    args = parser.parse_args()
    for path in args.files:
        task, tool = path.rsplit(".", 1)
        stacks = read_perf(path, task, args.perf) if tool == "perf" else \
            {"ours": read_ours, "samply": read_samply}[tool](path, task)
        print_figures(path, stacks, args.show)


if __name__ == "__main__":
    main()
