# SPDX-License-Identifier: GPL-2.0-or-later
"""What the tests of imported files and of nsdump annotate share."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any, Optional, Union

BUILD = Path(os.environ.get("NSDUMP_BUILD", Path(__file__).parents[3] / "build")).resolve()
NSDUMP = str(BUILD / "bin/nsdump")
PLAY = str(BUILD / "tests/programs/import/play")
TIMEOUT = 120


def play(story: str) -> bytes:
    return subprocess.run([PLAY], input=story.encode(), stdout=subprocess.PIPE, check=True).stdout


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.stderr = ""

    def save(self, name: str, data: Union[str, bytes]) -> str:
        (self.folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return name

    def command(self, *argv: str, stdin: Optional[bytes] = b"", status: int = 0) -> bytes:
        done = subprocess.run(argv, input=stdin, capture_output=True, cwd=self.folder,
                              timeout=TIMEOUT)
        self.stderr = done.stderr.decode(errors="replace")
        self.assertEqual(done.returncode, status, self.stderr)
        return done.stdout

    def view(self, *argv: str, stdin: bytes = b"") -> Any:
        return json.loads(self.command(NSDUMP, *argv, "--json", stdin=stdin))

    def refusal(self, *argv: str) -> str:
        self.command(NSDUMP, *argv, status=1)
        return self.stderr

    def perf_script(self, data: bytes, *options: str) -> bytes:
        return self.command("perf", "script", "-i", self.save("given.data", data), *options)

    def stream(self, kind: str, *files: str) -> list[list[str]]:
        """The records of one kind, as print-stream gives their fields."""
        text = self.command(str(BUILD / "tests/programs/import/print-stream"), *files)
        rows = [line.split("\t") for line in text.decode(errors="replace").split("\n")]
        return [row[1:] for row in rows if row[0] == kind]
