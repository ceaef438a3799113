# SPDX-License-Identifier: GPL-2.0-or-later
"""perf.data in the layouts that no recording at hand has."""

import random
import struct

import perf_writer as p
from common import NSDUMP, Case
from perf_writer import Event, Writer

CONTAINER = "ab" * 32
EVERY_FIELD = (1 << 24) - 1


def three_samples(order: str = "<", attr_size: int = 128) -> Writer:
    writer = Writer(Event(clockid=None), order=order, attr_size=attr_size)
    writer.found(10, 1, "hot")
    writer.mmap(0, 10, "/app/hot")
    for time in 5.0, 5.1, 5.2:
        writer.sample(time, 10)
    return writer


class PerfData(Case):
    def samples(self, data: bytes) -> list[list[str]]:
        return self.stream("sample", self.save("perf.data", data))

    def chains(self, writer: Writer) -> list[list[str]]:
        return [sample[5:7] for sample in self.samples(writer.as_file())]

    def info(self, data: bytes) -> dict[str, object]:
        return dict(self.view("info", "-i", self.save("perf.data", data)))

    def test_byte_orders_modes_and_attribute_sizes(self) -> None:
        expected = [[f"5.{tenth}00000000", "10/10", "3", "1000", "0", "0", "400100 400200", "", "0"]
                    for tenth in range(3)]
        for order in "<>":
            for size in 64, 72, 80, 96, 112, 136, 256:
                writer = three_samples(order, size)
                for data in writer.as_pipe(), writer.as_file(), writer.as_file(long_bits=32):
                    with self.subTest(order=order, size=size):
                        self.assertEqual(self.samples(data), expected)
                        self.assertEqual(self.stream("map", "perf.data"), [
                            ["10", "0", "400000", "2000", "1000", "99", "", "/app/hot"]])
            self.assertEqual(self.info(writer.as_file(long_bits=32))["arch"], "x86_64")

    def test_version_1(self) -> None:
        for order in "<>":
            data = b"PERFFILE" + three_samples(order, 72).as_file()[8:]
            self.assertEqual(len(self.perf_script(data, "-G", "-F", "tid").split()), 3)
            self.assertEqual(self.samples(data), self.samples(three_samples().as_file()))

    def test_perf_agrees_with_the_writer_on_every_field(self) -> None:
        for order in "<>":
            writer = Writer(Event(EVERY_FIELD, read_format=15, branch_type=p.HW_INDEX), order=order)
            writer.sample(5, 10)
            theirs = self.perf_script(writer.as_file(), "-F", "tid,cpu,time,period,ip")
            self.assertEqual(theirs.split(), b"10 [003] 5.000000: 1000 400100 400200".split())
            self.assertIn(b"phys_addr: 0x%x" % p.FILLER, self.perf_script(writer.as_file(), "-D"))

    def test_any_set_of_sample_fields(self) -> None:
        dice = random.Random(5)
        needed = p.TID | p.CALLCHAIN | p.CGROUP
        for extra in [EVERY_FIELD, p.WEIGHT_STRUCT] + [dice.getrandbits(24) for _ in range(60)]:
            event = Event(needed | extra, read_format=dice.getrandbits(5),
                          branch_type=dice.choice([0, p.HW_INDEX, p.HW_INDEX | p.BRANCH_COUNTERS]))
            writer = Writer(event, order=dice.choice("<>"))
            writer.side(19, 0, writer.words(55) + p.padded(f"/machine/libpod-{CONTAINER}.scope"))
            writer.sample(5, 10)
            with self.subTest(event=event):
                (sample,) = self.samples(writer.as_file())
                has_regs = bool(extra & p.REGS_USER)
                self.assertEqual(sample[0], "5.000000000" if extra & p.TIME else "0.000000000")
                self.assertEqual(sample[1:3], ["10/10", "3" if extra & p.CPU else "65535"])
                self.assertEqual(sample[6:], ["400100 400200", "a b c" * has_regs,
                                              "24" if has_regs and extra & p.STACK_USER else "0"])
                # The cgroup comes after all else, so the container shows that all was passed.
                self.assertIn(CONTAINER[:12].encode(),
                              self.command(NSDUMP, "list", "-i", "perf.data", "-o", "container"))

    def test_events_are_told_apart_by_either_id(self) -> None:
        for field, second in (p.ID, p.USUAL), (p.IDENTIFIER, p.IP | p.TID | p.TIME | p.ADDR):
            writer = Writer(Event(p.USUAL | field), Event(second | field, config=2, sample_id=8))
            for time, which in (1, 0), (2, 1), (3, 1):
                writer.sample(time, 10, which=which)
            self.assertEqual(self.info(writer.as_pipe())["events"], [
                {"name": "cpu-clock", "samples": 1}, {"name": "page-faults", "samples": 2}])
            tree = self.view("tree", "-i", "perf.data", "--event", "page-faults")
            self.assertEqual(tree["processes"][0]["samples"], 2)

    def test_a_group_counts_for_each_counter_that_moved(self) -> None:
        leader = Event(p.USUAL | p.ID | p.READ, read_format=p.GROUP | p.READ_ID)
        writer = Writer(leader, Event(leader.sample_type, 2, 8, leader.read_format))
        for time, faults in (1, 5), (2, 5), (3, 12):
            writer.sample(time, 10, counters={7: 100 * time, 8: faults})
        ours = [sample[3] for sample in self.samples(writer.as_file())]
        self.assertEqual(ours, ["100", "5", "100", "100", "7"])
        self.assertEqual(ours, self.perf_script(writer.as_file(), "-F", "period").decode().split())

    def test_rounds_are_merged_in_time_order(self) -> None:
        dice, writer, times = random.Random(1), Writer(), []
        for number in range(1, 20):
            for _cpu in range(4):
                run = sorted(number + dice.randrange(1900) / 1000 for _ in range(30))
                times += run
                for time in run:
                    writer.sample(time, 10)
            writer.record(68)
        self.assertEqual([sample[0] for sample in self.samples(writer.as_pipe())],
                         [f"{time:.9f}" for time in sorted(times)])

    def test_a_folder_from_threads(self) -> None:
        (self.folder / "all").mkdir()
        for part in range(2):
            writer = Writer()
            writer.sample(2 - part, 10)
            writer.sample(4 - part, 10)
            self.save(f"all/data.{part}", bytes(writer.records))
        writer = Writer()
        writer.found(10, 1, "hot")
        writer.features[p.DIR_FORMAT] = writer.words(1)
        self.save("all/data", writer.as_file())
        self.assertEqual([sample[0][0] for sample in self.stream("sample", "all")], list("1234"))
        self.assertIn("name the folder", self.refusal("info", "-i", "all/data"))
        # For --kcore, the folder's one file is an ordinary one.
        self.save("all/data", three_samples().as_file())
        self.assertEqual(len(self.stream("sample", "all")), 3)

    def test_both_kinds_of_compressed_record(self) -> None:
        expected = self.samples(three_samples().as_file())
        for kind in 81, 83:
            for order in "<>":
                writer = three_samples(order)
                writer.compress(kind)
                self.assertEqual(self.samples(writer.as_file()), expected)
                self.assertEqual(self.samples(writer.as_pipe()), expected)

    def test_file_mode_through_a_pipe_keeps_its_features(self) -> None:
        info = self.view("info", "-i", "-", stdin=three_samples().as_file())
        self.assertEqual((info["samples"], info["hostname"], info["complete"]), (3, "box", True))

    def test_call_chains(self) -> None:
        writer = Writer()
        writer.sample(1, 10, [p.IN_KERNEL, 0xff01, 0xff02, p.IN_USER, 0x10], misc=1)
        writer.sample(2, 10, [])
        writer.sample(3, 10, [p.IN_GUEST, 0xff01], misc=4)
        writer.sample(4, 10, [p.IN_KERNEL, 0xff01, p.DEFERRED, 77], misc=1)
        writer.side(22, 4.5, writer.words(77, 3, p.IN_USER, 0x20, 0x30))
        writer.sample(5, 10, [p.IN_KERNEL, 0xff01, p.DEFERRED, 78], misc=1)
        self.assertEqual(self.chains(writer), [
            ["2", "ff01 ff02 10"], ["0", "400100"], ["0", ""], ["1", "ff01 20 30"], ["1", "ff01"]])
        self.info(writer.as_file())
        self.assertIn("hypervisor were left out: 1", self.stderr)
        self.assertIn("never came: 1", self.stderr)

    def test_the_processors_call_stack(self) -> None:
        writer = Writer(Event(p.USUAL | p.BRANCH_STACK, branch_type=p.CALL_STACK))
        writer.sample(1, 10, [p.IN_KERNEL, 0xff01], misc=1)
        writer.sample(2, 10)
        self.assertEqual(self.chains(writer), [["1", "ff01 600 501 701"], ["0", "400100 501 701"]])

    def test_build_ids_say_where_they_are_from(self) -> None:
        writer = Writer()
        entries = [("/a", 1), ("/own", 2), ("/twice", 3), ("/twice", 4)]
        writer.features[2] = b"".join(writer.frame(
            0, bytes(4) + bytes([byte]) * 20 + bytes([2, 0, 0, 0]) + p.padded(path), 2 | 1 << 15)
            for path, byte in entries)
        writer.mmap(1, 10, "/a")
        writer.mmap(1, 10, "/own", b"\xaa\xbb")
        writer.mmap(1, 10, "/twice")
        maps = self.stream("map", self.save("perf.data", writer.as_file()))
        self.assertEqual([(row[1], row[6]) for row in maps],
                         [("4", "0101"), ("0", "aabb"), ("0", "")])

    def test_losses_count_once(self) -> None:
        writer = three_samples()
        writer.side(2, 6, writer.words(7, 40))
        writer.side(13, 7, writer.words(2))
        writer.side(13, 0, writer.words(43))
        writer.side(13, 0, writer.words(1000), misc=1 << 15)
        self.assertEqual(self.info(writer.as_file())["lost_samples"], 45)

    def test_what_is_skipped_is_told(self) -> None:
        writer = three_samples()
        writer.record(71, writer.words(16, 0, 0, 0, 0))
        writer.records += b"\xff" * 16
        writer.record(40, bytes(8))
        writer.record(9, bytes(8))
        writer.sample(6, 10)
        self.assertEqual(self.info(writer.as_file())["samples"], 4)
        for text in "hardware trace", "such as 40", "malformed records, which were skipped: 1":
            self.assertIn(text, self.stderr)

    def test_a_cut_file_is_read_up_to_the_cut(self) -> None:
        writer = three_samples()
        for data in writer.as_file(), writer.as_pipe():
            end = data.index(writer.records) + len(writer.records)
            for cut, samples in (end - 1, 2), (end - 76, 2), (end - 81, 1), (end - 243, 0):
                info = self.info(data[:cut])
                self.assertEqual((info["samples"], info["complete"]), (samples, False))
                self.assertIn("cut short", self.stderr)
        self.assertEqual(self.info(writer.as_file()[:-1])["samples"], 3)
        self.assertIn("cut short after its samples", self.stderr)
        self.assertIn("header is cut short",
                      self.refusal("info", "-i", self.save("x", writer.as_file()[:150])))

    def test_perf_was_killed(self) -> None:
        writer = three_samples()
        writer.features = {}
        data = bytearray(writer.as_file())
        struct.pack_into("<Q", data, 48, 0)
        self.assertEqual(self.info(bytes(data))["samples"], 3)
        self.assertIn("did not finish", self.stderr)

    def test_damage_stops_the_reading(self) -> None:
        writer = three_samples()
        writer.records += bytes(8)
        writer.sample(6, 10)
        info = self.info(writer.as_file())
        self.assertEqual((info["samples"], info["damaged_bytes"], info["complete"]), (3, 88, False))

    def test_refusals_name_the_feature(self) -> None:
        lzma = three_samples()
        lzma.features[p.COMPRESSED] = lzma.pack("5I", 0, 2, 1, 1, 1)
        for data, text in [
                (b"", "is empty"),
                (lzma.as_file(), "method 2"),
                (Writer(Event(p.USUAL | p.READ, read_format=1 << 9)).as_pipe(), "read_format"),
                (b"\x1f\x8b\x08" + bytes(20), "zcat"),
                (b"\x7fELF" + bytes(200), "no format that is known")]:
            self.assertIn(text, self.refusal("info", "-i", self.save("x", data)))
