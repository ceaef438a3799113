# SPDX-License-Identifier: GPL-2.0-or-later
"""The text of perf script, with real perf making most layouts from one known recording."""

import itertools

import perf_writer as p
from common import Case

NAMES = {11: "hot", 12: "a b 1", 13: "dd", 14: "x: y", 15: "Web Content",
         16: "kube-proxy", 17: "2024-01-31"}
TEXT = """\
# hostname : box
hot 10/11 [002] 5.000001: 250000 cpu-clock:pppH:
\tffffffff81000010 do_read+0x10 ([kernel.kallsyms])
\t          401000 std::map<int, int>::at(int const&) const+0x1f (/my app/x (deleted))
\t          401000 (anonymous namespace)::f (inlined)
\t          402000 [unknown] ([unknown])
\t          403000 LA;::a->LB;::b+0x1 (/tmp/perf-10.map)

dd 12/12 [001] 5.000002: 7 cycles:
\t             abc main (/bin/dd)

"""
FRAMES = [["do_read", "[kernel.kallsyms]"],
          ["std::map<int, int>::at(int const&) const", "/my app/x (deleted)"],
          ["(anonymous namespace)::f", ""], ["", ""], ["LA;::a", "/tmp/perf-10.map"],
          ["LB;::b", "/tmp/perf-10.map"], ["main", "/bin/dd"]]
SAMPLES = [["5.000001000", "10/11", "2", "250000", "0", "1", "1 2 3 4 6 5", "", "0"],
           ["5.000002000", "12/12", "1", "7", "1", "0", "7", "", "0"]]


