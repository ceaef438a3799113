# SPDX-License-Identifier: GPL-2.0-or-later
"""nsdump annotate."""

import csv
import io
import json
import os
import random
import select
import signal
import subprocess
import time
from typing import IO, Union

import perf_writer as p
from common import NSDUMP, PLAY, TIMEOUT, Case, play

WEB, DB, JOB, NESTED, SHIFTED = range(4026532201, 4026532206)
OPENING = f"""
    1000 start follow
    1000 dump
    1000 task 1 1 0 init
    1000 task 20 20 1 nginx {WEB}:1:1
    1000 task 21 20 1 worker {WEB}:1234:1
    1000 task 30 30 1 postgres {DB}:1:1
    1000 dumped
    1000 container {WEB} web
    1000 container {DB} db
"""
STORY = OPENING + f"""
    1001 fork 40 40 20 old {WEB}:5:5
    1002 exit 40
    1002.5 fork 41 41 20 new {WEB}:5:5
    1003 rename 41 renamed
    1004 fork 50 50 1 job {JOB}:1:1
    1004.5 exit 50
    1005 fork 51 51 1 job {JOB}:1:1
    1006 fork 60 60 20 deep {WEB}:9:9 {NESTED}:1:1
    1007 fork 70 70 1 =1+1
    1007 fork 71 71 1 a,"b;@c%0a%ff
    1020 end
"""
ADDED = "nsdump_tid,nsdump_pid,nsdump_name,nsdump_ns,nsdump_ns_id,nsdump_container,nsdump_status"
WORKER, OLD = f"21,20,worker,{WEB},2,web,ok", f"40,40,old,{WEB},2,web,ok"
TIMED = ("--from", "web", "--id", "tid", "--time", "time")


