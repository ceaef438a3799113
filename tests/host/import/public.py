# SPDX-License-Identifier: GPL-2.0-or-later
"""Other projects' test files, in $PUBLIC_DATA, against the results that come with them."""

import csv
import os
import re
from collections import Counter
from pathlib import Path

from common import NSDUMP, Case

PUBLIC = Path(os.environ["PUBLIC_DATA"])
RUST = {"$LT$": "<", "$GT$": ">", "$u7b$": "{", "$u7d$": "}"}


def plain(frame: str) -> str:
    """Without what FlameGraph's and inferno's collapsers add to a name or tidy away."""
    frame = re.sub(r"(::h[0-9a-f]{16})?(_\[[kji]\])?$", "", frame)
    for escape, text in RUST.items():
        frame = frame.replace(escape, text)
    frame = re.sub(r"\((?!anonymous namespace\)).*|[\"']", "", frame)
    if re.fullmatch(r"\[.*\]| ", frame):
        return "[unknown]"
    return frame.removeprefix("L") if "/" in frame else frame


def fold(text: str, skipped: int) -> Counter[tuple[str, ...]]:
    stacks: Counter[tuple[str, ...]] = Counter()
    for line in text.splitlines():
        stack, count = line.rsplit(" ", 1)
        name, *frames = stack.split(";")[skipped:]
        name = name.replace(" ", "_").replace("[idle]", "swapper")
        frames = [frame for frame in frames if frame != "[truncated]"]
        stacks[(name, *map(plain, frames))] += int(count)
    return stacks


class Public(Case):
    def test_counts(self) -> None:
        with open(PUBLIC / "samples.tsv") as table:
            rows = list(csv.DictReader(table, delimiter="\t"))
        self.assertTrue(rows)
        for row in rows:
            with self.subTest(file=row["file"]):
                info = self.view("info", "-i", str(PUBLIC / row["file"]))
                self.assertEqual(info["samples"], int(row["samples"]))
                self.assertNotRegex(self.stderr, "malformed|damaged|cut short|unknown kind")

    def test_stacks(self) -> None:
        results = sorted(PUBLIC.glob("*/results/*-collapsed*.txt"))
        self.assertTrue(results)
        for result in results:
            with self.subTest(file=result.name):
                self.compare(result.parents[1] / re.sub("-collapsed.*", ".txt", result.name),
                             fold(result.read_text(), 0))

    def compare(self, source: Path, theirs: Counter[tuple[str, ...]]) -> None:
        # They take events that differ in their modifiers for one.
        text = source.read_bytes().replace(b"cycles:u:", b"cycles:")
        # They keep callers that are in no file, and mangled names.
        text = text.replace(b"([unknown])", b"(/unknown)")
        source = self.folder / self.save(source.name, text)
        periods = [int(row[3]) for row in self.stream("sample", str(source)) if row[4] == "0"]
        folded = self.command(NSDUMP, "export", "-i", str(source), "--format=folded",
                              "--no-demangle")
        ours = fold(folded.decode(), 1)
        self.assertEqual(ours.total(), len(periods) if len(set(periods)) == 1 else sum(periods))
        # They weigh by period, and may drop a last sample that no blank line follows.
        dropped = 0 if sum(periods) == theirs.total() else 1
        self.assertFalse(dropped and source.read_text().endswith("\n\n"))
        self.assertEqual(sum(periods[:len(periods) - dropped]), theirs.total())
        self.assertFalse(theirs.keys() - ours.keys())
        if len(set(periods)) == 1:
            theirs = Counter({stack: weight // periods[0] for stack, weight in theirs.items()})
            self.assertEqual(((ours - theirs).total(), (theirs - ours).total()), (dropped, 0))
        else:
            self.assertFalse(theirs - ours)
        self.assertLessEqual(len(ours.keys() - theirs.keys()), dropped)
