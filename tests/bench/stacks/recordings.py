# SPDX-License-Identifier: GPL-2.0-or-later
"""Reads one task's stacks from each profiler's file: the user frames only, leaf first."""

import json
import re
import shlex
import subprocess
import tempfile
from collections import Counter
from typing import NamedTuple


class Frame(NamedTuple):
    path: str  # empty if the address is in no file
    place: int  # in the file; a caller's is the last byte of its call
    is_offset: bool = True  # or else it counts from the file's first address


KERNEL_START = 1 << 63
# samply names a process after its command line, which servers rewrite.
SAMPLY_NAMES = {"redis-server": "redis.socket"}

Stacks = Counter[tuple[Frame, ...]]


def run(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, errors="replace")
    if done.returncode:
        raise SystemExit(f"{command[0]} failed: {done.stderr}")
    return done.stdout


def read_ours(path: str, task: str) -> Stacks:
    """As a user's viewer gets them."""
    with tempfile.NamedTemporaryFile(suffix=".pb.gz") as profile:
        run("nsdump", "export", "--internals", "-i", path, "-o", profile.name)
        text = run("go", "tool", "pprof", "-raw", "-symbolize=none", profile.name)
    samples, locations, mappings = re.split(r"(?m)^(?:Locations|Mappings)$", text)
    files = {number: (name, int(start, 16) - int(offset, 16)) for number, start, offset, name in
             re.findall(r"(?m)^(\d+): (\w+)/\w+/(\w+) (\S*)", mappings)}
    frames = {}
    for number, address, mapping, name in re.findall(r"(?m)^ *(\d+): (\w+) (?:M=(\d+) )?(.*)",
                                                     locations):
        file, base = files.get(mapping, ("", 0))
        if int(address, 16) < KERNEL_START and not name.startswith("[truncated]") and \
                file != "[python]":
            frames[number] = Frame(file, int(address, 16) - base)
    stacks: Stacks = Counter()
    for count, numbers, comm in re.findall(r"(?m)^ *(\d+) +\d+: (.*)\n *comm:\[(.*?)\] ", samples):
        user = [frames[number] for number in numbers.split() if number in frames]
        if comm == task:
            stacks[tuple(frame._replace(place=frame.place - 1) if depth else frame
                         for depth, frame in enumerate(user))] += int(count)
    return stacks


def read_perf(path: str, task: str, perf: str) -> Stacks:
    """perf unwinds here, where it lacks the guest's vDSO, so samples in that are left out."""
    text = run(*shlex.split(perf), "script", "-i", path, "--comms", task,
               "-F", "comm,ip,dso,dsoff", "--no-inline", "--max-stack", "4096")
    line = re.compile(r"(?m)^\t *(\w+) \((.*?)(?:\+(0x\w+))?\)$")
    # It prints no frame at all for a sample in a file that it cannot find.
    return Counter(tuple(Frame(file, int(offset or address, 16))
                         for address, file, offset in line.findall(sample) or [("0", "", "")]
                         if int(address, 16) < KERNEL_START)
                   for sample in text.split("\n\n") if sample.strip() and "vdso" not in sample)


def read_samply(path: str, task: str) -> Stacks:
    with open(path) as file:
        profile = json.load(file)
    stacks: Stacks = Counter()
    for thread in profile["threads"]:
        if SAMPLY_NAMES.get(task, task) not in thread["processName"]:
            continue
        frames, table = thread["frameTable"], thread["stackTable"]
        for node, weight in zip(thread["samples"]["stack"], thread["samples"]["weight"]):
            stack = []
            while node is not None:
                frame = table["frame"][node]
                resource = thread["funcTable"]["resource"][frames["func"][frame]]
                path = "" if resource < 0 else \
                    profile["libs"][thread["resourceTable"]["lib"][resource]]["path"]
                if profile["meta"]["categories"][frames["category"][frame]]["name"] != "Kernel":
                    stack.append(Frame(path, frames["address"][frame], is_offset=False))
                node = table["prefix"][node]
            stacks[tuple(stack)] += weight
    return stacks