class Annotate(Case):
    def setUp(self) -> None:
        super().setUp()
        self.save("ids", play(STORY))

    def annotate(self, rows: Union[str, bytes], *options: str, status: int = 0) -> str:
        data = rows.encode(errors="surrogateescape") if isinstance(rows, str) else rows
        return self.command(NSDUMP, "annotate", "-i", "ids", *options, self.save("rows", data),
                            status=status).decode(errors="surrogateescape")

    def who(self, rows: str, *options: str) -> list[str]:
        """Of rows such as "TIME,TID" between spaces: each one's tid, or else its status."""
        text = self.annotate("time,tid,ns\n" + rows.replace(" ", "\n"), *options)
        return [row["nsdump_tid"] or row["nsdump_status"]
                for row in csv.DictReader(io.StringIO(text))]

    def test_every_direction(self) -> None:
        ids = {"host": "60", "web": "9", str(NESTED): "1"}
        for source, given in ids.items():
            for target, expected in ids.items():
                found = self.who(f",{given}", "--id=tid", "--from", source, "--to", target)
                self.assertEqual(found, [expected])
                self.assertEqual(self.stderr, "")

    def test_rows_that_do_not_join_are_kept_marked_and_counted(self) -> None:
        self.assertEqual(
            self.annotate("pid\n21\n30\n999\nx\n", "--id=pid", "--from=host", "--to=web"),
            f"pid,{ADDED}\n21,1234,1,worker,{WEB},2,web,ok\n30,,,postgres,{DB},3,db,no-id\n"
            "999,,,,,,,unknown\nx,,,,,,,bad-id\n")
        self.assertIn("3 of 4 rows could not be joined", self.stderr)
        self.assertIn("1 unknown, first at line 4", self.stderr)

    def test_ambiguity_is_marked(self) -> None:
        self.assertEqual(self.who(",1 ,1234", "--id=tid"), ["ambiguous", "21"])
        self.assertEqual(self.who(",5", "--id=tid", "--from=web"), ["ambiguous"])
        self.assertEqual(self.who(",5", "--id=tid", "--from=web", "--at=+1.5"), ["40"])
        self.assertEqual(self.who(",1,web ,1,db ,1,nobody ,1,", "--id=tid", "--from-field=ns"),
                         ["20", "30", "unknown", "bad-row"])

    def test_a_rows_namespace_as_spreadsheets_write_it(self) -> None:
        rows = [f',1,"{text}"' for text in (f"{WEB:,}", f"{WEB}.0", f"pid:[{WEB}]", "4.02653E+09")]
        self.assertEqual(self.who(" ".join(rows), "--id=tid", "--from-field=ns"),
                         ["20", "20", "20", "unknown"])

    def test_a_rows_word_is_not_taken_for_the_start_of_a_container_id(self) -> None:
        self.save("ids", play(STORY.replace(f"{DB} db", f"{DB} store db41f0aa55cc77ee")))
        self.assertEqual(self.who(",1,db ,1,db41f0aa55cc ,1,store", "--id=tid", "--from-field=ns"),
                         ["unknown", "30", "30"])
        self.assertEqual(self.who(",1", "--id=tid", "--from=db"), ["30"])

    def test_a_guess_that_puts_a_time_outside_the_capture_is_told(self) -> None:
        cases: list[tuple[str, list[str], str]] = [
                ("60.5", [], "line 2: its time was taken as s on the monotonic clock"),
                ("46023.0116", [], "taken as ms"), ("2026-01-01T02:16:41", [], "set TZ"),
                ("60.5", ["--unit=s", "--clock=monotonic"], ""), ("1001.5", [], ""),
                ("2026-01-01T00:16:41", [], ""), ("2026-01-01T00:01:00Z", [], "")]
        for time_text, options, doubt in cases:
            with self.subTest(time=time_text):
                self.command("env", "TZ=UTC", NSDUMP, "annotate", "-i", "ids", *TIMED, *options,
                             stdin=f"time,tid\n{time_text},1\n{time_text},1234\n".encode())
                self.assertIn(doubt, self.stderr)
                self.assertEqual(self.stderr.count("outside the capture"), bool(doubt))

    def test_perfs_own_clock_is_not_taken_for_the_monotonic_one_silently(self) -> None:
        for clockid in None, 1:
            writer = p.Writer(p.Event(clockid=clockid))
            writer.found(7, 1, "hot")
            writer.sample(50, 7)
            self.save("ids", writer.as_file())
            self.assertEqual(self.who("50,7", *TIMED[2:], "--from=host"), ["7"])
            self.assertEqual("-k mono" in self.stderr, clockid is None)

    def test_the_first_bad_value_is_shown(self) -> None:
        self.annotate("time,tid\n1001.5,5\n1/1/26 0:16,5\n1001.5,n/a\n", *TIMED)
        self.assertIn("1 bad-time, first at line 3 ('1/1/26 0:16')", self.stderr)
        self.assertIn("1 bad-id, first at line 4 ('n/a')", self.stderr)

    def test_rows_can_be_replaced_but_no_input_is_harmed(self) -> None:
        self.save("rows", "tid\n1234\n")
        for output in "-o ids", ">>ids", ">>rows":
            self.command("sh", "-c", f'"$0" annotate -i ids --id tid rows {output}', NSDUMP,
                         status=1)
            self.assertIn("would overwrite the input", self.stderr)
        self.command(NSDUMP, "annotate", "-i", "ids", "--id=tid", "-o", "rows", "rows")
        self.assertEqual((self.folder / "rows").read_text(), f"tid,{ADDED}\n1234,{WORKER}\n")

    def test_time_picks_among_reused_ids_in_any_order(self) -> None:
        self.assertEqual(self.who("1002.60,5 1001.5,5 1002.25,5 1002,5 1000.50,5", *TIMED),
                         ["41", "40", "unknown", "ambiguous", "unknown"])
        text = self.annotate("time,tid\n1002.7,5\n1003.1,5\n1002.8,5\n1003.2,5\n", *TIMED)
        self.assertEqual([line.split(",")[4] for line in text.split()[1:]], ["new", "renamed"] * 2)

    def test_a_row_does_not_depend_on_those_before_it(self) -> None:
        dice = random.Random(3)
        rows = [f"{dice.uniform(1000, 1006):.{dice.randrange(3)}f},5" for _ in range(40)]
        alone = [self.who(row, *TIMED)[0] for row in rows]
        self.assertEqual(self.who(" ".join(rows), *TIMED), alone)

    def test_time_picks_among_reused_inodes(self) -> None:
        self.assertEqual(self.who("1005.1,1 1004.1,1", *TIMED[2:], f"--from={JOB}"), ["51", "50"])
        self.assertEqual(self.who("1005.1,51 1004.1,50 1004.1,1", *TIMED[2:], "--from=host", "--to",
                                  str(JOB)), ["1", "1", "no-id"])

    def test_a_time_after_the_capture(self) -> None:
        text = self.annotate("time,tid\n1010.0,1\n1100.0,1\n1010000.0,1\n", *TIMED)
        self.assertEqual([line.split(",")[-1] for line in text.split()[1:]],
                         ["ok", "presumed", "bad-time"])

    def test_a_time_before_the_capture(self) -> None:
        for text in "60.5", "60", "60500", "60500000", "1767225660", "2026-01-01T00:01:00Z":
            self.assertEqual(self.who(f"{text},1234", *TIMED), ["21"])
        self.assertEqual(self.who("2025-12-31T23:00:00Z,1234 1001.5,1234", *TIMED),
                         ["bad-time", "21"])

    def test_every_way_to_write_a_time(self) -> None:
        for text in ["1001.5", "1001500", "1001500000", "1001500000000", "1767226601.5",
                     "1767226601500", "1767226601500000", "1767226601500000000", "1.0015e3",
                     "1001500 ms", "１００１．５", "1,001.5", "1.001,5", "1001,5", "1 001 500",
                     "2026-01-01T00:16:41.5Z", "2026-01-01 01:16:41,500+01:00", "20260101T001641Z",
                     "2026/01/01 00:16:41.5 UTC", "2025-12-31 19:16:41.5 -0500 EST"]:
            with self.subTest(text=text):
                self.assertIn(OLD, self.annotate(f'time,tid\n"{text}",5\n', *TIMED))
        self.assertIn(OLD, self.command(
            "env", "TZ=CET-1", NSDUMP, "annotate", "-i", "ids", *TIMED,
            stdin=b"time,tid\n2026-01-01T01:16:41.5,5\n").decode())
        for text in "01/01/2026 00:16:41", "2026-02-30T00:16:41Z", "1,001", "-3", "", "9" * 30:
            self.assertIn("bad-time", self.annotate(f'time,tid\n"{text}",5\n', *TIMED, status=1))

    def test_a_time_that_fits_two_units_is_refused(self) -> None:
        self.save("ids", play(STORY.replace("1020 end", "2000000 end")))
        self.annotate("time,tid\n1001500,5\n", *TIMED, status=1)
        self.assertIn("line 2: its time fits the capture in more than one unit", self.stderr)
        self.assertEqual(self.who("1001500,5", *TIMED, "--unit=ms"), ["40"])

    def test_a_capture_from_just_after_the_boot(self) -> None:
        # Any time in too small a unit is close to it, and so is today's date in nanoseconds.
        for start in 1.5, 3, 6:
            self.save("ids", play(OPENING.replace("1000 ", f"{start} ") + "8 end"))
            for text in "6.5", "6500", "6500000", "1767225606.5", "1767225606500":
                with self.subTest(start=start, text=text):
                    self.assertEqual(self.who(f"{text},1234", *TIMED), ["21"])
                    self.assertEqual(self.stderr, "")

    def test_a_wall_clock_that_was_never_set_is_not_preferred(self) -> None:
        self.save("ids", play(STORY.replace("start follow", "start follow 0 1.5")))
        self.annotate("time,tid\n1003.25,5\n", *TIMED, status=1)
        self.assertIn("give --unit and --clock", self.stderr)
        self.assertEqual(self.who("1003.25,5", *TIMED, "--clock=epoch"), ["40"])
        self.assertEqual(self.who("1003.25,5", *TIMED, "--clock=monotonic"), ["41"])

    def test_a_time_namespace(self) -> None:
        for offset in 86400, -900, 1:
            self.save("ids", play(OPENING + f"""1001 offset {offset}
                1001 fork 80 80 1 init {SHIFTED}:1:1
                1002 fork 81 81 80 a {SHIFTED}:2:2
                1002.9 exit 81
                1003 fork 82 82 80 b {SHIFTED}:2:2
                1010 end"""))
            options = [*TIMED[2:], "--from", str(SHIFTED)]
            self.assertEqual(self.who(f"{1002.5 + offset},2 {1003.5 + offset},2", *options),
                             ["81", "82"])
            self.assertEqual(self.who("1767226602.5,2", *options), ["81"])
            self.assertEqual(self.who("1002.5,2", *options, "--clock=host-monotonic"), ["81"])

    def test_tables_as_people_save_them(self) -> None:
        # Each "<" and ">" stands for what is added to the header and to a row.
        for delimiter, text in [
                (",", "time,tid<\r\n1001.5,1234>\r\n"), (",", "time,tid<\r1001.5,1234>\r"),
                (",", "\ufeffTime, TID <\n1001.5, 1234 >"), (";", "time;tid<\n1001,5;1.234>\n"),
                ("\t", 'x\ttime\ttid<\n"a\t1001.5\t1234>\n"b\t1001.5\t1234.0>\n'),
                (";", 'sep=;\n"time";"tid"<\n\n;\n"1001.5";"1234">\n\n'),
                (",", 'Report, by tid\n\n,,\nx,time,tid<\n"a,""b""\nc\udcff",1001.5,1234>\n'),
                (",", "time,tid<\n1001.5,1234>,\n\ufefftime,tid<\n1001.5,1234>\n"),
                ("|", "time|tid<\n1001.5|1234>\n"), (",", "# time,tid<\n1001.5,1234>\n")]:
            with self.subTest(text=text):
                added = [delimiter + cells.replace(",", delimiter) for cells in (ADDED, WORKER)]
                self.assertEqual(self.annotate(text.replace("<", "").replace(">", ""), *TIMED),
                                 text.replace("<", added[0]).replace(">", added[1]))
                self.assertEqual(self.stderr, "")

    def test_utf16_becomes_utf8(self) -> None:
        for encoding in "utf-16-le", "utf-16-be":
            text = "\ufefftid\té\n1234\t\U0001f600\n"
            self.assertEqual(self.annotate(text.encode(encoding), "--id=tid"),
                             self.annotate(text, "--id=tid"))

    def test_ragged_rows(self) -> None:
        self.assertEqual(self.annotate("tid,a,b\n1234\n1234,a,b,c\n", "--id=tid"),
                         f"tid,a,b,{ADDED}\n1234,,,{WORKER}\n1234,a,b,,,,,,,bad-row,c\n")

    def test_columns_by_number(self) -> None:
        self.assertEqual(self.annotate("a,1234\n", "--id=2"), f"a,1234,{WORKER}\n")
        self.assertEqual(self.annotate("title\nx,y\na,1234\n", "--id=2"),
                         f"title\nx,y,{ADDED}\na,1234,{WORKER}\n")

    def test_a_name_is_never_a_formula(self) -> None:
        rows = csv.DictReader(io.StringIO(self.annotate("tid\n70\n71\n", "--id=tid")))
        self.assertEqual([row["nsdump_name"] for row in rows], ["'=1+1", "a,\"b;'@c\\x0a\\xff"])

    def test_json_lines_keep_their_text(self) -> None:
        lines = ['{"time": 1001.5, "n": 1.10, "big": 18446744073709551616000, "t": {"id": 5} }',
                 '{"T.ID": "5", "time": "2026-01-01T00:16:41.5\\u002B00:00", "s": "}\\"\udcff"}',
                 '{"list": [{"t": {"id": 1}}], "time": 1001.5}', "{}"]
        text = self.annotate("starting\n" + "\r\n".join(lines) + "\r\n\r\n",
                             "--from=web", "--id=t.id", "--time=time")
        self.assertIn("1 bad-row, first at line 1", self.stderr)
        got = text.removeprefix("starting\n").removesuffix("\r\n\r\n").split("\r\n")
        for line, result, tid in zip(lines, got, [40, 40, None, None], strict=True):
            self.assertTrue(result.startswith(line[:-1]), result)
            self.assertEqual(json.loads(result)["nsdump_tid"], tid)
        self.assertEqual(json.loads(self.annotate('{"tid":71,}', "--id=tid"))["nsdump_name"],
                         'a,"b;@c\n\ufffd')

    def test_log_lines(self) -> None:
        self.assertEqual(
            self.annotate("[1001.5] tid=5 hi\r\n\n  at main\n", *TIMED, "--regex",
                          r"^\[(?<time>[\d.]+)\] tid=(?<tid>\d+)"),
            f'[1001.5] tid=5 hi nsdump_tid=40 nsdump_pid=40 nsdump_name="old" nsdump_ns={WEB} '
            'nsdump_ns_id=2 nsdump_container="web" nsdump_status=ok\r\n\n'
            "  at main nsdump_status=bad-row\n")

    def test_rows_without_an_id_can_be_left_alone(self) -> None:
        lines = self.annotate("tid=1234\n  at main\r\ntid=9999\n", "--leave-others", "--id=1",
                              "--regex", r"tid=(\d+)").split("\n")
        self.assertTrue(lines[0].endswith("nsdump_status=ok"))
        self.assertEqual(lines[1:], ["  at main\r", "tid=9999 nsdump_status=unknown", ""])
        self.assertIn("1 of 2 rows", self.stderr)
        others = '{"message": "hello"}\nplain\n'
        self.assertTrue(self.annotate('{"tid":1234}\n' + others, "--leave-others",
                                      "--id=tid").endswith('"ok"}\n' + others))
        self.assertEqual(self.stderr, "")
        self.assertEqual(self.annotate("a,tid\nx,\ny,z\n,1234\n", "--leave-others", "--id=tid"),
                         f"a,tid,{ADDED}\nx,,,,,,,,\ny,z,,,,,,,bad-id\n,1234,{WORKER}\n")
        self.assertEqual(self.annotate("hi\n", "--leave-others", "--id=1", "--regex=(x)"), "hi\n")
        self.assertIn("has no rows with an id", self.stderr)

    def test_refusals(self) -> None:
        cases: list[tuple[str, list[str], str]] = [
                ("a,b\n1,2\n", ["--time=t"], "it begins 'a,b'"),
                ("tid,TID,tid\n", [], "two columns"),
                ("tid,nsdump_tid\n", [], "--prefix"), ('[\n{\n"tid": 1\n}]', [], "jq -c"),
                ('{"tid":1,"nsdump_tid":2}', [], "--prefix"), ("tid\n1\n", ["--from=x"], "'x'"),
                ("x\n", ["--regex=("], "--regex"), ("x\n", ["--regex=(x)"], "no group 'tid'"),
                ("tid\n" + "1" * (5 << 20), [], "line 2: a row is longer")]
        for rows, options, text in cases:
            self.annotate(rows, "--id=tid", *options, status=1)
            self.assertIn(text, self.stderr)
        self.assertEqual(self.annotate("\n", "--id=tid"), "\n")

    def test_each_limit_is_named_and_what_is_within_it_works(self) -> None:
        def nested(depth: int) -> str:
            return '{"tid":1234,"a":' + "[" * depth + "]" * depth + "}\n"

        for within, past, limit in [
                ("title\n" * 199 + "tid\n1234\n", "title\n" * 200 + "tid\n1234\n", "200 lines"),
                ("tid" + ",a" * 65535 + "\n1234\n", "tid" + ",a" * 65536 + "\n", "65536 columns"),
                (nested(256), nested(257), "256 levels"),
                ("tid,a\n1234," + "x" * (3 << 20), "tid,a\n1234," + "x" * (5 << 20), "4 MiB")]:
            with self.subTest(limit=limit):
                self.assertIn("worker", self.annotate(within, "--id=tid"))
                self.annotate(past, "--id=tid", status=1)
                self.assertIn(f"the limit of {limit}", self.stderr)
        self.annotate("a" * 60 + "b 1234\n", "--id=1", r"--regex=^(?:a+a+)+ (\d+)", status=1)
        self.assertIn("limit on backtracking", self.stderr)
        self.assertIn("worker", self.annotate("ab" * 50000 + " 1234\n", "--id=2",
                                              r"--regex=^(a|b)* (\d+)"))

    def test_the_cures_that_messages_name_work(self) -> None:
        late = '{"a":1}\n' * 200 + '{"tid":1234}\n'
        for rows, options, cure in [("tid,tid\n1234,1\n", ["--id=tid"], ["--id=1"]),
                                    ("tid,nsdump_tid\n1234,1\n", ["--id=tid"],
                                     ["--id=tid", "--prefix=x_"]),
                                    (late, ["--id=tid"], ["--id=tid", "--format=jsonl"])]:
            self.annotate(rows, *options, status=1)
            self.assertIn("worker", self.annotate(rows, *cure))
        array = '[\n{\n"tid": 1234\n}]'
        self.annotate(array, "--id=tid", status=1)
        self.assertIn("jq -c '.[]'", self.stderr)
        self.assertIn("worker", self.annotate(
            self.command("jq", "-c", ".[]", stdin=array.encode()).decode(), "--id=tid"))

    def test_dates_without_a_zone_are_utc_if_only_that_fits(self) -> None:
        for zone in "CET-1", "EST5":
            self.assertIn(OLD, self.command(
                "env", f"TZ={zone}", NSDUMP, "annotate", "-i", "ids", *TIMED,
                stdin=b"time,tid\n2026-01-01T00:16:41,1\n2026-01-01T00:16:41.5,5\n").decode())
            self.assertIn("taken as UTC", self.stderr)

    def test_the_live_system(self) -> None:
        text = self.command(NSDUMP, "annotate", "--source=procfs", "--from=host", "--id=tid",
                            stdin=b'{"tid": %d}\n' % os.getpid())
        with open("/proc/self/comm") as comm:
            self.assertEqual(json.loads(text)["nsdump_name"], comm.read().strip())


