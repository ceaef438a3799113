# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: journal-seams.py JOURNAL TRUTH SAMPLES

Checks a journal against the output of journal-churn, and the recorder's count of its samples.
"""
import bisect
import collections
import json
import os
import pathlib
import struct
import subprocess
import sys

NSD_SAMPLE = 49

journal, truth_path, recorded = sys.argv[1], sys.argv[2], int(sys.argv[3])
Life = collections.namedtuple("Life", "number pid status signal before started alive waited")
lives = [Life(*map(int, line.split())) for line in open(truth_path)]
segments = sorted(pathlib.Path(journal).glob("*.segment"))
seams = [int(path.name.split("_")[3]) for path in segments]


def nsdump(*arguments):
    return subprocess.check_output(["nsdump", *arguments, "-i", journal], text=True)


def check_lifetimes():
    events = collections.defaultdict(list)
    for line in nsdump("log", "--json").splitlines():
        event = json.loads(line)
        if len(event["ids"]) == 2:
            events[event["pid"]].append(event)
    assert set(events) == {life.pid for life in lives} and len(events) == len(lives)
    for life in lives:
        told = events[life.pid]
        assert [event["event"] for event in told] == ["start", "exec", "exit"], (life, told)
        end = told[-1]
        assert end["container"] == f"churn-{life.number}", (life, end)
        assert end["exit_status"] == (life.status if life.status >= 0 else None), (life, end)
        assert end["signal"] == (life.signal if life.signal >= 0 else None), (life, end)
        assert life.before <= end["start_time"] <= life.started, (life, end)
        assert life.alive <= end["end_time"] <= life.waited and not end["end_guessed"], (life, end)
    listed = json.loads(nsdump("namespaces", "--json"))["namespaces"]
    assert len(listed) == len(lives) + 1, len(listed)


def read_samples():
    unpack = os.environ["NSDUMP_BUILD"] + "/tests/programs/journal/unpack"
    records, at = subprocess.check_output([unpack, *segments]), 0
    while at < len(records):
        kind, size, timestamp = struct.unpack_from("H2xIQ", records, at)
        if kind == NSD_SAMPLE:
            pid, cpu = struct.unpack_from("20xi8xH", records, at)
            yield {"timestamp": timestamp, "pid": pid, "cpu": cpu}
        at += size


def check_samples():
    """Each segment is read by itself, so that the journal's reader is not its own witness."""
    samples = list(read_samples())
    assert len(samples) == recorded, len(samples)
    assert len({(sample["cpu"], sample["timestamp"]) for sample in samples}) == recorded
    return samples


def check_stacks(samples):
    """Each container has just the samples that carry its pid, and in its own function."""
    by_pid = collections.Counter(sample["pid"] for sample in samples)
    counts, named = collections.Counter(), 0
    for line in nsdump("export", "--format", "folded").splitlines():
        stack, count = line.rsplit(" ", 1)
        place = stack.split(";")[1]
        counts[place] += int(count)
        if place.startswith("churn-") and ";work_" in stack:
            work = "odd" if int(place[6:]) % 2 else "even"
            assert f";exe;_start;__libc_start_main;__libc_start_call_main;main;work_{work}" \
                in stack.replace("_impl", ""), line
            named += int(count)
        assert not place.startswith("churn-") or "unknown in journal-churn" not in stack, line
    assert sum(counts.values()) == recorded
    for life in lives:
        assert counts[f"churn-{life.number}"] == by_pid[life.pid], life
    assert named * 10 >= len(lives), named


def check_windows(samples):
    """A window opens only some segments, and must still have all that is in it."""
    times = sorted(sample["timestamp"] for sample in samples)
    for first in range(1, len(seams) - 4, len(seams) // 10):
        since, until = seams[first], seams[first + 3]
        window = ["--since", f"{since // 10**9}.{since % 10**9:09}",
                  "--until", f"{until // 10**9}.{until % 10**9:09}"]
        info = json.loads(nsdump("info", "--json", *window))
        wanted = bisect.bisect_right(times, until) - bisect.bisect_left(times, since)
        assert (info["samples"], info["unmatched_samples"]) == (wanted, 0), (window, wanted, info)
    # The longest life began far before the segments that a question about its end opens.
    life = max(lives, key=lambda life: life.waited - life.before)
    task, = json.loads(nsdump("who", "--json", "--from", "host", "--at",
                              f"{life.alive / 1e9 - 0.01:.6f}", str(life.pid)))["tasks"]
    assert life.before <= task["start_time"] <= life.started, (life, task)
    assert task["container"] == f"churn-{life.number}", (life, task)


check_lifetimes()
all_samples = check_samples()
check_stacks(all_samples)
check_windows(all_samples)
crossing = sum(bisect.bisect(seams, life.started) != bisect.bisect(seams, life.alive)
               for life in lives)
assert crossing * 4 >= len(lives) >= len(seams) // 4, (crossing, len(lives))
print(f"# {len(seams)} segments, {recorded} samples, {len(lives)} containers,",
      f"{crossing} of them across a seam")
