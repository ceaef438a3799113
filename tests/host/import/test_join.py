# SPDX-License-Identifier: GPL-2.0-or-later
"""Joining perf's samples to a capture."""

import json
import subprocess
import time
from typing import Any, Optional

import perf_writer as p
from common import NSDUMP, TIMEOUT, Case, play

WEB, DB = 4026532201, 4026532202
DUMP = f"""
    100 dump
    100 task 1 1 0 init
    100 task 2 2 1 cron
    100 task 20 20 1 sh {WEB}:1:1
    100 task 21 21 20 perf {WEB}:2:2
    100 task 30 30 1 postgres {DB}:1:1
    100 dumped
"""
# Pid 40 is used twice, for 0.1 s each.
EVENTS = f"""
    101.0 fork 40 40 20 sh {WEB}:3:3
    101.02 exec 40 first
    101.1 exit 40
    101.2 fork 40 40 30 postgres {DB}:2:2
    101.22 exec 40 second
    101.3 exit 40
    110 end
"""


def host_perf(clockid: Optional[int] = 1, ahead: float = 0) -> p.Writer:
    writer = p.Writer(p.Event(clockid=clockid))
    for pid, parent, name in (1, 0, "init"), (20, 1, "sh"), (30, 1, "postgres"):
        writer.found(pid, parent, name)
    writer.sample(100.5 + ahead, 30)
    for when, parent, name, count in (101.0, 20, "first", 2), (101.2, 30, "second", 3):
        writer.fork(when + ahead + 0.0001, 40, parent)
        writer.comm(when + ahead + 0.01, 40, name, execs=True)
        writer.mmap(when + ahead + 0.015, 40, f"/bin/{name}")
        for _ in range(count):
            writer.sample(when + ahead + 0.05, 40)
        writer.exit(when + ahead + 0.1001, 40, parent)
    return writer


def inner_perf(pid_ns: int = 0) -> p.Writer:
    writer = p.Writer()
    writer.found(1, 0, "sh", pid_ns)
    writer.sample(100.5, 1)
    writer.sample(100.6, 0)
    return writer


def sampled(processes: list[Any]) -> list[tuple[str, list[int], int]]:
    found = []
    for process in processes:
        found += [(process["name"], process["ids"], process["samples"])] * bool(process["samples"])
        found += sampled(process["children"])
    return sorted(found)