class PerfScript(Case):
    def check_layout(self, data: bytes, fields: list[str], chains: bool) -> None:
        options = ["-F", ",".join(fields)] + ([] if chains else ["-G"])
        name = self.save("script.txt", self.perf_script(data, *options))
        expected = [[f"{tid}.500000000" if "time" in fields else "0.000000000",
                     f"{tid}/{tid}" if "tid" in fields else "-1/-1",
                     "3" if "cpu" in fields else "65535", "1000" if "period" in fields else "1",
                     "0", "0", "1 2" if chains else "1", "", "0"] for tid in NAMES]
        self.assertEqual(self.stream("sample", name), expected)
        self.assertEqual(self.stream("event", name),
                         [["cpu-clock:HG" if "event" in fields else "samples"]])
        if "comm" in fields and "tid" in fields:
            self.assertEqual([task[1] for task in self.stream("task", name)], list(NAMES.values()))

    def test_every_choice_of_fields(self) -> None:
        writer = p.Writer()
        for tid, name in NAMES.items():
            writer.found(tid, 1, name)
            writer.sample(tid + 0.5, tid)
        choices = [["comm,tid", "comm,pid,tid", "tid"], ["", "cpu"], ["", "time"], ["", "period"],
                   ["", "event"]]
        layouts = [",".join(choice).split(",") for choice in itertools.product(*choices)]
        layouts += [[], ["comm", "tid", "cpu", "misc", "time"], ["time", "event"]]
        for number, layout in enumerate(layouts):
            fields = [field for field in layout if field] + ["ip", "sym", "dso"][:1 + number % 3]
            for chains in True, False:
                with self.subTest(fields=fields, chains=chains):
                    self.check_layout(writer.as_file(), fields, chains)

    def test_as_editors_and_terminals_leave_it(self) -> None:
        for text in [TEXT, TEXT.replace("\n", "\r\n"), "\ufeff" + TEXT, TEXT.rstrip(),
                     TEXT.replace("\t", "        "), TEXT.replace("\n\n", "\n"),
                     TEXT.replace("\n", " \n\n"), "$ perf script\n" + TEXT,
                     "\n".join(line.strip() for line in TEXT.split("\n"))]:
            with self.subTest(text=text):
                self.assertEqual(self.stream("sample", self.save("script.txt", text)), SAMPLES)
                self.assertEqual(self.stream("frame", "script.txt"), FRAMES)
        for encoding in "utf-16-le", "utf-16-be":
            data = ("\ufeff" + TEXT.replace("\n", "\r\n")).encode(encoding)
            self.assertEqual(self.stream("sample", self.save("script.txt", data)), SAMPLES)
            self.assertEqual(self.stream("frame", "script.txt"), FRAMES)
        self.save("x", TEXT.replace("\n", "\r"))
        self.assertIn("bare CR", self.refusal("info", "-i", "x"))

    def test_other_lines(self) -> None:
        info = self.view("info", "-i", self.save("script.txt", (
            "sh 5/5 [0] 1.0: PERF_RECORD_FORK(6:6):(5:5)\n"
            "ls 6/6 [0] 1.1: PERF_RECORD_COMM exec: ls:6/6\n"
            "ls 6/6 [0] 1.2: sched:sched_switch: prev_comm=ls prev_pid=6 ==> next_pid=0\n"
            "ls 6/6 [0] 1.3: PERF_RECORD_LOST lost 9\n"
            "Warning: 1 out of order events recorded.\n"
            "ls 6/6 [0] 1.4: sched:sched_switch: prev_co")))
        self.assertEqual(info["events"], [{"name": "sched:sched_switch", "samples": 2}])
        self.assertEqual((info["lost_samples"], info["lifecycle_events"]), (9, 2))
        self.assertIn("skipped: 1, from line 5", self.stderr)
        self.assertIn("line 6 has no end", self.stderr)

    def test_fields_after_the_frame_are_no_part_of_it(self) -> None:
        frame = f"{0x400100:16x} f<void (int)>+0x1 (/bin/sh (deleted))"
        data = f"{0x7000:16x} table (/bin/sh) "
        for before, rest in itertools.product(["", data], [
                "", " insn: 48 89 e5", " ilen: 3 insn: 48", " 0x40/0x50/P/-/-/0", " ABI:2  AX:0x1",
                "f+0x1(/bin/sh)/g+0x0(/bin/sh)/P/-/-/4/", f" {0x1234:16x}"]):
            with self.subTest(before=before, rest=rest):
                self.save("x", f"sh 5 1.0: cycles: {before}{frame}{rest}\n")
                self.assertEqual(self.stream("frame", "x"),
                                 [["f<void (int)>", "/bin/sh (deleted)"]])

    def test_the_latency_layout_is_refused_since_its_cpu_would_pass_for_a_tid(self) -> None:
        writer = p.Writer()
        writer.found(11, 1, "hot")
        writer.sample(1, 11)
        for fields in "+cpu", "+cpu,+pid", "tid,cpu,time", "comm,tid,cpu,period,event":
            with self.subTest(fields=fields):
                self.save("x", self.perf_script(writer.as_file(), "-L", "-F", fields))
                self.assertIn("without -L", self.refusal("info", "-i", "x"))
        for name in "job 12345", "12345", "pool 1000/200", "1000/20":
            for line in f"{name:>16} {11:5} 1.0: cycles:\n", f"{name} 11 1.0: cycles:\n":
                self.assertEqual(self.stream("sample", self.save("x", line))[0][1], "11/11")

    def test_perfs_own_names_come_with_a_warning(self) -> None:
        self.view("report", "-i", self.save("x", TEXT))
        self.assertIn("function names are perf's", self.stderr)
        self.view("report", "-i", self.save("x", TEXT[:TEXT.index("\t  ")]))
        self.assertNotIn("function names", self.stderr)

    def test_modifiers_make_another_event(self) -> None:
        events = ["cycles:u", "cycles:k", "cycles", "cycles", "sched:a"]
        self.save("x", "".join(f"sh 5 1.0: {event}:\n" for event in events))
        self.assertEqual([(event["name"], event["samples"]) for event in
                          self.view("info", "-i", "x")["events"]],
                         [("cycles:u", 1), ("cycles:k", 1), ("cycles", 2), ("sched:a", 1)])
        for wanted, chosen in ("cycles", "cycles:u"), ("cycles:", "cycles"), ("cycles:k",) * 2:
            self.assertEqual(self.view("report", "-i", "x", "--event", wanted)["event"], chosen)

    def test_other_text_is_not_taken_for_it(self) -> None:
        for text in ["time,tid\n1.5,7\n", "main;work;spin 12\n", "a few words\n" * 100,
                     "Name:\tbash\nPid:\t12\n", "# Title\n\nSome words.\n", "12\n13\n",
                     "Dec 25 10:00:01 box sshd[12]: Accepted key\n", "x" * 300000]:
            with self.subTest(text=text[:50]):
                self.assertIn("no format", self.refusal("info", "-i", self.save("x", text)))

    def test_limits(self) -> None:
        heading = "hot 10 1.0: cycles:\n"
        self.assertIn("more than 65535 frames", self.refusal(
            "info", "-i", self.save("x", heading + "\t1 f (x)\n" * 65536)))
        self.assertIn("longer than", self.refusal(
            "info", "-i", self.save("x", heading + "\t1 " + "f" * 300000)))
