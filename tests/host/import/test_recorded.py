# SPDX-License-Identifier: GPL-2.0-or-later
"""Real recordings, against what perf itself reads in them."""

import re
from pathlib import Path

from common import NSDUMP, Case

RECORDED = Path(__file__).parents[2] / "fixtures/perf"


class Recorded(Case):
    def unpack(self, name: str) -> bytes:
        data = self.command("zstd", "-dc", str(RECORDED / f"{name}.zst"))
        self.save(name, data)
        return data

    def functions(self, name: str) -> dict[int, set[str]]:
        (self.folder / "programs").mkdir()
        for program in "hot-ctr", "hot-decoy":
            self.save(f"programs/{program}", self.unpack(program))
        self.unpack(name)
        found: dict[int, set[str]] = {}
        for row in self.view("report", "-i", name, "--binaries", "programs")["rows"]:
            found.setdefault(row["pid"], set()).add(row["function"])
        return found

    def test_ids_times_and_periods_are_perfs(self) -> None:
        for name in "ns.data", "pipe.data", "zstd.data", "buildid-mmap.data", "twins.data":
            data = self.unpack(name)
            theirs = re.findall(r"(\d+/\d+) +\[0*(\d+)\] +([\d.]+): +(\d+)", self.perf_script(
                data, "--ns", "-G", "-F", "pid,tid,cpu,time,period").decode())
            self.assertGreater(len(theirs), 100)
            self.save("text", self.perf_script(data, "--ns", "-F", "+pid"))
            for file in name, "text":
                self.assertEqual([(ids, cpu, time, period) for time, ids, cpu, period, *_
                                  in self.stream("sample", file)], theirs)

    def test_namespaces_and_containers_are_shown_where_perf_recorded_them(self) -> None:
        self.unpack("ns.data")
        tasks = {task["tid"]: task for task in self.view("list", "-i", "ns.data")["tasks"]}
        self.assertIn("has no ids inside PID namespaces", self.stderr)
        self.assertEqual((tasks[201]["name"], tasks[201]["ppid"]), ("hot", 200))
        tree = self.command(NSDUMP, "tree", "-i", "ns.data").decode()
        self.assertRegex(tree, r"hot 170 in pid:\[4026532\d+\]")
        self.assertIn("0416357a27ec", self.command(NSDUMP, "list", "-i", "ns.data", "-o",
                                                   "container").decode())

    def test_build_ids_name_a_containers_frames(self) -> None:
        self.assertLessEqual({"ctr_hot_a", "ctr_hot_b"}, self.functions("buildid-mmap.data")[170])

    def test_twins_never_get_each_others_names(self) -> None:
        found = self.functions("twins.data")
        self.assertFalse([name for name in found[176] if name.startswith("decoy_")])
        self.assertFalse([name for name in found[190] if name.startswith("ctr_")])