class Join(Case):
    JOINED = [("first", [40, 3], 2), ("postgres", [30, 1], 1), ("second", [40, 2], 3)]

    def arguments(self, story: str, samples: bytes) -> list[str]:
        return ["tree", "-i", self.save("ids", play(story)),
                "--samples", self.save("perf", samples)]

    def join(self, story: str, samples: bytes) -> list[tuple[str, list[int], int]]:
        return sampled(self.view(*self.arguments(story, samples))["processes"])

    def test_each_clock_is_mapped(self) -> None:
        for clockid, ahead in (1, 0), (None, 0.2), (None, -30), (0, 1767225600), (7, 0):
            with self.subTest(clockid=clockid):
                story = f"100 start follow {0.2 if clockid is not None else ahead}" + DUMP + EVENTS
                self.assertEqual(self.join(story, host_perf(clockid, ahead).as_file()), self.JOINED)
                self.assertEqual(self.stderr,
                                 "nsdump tree: 6 of 6 samples joined a task (100.0%)\n")
                self.assertEqual(len(self.stream("fork", "ids", "perf")), 2)

    def test_a_stepped_clock_is_mapped_on_both_sides_of_the_step(self) -> None:
        events = EVENTS.replace("101.2 fork", "101.15 step 50 50 50\n    101.2 fork")
        for clockid, ahead in (None, 0), (0, 1767225600), (7, 0):
            with self.subTest(clockid=clockid):
                writer = p.Writer(p.Event(clockid=clockid))
                writer.found(30, 1, "postgres")
                for when, tid in (100.5, 30), (101.05, 40), (151.25, 40), (151.26, 40):
                    writer.sample(when + ahead, tid)
                self.assertEqual(self.join("100 start follow" + DUMP + events, writer.as_file()),
                                 [("first", [40, 3], 1), ("postgres", [30, 1], 1),
                                  ("second", [40, 2], 2)])

    def test_a_clock_that_cannot_be_mapped_is_named(self) -> None:
        self.join("100 start procfs" + DUMP + "100 end", host_perf(None).as_file())
        self.assertIn("perf's default clock", self.stderr)
        self.join("100 start follow" + DUMP + EVENTS, host_perf(4).as_file())
        self.assertIn("CLOCK_MONOTONIC_RAW", self.stderr)

    def test_another_clock_is_mapped_by_the_wall_clock(self) -> None:
        for clockid, ahead in (4, 0.2), (11, 1767225637):
            writer = host_perf(clockid, ahead)
            writer.features[p.CLOCK_DATA] = writer.pack("IIQQ", 1, clockid, p.ns(1767225700),
                                                        p.ns(100 + ahead))
            self.assertEqual(self.join("100 start follow" + DUMP + EVENTS, writer.as_file()),
                             self.JOINED)
            self.assertEqual(self.stderr, "nsdump tree: 6 of 6 samples joined a task (100.0%)\n")

    def test_text_is_on_the_clock_that_fits(self) -> None:
        for clockid, ahead in (1, 0), (None, 0.2):
            text = self.perf_script(host_perf(clockid, ahead).as_file())
            self.assertEqual(self.join("100 start follow 0.2" + DUMP + EVENTS, text), self.JOINED)

    def test_text_without_times_leaves_a_reused_id_unjoined(self) -> None:
        text = b"postgres 30 cycles:\n\t1 f (x)\n\nfirst 40 cycles:\n\t1 f (x)\n\n"
        self.assertEqual(self.join("100 start follow" + DUMP + EVENTS, text),
                         [("postgres", [30, 1], 1)])
        self.assertIn("left unjoined: 1", self.stderr)

    def test_perf_inside_a_container(self) -> None:
        writer = inner_perf()
        writer.fork(101.0001, 3, 1)
        writer.mmap(101.015, 3, "/bin/first")
        writer.sample(101.05, 3)
        self.assertEqual(self.join("100 start follow" + DUMP + EVENTS, writer.as_pipe()),
                         [("first", [40, 3], 1), ("sh", [20, 1], 1)])
        self.assertIn(f"perf ran inside pid:[{WEB}]", self.stderr)
        self.assertIn("2 of 3 samples joined", self.stderr)
        self.assertEqual([row[0] for row in self.stream("map", "ids", "perf")], ["40"])

    def test_twin_containers_need_a_tiebreak(self) -> None:
        story = "100 start follow" + DUMP.replace("postgres", "sh") + EVENTS
        self.assertIn("fit both", self.refusal(*self.arguments(story, inner_perf().as_file())))
        self.assertEqual(self.join(story, inner_perf(DB).as_file()), [("sh", [30, 1], 1)])
        writer = inner_perf()
        writer.fork(101.2001, 2, 1)
        self.assertEqual(self.join(story, writer.as_file()), [("sh", [30, 1], 1)])

    def test_a_snapshot_before_or_after(self) -> None:
        for when, side in (100, "0.500 s after"), (200, "before"):
            story = f"100 start snapshot{DUMP}100 end".replace("100 ", f"{when} ")
            self.assertEqual(self.join(story, host_perf().as_file()),
                             [("first", [40], 2), ("postgres", [30, 1], 1), ("second", [40], 3)])
            self.assertRegex(self.stderr, f"do not overlap.*{side}")
            self.assertIn("5 of 6 samples (83.3%) are of tasks that the capture does not know",
                          self.stderr)

    def test_a_reaped_task_is_not_blamed_on_the_capture(self) -> None:
        writer = host_perf()
        writer.sample(101.4, -1)
        story = "100 start follow" + DUMP + EVENTS
        self.assertEqual(self.join(story, writer.as_file()), self.JOINED)
        self.assertIn("1 of 7 samples name no task", self.stderr)
        self.assertNotIn("does not know", self.stderr)

    def test_an_id_reused_after_a_snapshot_is_another_task(self) -> None:
        writer = host_perf()
        writer.exit(102, 30, 1)
        writer.fork(103, 30, 1)
        writer.sample(104, 30)
        self.assertIn(("init", [30], 1), self.join(f"100 start snapshot{DUMP}100 end",
                                                   writer.as_file()))

    def test_perf_that_outlasts_the_capture(self) -> None:
        writer = host_perf()
        writer.comm(111, 30, "later", execs=True)
        writer.sample(112, 30)
        self.assertIn(("later", [30, 1], 2),
                      self.join("100 start follow" + DUMP + EVENTS, writer.as_file()))
        self.assertIn("1 of 7 samples were taken while the capture was not following", self.stderr)

    def test_both_are_still_being_written(self) -> None:
        start = int(time.monotonic()) - 10
        opening = f"100 start follow{DUMP}".replace("100 ", f"{start} ")
        self.save("ids", play(opening))
        writer, pipe = p.Writer(), subprocess.PIPE
        writer.found(30, 1, "postgres")
        for number in range(6000):
            writer.sample(start + 1 + number / 1000, 30, [p.IN_USER] + [1] * 20)
            writer.record(68)
        with subprocess.Popen([NSDUMP, "tree", "--json", "-i", "ids", "--samples", "-"],
                              cwd=self.folder, stdin=pipe, stdout=pipe, stderr=pipe) as tree:
            assert tree.stdin
            # This is far more than a pipe holds, so the capture has been read to its end.
            tree.stdin.write(writer.as_pipe())
            now = time.monotonic()
            whole = play(opening + f"{now:.6f} fork 40 40 20 late {WEB}:3:3\n{now + 1:.6f} end")
            with open(self.folder / "ids", "ab") as ids:
                ids.write(whole[ids.tell():])
            writer.records.clear()
            writer.sample(now + 0.5, 40)
            output, errors = tree.communicate(bytes(writer.records), TIMEOUT)
        self.assertNotIn(b"incomplete", errors)
        self.assertEqual(sampled(json.loads(output)["processes"]),
                         [("late", [40, 3], 1), ("postgres", [30, 1], 6000)])

    def test_another_boot_is_refused(self) -> None:
        story = "100 start follow" + DUMP + EVENTS
        release, wall, tasks, births = host_perf(), host_perf(), p.Writer(), p.Writer()
        release.features[p.RELEASE] = release.string("6.12.0")
        wall.features[p.CLOCK_DATA] = wall.pack("IIQQ", 1, 1, p.ns(1767229200), 0)
        for pid in 2, 20, 30:
            tasks.found(pid, 1, "other")
            tasks.sample(105, pid)
            births.fork(105, pid + 50, 1)
        for writer in release, wall, tasks, births:
            self.assertIn("different boot", self.refusal(*self.arguments(story, writer.as_file())))
        wall.features[p.CLOCK_DATA] = wall.pack("IIQQ", 1, 1, p.ns(1767225700), p.ns(100))
        self.assertEqual(self.join(story, wall.as_file()), self.JOINED)

    def test_files_given_the_wrong_way_round(self) -> None:
        self.arguments("100 start follow" + DUMP + EVENTS, host_perf().as_file())
        self.assertIn("give a capture with -i",
                      self.refusal("tree", "-i", "perf", "--samples", "ids"))
        self.assertIn("is a capture", self.refusal("tree", "-i", "ids", "--samples", "ids"))