class LivePipes(Case):
    def start(self, *options: str) -> None:
        pipe = subprocess.PIPE
        player = self.enterContext(subprocess.Popen([PLAY], stdin=pipe, stdout=pipe, bufsize=0))
        assert player.stdin and player.stdout
        capture = player.stdout.fileno()
        self.process = self.enterContext(subprocess.Popen(
            [NSDUMP, "annotate", "-i", f"/dev/fd/{capture}", *options], stdin=pipe, stdout=pipe,
            stderr=pipe, pass_fds=[capture], bufsize=0))
        self.addCleanup(self.process.kill)
        assert self.process.stdin and self.process.stdout
        self.story: IO[bytes] = player.stdin
        self.rows: IO[bytes] = self.process.stdin
        self.output: IO[bytes] = self.process.stdout
        self.story.write(OPENING.rstrip(" ").encode())

    def line(self) -> str:
        self.assertTrue(select.select([self.output], [], [], TIMEOUT)[0], "no row came")
        return self.output.readline().decode()

    def test_a_row_waits_for_its_birth(self) -> None:
        self.start(*TIMED, "--wait=1000")
        self.rows.write(b"time,tid\n1000.000,1234\n1001.5,5\n")
        self.line()
        self.assertIn(WORKER, self.line())
        self.assertFalse(select.select([self.output], [], [], 0.2)[0])
        self.story.write(f"1001 fork 40 40 20 old {WEB}:5:5\n".encode())
        self.assertIn(OLD, self.line())
        self.rows.close()
        self.assertEqual(self.process.wait(TIMEOUT), 0)

    def test_a_saved_capture_that_comes_slowly_is_waited_for(self) -> None:
        self.start("--from=web", "--id=tid")
        self.story.write(f"1005 fork 40 40 20 old {WEB}:5:5\n1006 exit 40\n".encode())
        self.rows.write(b"tid\n5\n6\n")
        for second in range(1010, 1160, 5):
            self.story.write(f"{second} rename 21 worker\n".encode())
            time.sleep(0.1)
        self.story.write(f"""1200 fork 41 41 20 new {WEB}:5:5
                             1201 fork 42 42 20 late {WEB}:6:6
                             1202 end\n""".encode())
        self.line()
        self.assertIn("ambiguous", self.line())
        self.assertIn("late", self.line())

    def test_waits_end_and_overlap(self) -> None:
        self.start(*TIMED, "--wait=0.5")
        self.rows.write(b"time,tid\n" + b"1001.5,5\n" * 2000)
        self.line()
        for _ in range(2000):
            self.assertIn("unknown", self.line())

    def test_ended_tasks_are_forgotten(self) -> None:
        self.start("--from=web", "--id=tid", "--wait=0", "--history=1")
        self.rows.write(b"tid\n")
        self.line()
        for event, status in [(f"1001 fork 40 40 20 old {WEB}:5:5\n", ",ok"),
                              ("1002 exit 40\n1003 rename 21 later\n", ",unknown")]:
            self.story.write(event.encode())
            deadline = time.monotonic() + TIMEOUT
            while self.rows.write(b"5\n") and status not in self.line():
                self.assertLess(time.monotonic(), deadline)
                time.sleep(0.05)

    def test_a_stop_keeps_the_waiting_rows(self) -> None:
        self.start(*TIMED, "--wait=1000")
        self.rows.write(b"time,tid\n1001.5,5\n")
        self.line()
        self.process.send_signal(signal.SIGINT)
        self.assertIn("unknown", self.line())
        self.assertEqual(self.process.wait(TIMEOUT), 0)
