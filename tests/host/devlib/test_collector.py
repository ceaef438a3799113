# SPDX-License-Identifier: GPL-2.0-or-later
"""The collector against a scripted recorder, with whichever devlib is on the path."""

import os
import signal
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any, Callable
from unittest import mock

from devlib import LocalLinuxTarget
from devlib.exception import HostError

from nsdump_devlib import IncompleteCaptureError, NsdumpCollector, RecorderError

RECORDER = Path(__file__).with_name("fake-recorder")


def is_alive(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


class CollectorTest(unittest.TestCase):
    def setUp(self) -> None:
        self.host = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.work = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.target = LocalLinuxTarget(working_directory=str(self.work), load_default_modules=False,
                                       connection_settings={"unrooted": True})
        self.output = self.host / "nsdump.data"

    def collector(self, fault: str = "none", **options: Any) -> NsdumpCollector:
        collector = NsdumpCollector(self.target, RECORDER, extra_args=[fault], as_root=False,
                                    **options)
        collector.set_output(self.host)
        self.addCleanup(collector.teardown)
        return collector

    def recorded(self, fault: str = "none", **options: Any) -> NsdumpCollector:
        with self.collector(fault, **options) as collector:
            return collector

    def recorder_pid(self) -> int:
        [path] = self.work.glob("nsdump-*/pid")
        return int(path.read_text())

    def wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + 120
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)

    def test_waits_for_readiness_and_for_the_end(self) -> None:
        with self.collector("slow") as collector:
            self.assertEqual(len(list(self.work.glob("nsdump-*/ready"))), 1)
        self.assertFalse(is_alive(self.recorder_pid()))
        [entry] = collector.get_data()
        self.assertEqual((entry.path, entry.path_kind), (str(self.output), "file"))
        self.assertTrue(self.output.read_text().endswith("\nend\n"))
        self.assertEqual(os.listdir(self.host), ["nsdump.data"])

    def test_options_reach_the_recorder_as_typed(self) -> None:
        name = "name:it's $HOME; `id` *"
        self.recorded(frequency=99, namespace=name, call_graph="dwarf", max_size="1G").get_data()
        self.assertEqual(self.output.read_text().splitlines()[6:-2],
                         ["-F", "99", "--ns", name, "--call-graph", "dwarf", "--max-size", "1G"])

    def test_second_start_is_refused_and_harms_nothing(self) -> None:
        with self.collector() as collector:
            pid = self.recorder_pid()
            self.assertRaisesRegex(RecorderError, "already recording", collector.start)
            self.assertRaisesRegex(RecorderError, "still recording", collector.get_data)
        collector.get_data()
        self.assertEqual(self.output.read_text().split()[0], str(pid))

    def test_can_be_used_again(self) -> None:
        collector = self.recorded()
        collector.start()
        collector.stop()
        collector.get_data()
        self.assertEqual(self.output.read_text().split()[0], str(self.recorder_pid()))

    def test_failed_start_raises_with_the_cause(self) -> None:
        collector = self.collector("refuse")
        self.assertRaisesRegex(RecorderError, "status 1.*Permission denied", collector.start)
        self.assertRaisesRegex(RecorderError, "not recording", collector.stop)
        self.assertRaisesRegex(RecorderError, "no capture.*Permission denied", collector.get_data)

    def test_recorder_that_is_never_ready_is_ended(self) -> None:
        self.assertRaisesRegex(RecorderError, "not ready within",
                               self.collector("mute", timeout=1).start)
        for path in self.work.glob("nsdump-*/nsdump.data"):
            self.wait_until(lambda: not is_alive(int(path.read_text().split()[0])))

    def test_recorder_that_will_not_stop_is_ended(self) -> None:
        collector = self.collector("deaf")
        collector.start()
        collector.timeout = 0.2
        self.assertRaisesRegex(RecorderError, "did not finish.*warming up", collector.stop)
        self.wait_until(lambda: not is_alive(self.recorder_pid()))

    def test_recorder_that_ended_by_itself_is_no_failure(self) -> None:
        self.assertEqual(len(self.recorded("brief").get_data()), 1)

    def test_failure_while_finishing_raises(self) -> None:
        self.assertRaisesRegex(RecorderError, "(?s)status 1.*No space", self.recorded, "full")

    def test_killed_recorder_raises_and_its_capture_is_kept(self) -> None:
        collector = self.collector()
        collector.start()
        os.kill(self.recorder_pid(), signal.SIGKILL)
        self.assertRaisesRegex(RecorderError, "status 137", collector.stop)
        self.assertRaises(IncompleteCaptureError, collector.get_data)
        self.assertIn("record", self.output.read_text())

    def test_unreadable_capture_raises(self) -> None:
        self.assertRaisesRegex(RecorderError, "(?s)cannot read.*not a capture",
                               self.recorded("unreadable").get_data)

    def test_losses_are_logged(self) -> None:
        collector = self.recorded("lossy")
        with self.assertLogs("NsdumpCollector", "WARNING") as logs:
            collector.get_data()
        self.assertIn("lost_samples is 7", logs.output[0])
        self.assertIn("lost_mappings is 7", logs.output[1])

    def test_damaged_transfer_keeps_the_earlier_output(self) -> None:
        collector = self.recorded()
        self.output.write_text("earlier")
        collector.target = mock.Mock(wraps=self.target, busybox=self.target.busybox)
        collector.target.pull = lambda source, dest, as_root: Path(dest).write_text("cut")
        self.assertRaisesRegex(RecorderError, "damaged in transfer", collector.get_data)
        self.assertEqual(self.output.read_text(), "earlier")
        self.assertEqual(os.listdir(self.host), ["nsdump.data"])

    def test_pulled_capture_is_private(self) -> None:
        collector = self.recorded()
        for path in self.work.glob("nsdump-*/nsdump.data"):
            path.chmod(0o644)
        for _ in range(2):
            collector.get_data()
            self.assertEqual(self.output.stat().st_mode & 0o777, 0o600)
            self.output.chmod(0o666)

    def test_perfs_data_and_a_read_only_file_are_not_replaced(self) -> None:
        collector = self.recorded()
        for text, mode, cause in (("PERFILE2", 0o644, "perf's data"), ("x", 0o444, "read-only")):
            self.output.write_text(text)
            self.output.chmod(mode)
            self.assertRaisesRegex(HostError, cause, collector.get_data)
            self.assertEqual(self.output.read_text(), text)
        self.output.unlink()
        collector.get_data()

    def test_teardown_leaves_nothing(self) -> None:
        collector = self.collector()
        collector.start()
        pid = self.recorder_pid()
        collector.teardown()
        self.wait_until(lambda: not is_alive(pid))
        self.assertEqual(list(self.work.rglob("nsdump*")), [])

    def test_wrong_arguments_are_refused_at_once(self) -> None:
        self.assertRaisesRegex(HostError, "absent", NsdumpCollector, self.target, "absent")
        self.assertRaises(HostError, NsdumpCollector, self.target, RECORDER, "absent.ko")
        self.assertRaises(TypeError, NsdumpCollector, self.target, RECORDER, extra_args="-F 9")
        self.assertRaisesRegex(RuntimeError, "set_output",
                               NsdumpCollector(self.target, RECORDER).get_data)


if __name__ == "__main__":
    unittest.main()
