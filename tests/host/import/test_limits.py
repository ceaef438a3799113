# SPDX-License-Identifier: GPL-2.0-or-later
"""Input that claims or grows to far more than any real file has."""

import struct
import subprocess
from pathlib import Path

from common import NSDUMP, Case, play
from perf_writer import Writer

# The sanitizers reserve terabytes of address space.
CAP = "" if b"__asan_init" in Path(NSDUMP).read_bytes() else "ulimit -v 400000;"


class Limits(Case):
    def capped(self, line: str, status: int = 1) -> str:
        self.command("sh", "-c", CAP + line, NSDUMP, status=status)
        return self.stderr

    def test_endless_lines(self) -> None:
        self.save("ids", play("1 start snapshot\n1 dump\n1 task 1 1 0 init\n1 dumped\n1 end"))
        self.assertIn("no format", self.capped('"$0" info -i /dev/zero'))
        self.assertIn("longer than", self.capped('"$0" annotate -i ids --id tid /dev/zero'))
        self.assertIn("no format", self.capped('yes | "$0" info -i -'))
        self.assertIn("no header", self.capped('yes | "$0" annotate -i ids --id tid'))

    def test_deep_json(self) -> None:
        self.save("ids", play("1 start snapshot\n1 dump\n1 task 1 1 0 init\n1 dumped\n1 end"))
        self.save("rows", '{"tid":1}\n{"tid":1,"x":' + "[" * 3000000 + "\n")
        self.assertIn("1 bad-row", self.capped('"$0" annotate -i ids --id tid rows', status=0))

    def test_a_huge_header(self) -> None:
        data = bytearray(Writer().as_file())
        struct.pack_into("<Q", data, 32, 144 << 24)
        with open(self.folder / self.save("x", bytes(data)), "ab") as file:
            file.truncate(4 << 30)
        self.assertIn("larger than", self.capped('"$0" info -i x'))

    def test_a_record_that_inflates_without_end(self) -> None:
        writer = Writer()
        with open(self.folder / "packed", "wb") as packed, subprocess.Popen(
                ["zstd", "-1"], stdin=subprocess.PIPE, stdout=packed) as zstd:
            assert zstd.stdin
            for _ in range(300):
                zstd.stdin.write(writer.frame(14, bytes(32760)) * 32)
        writer.record(81, (self.folder / "packed").read_bytes()[:65000])
        self.save("x", writer.as_pipe())
        self.assertIn("grows to more than", self.capped('"$0" info -i x'))
