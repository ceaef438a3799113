# SPDX-License-Identifier: GPL-2.0-or-later
"""How samples add up: by their periods, with idle apart, and with cut chains marked."""

import random
import re
from collections import Counter
from pathlib import Path

import perf_writer as p
from common import NSDUMP, Case
from perf_writer import Event, Writer

READERS = str(Path(__file__).parents[1] / "export/readers.py")
NAMES = {0: "[idle]", 10: "waker", 20: "worker"}


def varying() -> bytes:
    """waker has most of the samples, and worker most of the time."""
    writer, chance = Writer(), random.Random(1)
    for pid in 10, 20:
        writer.found(pid, 1, NAMES[pid])
        writer.mmap(0.5, pid, "/nonexistent")
    for i in range(600):
        pid = chance.choice([0, 10, 10, 10, 10, 20])
        writer.sample(1 + i / 1000, pid, [p.IN_USER] + [0x400100] * (1 + pid // 10),
                      period=chance.randint(1, {0: 9000, 10: 500, 20: 40000}[pid]))
    return writer.as_file()


class Shares(Case):
    def setUp(self) -> None:
        super().setUp()
        self.save("data", varying())
        self.save("text", self.perf_script(varying(), "-F", "comm,pid,tid,time,period,event,ip"))
        text = self.command("perf", "report", "-i", "data", "--stdio", "--no-children",
                            "-g", "none", "--sort", "pid").decode()
        self.perfs = {NAMES[int(pid)]: float(share)
                      for share, pid in re.findall(r"(?m)^ +([\d.]+)% +(\d+):", text)}
        self.assertEqual(len(self.perfs), 3)

    def assert_perfs(self, weights: dict[str, float], delta: float = 0.011) -> None:
        self.assertEqual(weights.keys(), self.perfs.keys())
        for name, weight in weights.items():
            self.assertAlmostEqual(100 * weight / sum(weights.values()), self.perfs[name],
                                   delta=delta)

    def test_views(self) -> None:
        for file in "data", "text":
            rows = self.view("report", "-i", file, "-s", "name")["rows"]
            self.assertEqual(rows[0]["name"], "worker")
            self.assert_perfs({row["name"]: row["self_percent"] for row in rows})
            text = self.command(NSDUMP, "report", "-i", file, "-s", "name").decode()
            self.assert_perfs({name: float(share) for share, name in
                               re.findall(r"(?m)^ *([\d.]+)% .* (\S+) *$", text)})
            text = self.command(NSDUMP, "tree", "-i", file).decode().replace("(idle)", "[idle]")
            self.assert_perfs({name: float(share) for share, name in
                               re.findall(r"([\d.]+)%.*(w[a-z]+er|\[idle\])", text)}, 0.11)

    def test_exports(self) -> None:
        weights: Counter[str] = Counter()
        for line in self.command(NSDUMP, "export", "-i", "data", "--format=folded").splitlines():
            weights[line.decode().split(";")[1]] += int(line.split()[-1])
        self.assert_perfs(dict(weights))
        by_depth = {1: "[idle]", 3: "waker", 4: "worker"}
        for kind in "sysprof", "perfetto":
            self.command(NSDUMP, "export", "-i", "data", "--format", kind, "-o", kind)
            lines = self.command("/usr/bin/python3", "-B", READERS, kind, kind).decode()
            self.assert_perfs({by_depth[line.count("|")]: int(line.split()[-1])
                               for line in lines.splitlines()}, 0.2)
        self.command(NSDUMP, "export", "-i", "data", "-o", "out.pb.gz")
        text = self.command("go", "tool", "pprof", "-tags", "out.pb.gz").decode()
        self.assert_perfs({name: float(share) for share, name in
                           re.findall(r"([\d.]+)%\): (\S+)", text.split("\n\n")[0])}, 0.06)

    def test_idle_is_a_row_of_its_own(self) -> None:
        for key in "ns", "pid", "tid", "name", "file", "function", "line":
            rows = self.view("report", "-i", "data", "-s", key)["rows"]
            self.assertAlmostEqual(sum(row["self_percent"] for row in rows if row["idle"]),
                                   self.perfs["[idle]"], delta=0.011)
            self.assertRegex(self.command(NSDUMP, "report", "-i", "data", "-s", key).decode(),
                             rf"{self.perfs['[idle]']:.2f}% .*\[idle\]")
        host, idle = self.view("namespaces", "-i", "data", "-o", "name,period")["namespaces"]
        self.assertEqual(idle["name"], "[idle]")
        self.assertAlmostEqual(100 * idle["period"] / (idle["period"] + host["period"]),
                               self.perfs["[idle]"], delta=0.011)


class Chains(Case):
    def report(self, event: Event, *chains: list[int]) -> int:
        writer = Writer(event)
        writer.mmap(0.5, 10, "/nonexistent")
        for chain in chains:
            writer.sample(1, 10, chain)
        return self.cut_by_kernel(self.save("data", writer.as_file()))

    def cut_by_kernel(self, file: str) -> int:
        text = self.command(NSDUMP, "report", "-i", file).decode()
        return sum(map(int, re.findall(r"The kernel cut the stacks of (\d+)", text)))

    def test_a_chain_at_the_kernels_limit_is_cut(self) -> None:
        def chain(length: int) -> list[int]:
            return [p.IN_KERNEL, 0xffffffff8100ff01, p.IN_USER] + [0x400010] * (length - 1)

        self.assertEqual(self.report(Event(), chain(126), chain(127)), 1)
        self.save("text", self.command("perf", "script", "-i", "data"))
        self.assertEqual(self.cut_by_kernel("text"), 1)
        self.assertEqual(self.report(Event(), chain(300), chain(127)), 0)
        self.assertEqual(self.report(Event(max_stack=8), chain(7), chain(8)), 1)
        self.assertEqual(self.report(Event(max_stack=200), chain(127)), 0)

    def test_junk_that_looks_like_a_marker_is_no_virtual_machine(self) -> None:
        self.report(Event(), [p.IN_USER, 0x10, 2**64 - 1, 0x20, p.IN_GUEST, 0x30],
                    [p.IN_KERNEL, 0xff01, 2**64 - 1, p.IN_USER, 2**64 - 1, 0x10])
        self.assertNotIn("virtual machine", self.stderr)
        self.assertEqual([row[-3] for row in self.stream("sample", "data")],
                         ["10 20 30", "ff01 10"])

    def test_time_in_a_virtual_machine_is_counted(self) -> None:
        writer = Writer()
        writer.sample(1, 10, [p.IN_GUEST, 0xff01], misc=4)
        rows = self.view("report", "-i", self.save("data", writer.as_file()))["rows"]
        self.assertEqual([(row["function"], row["self"]) for row in rows],
                         [("[virtual machine]", 1)])
