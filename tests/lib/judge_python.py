# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: judge_python.py PPROF TRUTH PERCENT

Compares the samples of tests/programs/python/scenes.py with what it printed. Fails if one is wrong,
if a scene has none that is right, or if fewer than PERCENT are.
"""

import json
import sys
from collections import Counter

from pprof_samples import Frame, read_samples

FRAMES_MAX = 2000
# What work() can be in, leaf first. rename() goes on into the standard library.
STEPS = [[], ["branch"], ["leaf", "branch"], ["compress"]]


def is_python(frame: Frame) -> bool:
    return frame.mapping == "[python]"


def callee_of(frames: list[Frame], library: str) -> set[str]:
    """For each frame in that library, the nearest Python function below it."""
    found, last = set(), ""
    for frame in frames:
        if is_python(frame):
            last = frame.function.rsplit(".")[-1]
        elif library in frame.mapping:
            found.add(last)
    return found


def judge(scene: str, frames: list[Frame], truth: list[list[object]]) -> str:
    python = [frame for frame in frames if is_python(frame)]
    names = [frame.function.rsplit(".")[-1] for frame in python]
    if not python:
        return "lost"
    if "work" not in names:
        return "wrong"
    below = names[:names.index("work")]
    callers = [list(frame[:3]) for frame in python[len(below) + 1:]]
    is_truncated = frames[-1].function == "[truncated]"
    if len(truth) > FRAMES_MAX:
        truth = truth[:FRAMES_MAX - len(below) - 1]
        if not is_truncated or not is_python(frames[-2]):
            return "wrong"
    if callers != truth or not (below in STEPS or below[-1] == "rename"):
        return "wrong"
    if callee_of(frames, "libz.") - {""} or (callee_of(frames, "libz.") and below != ["compress"]):
        return "wrong"
    if callee_of(frames, "libffi") != ({"called_by_c"} if scene == "callback" else set()):
        return "truncated" if is_truncated else "wrong"
    return "truncated" if is_truncated and not scene.endswith("deep") else "right"


def main(pprof: str, truth_path: str, percent: str) -> None:
    with open(truth_path) as file:
        truths = {truth["scene"]: truth["callers"] for truth in map(json.loads, file)}
    verdicts: Counter[str] = Counter()
    unseen, has_left_gil = set(truths), False
    for labels, frames, weight in read_samples(pprof):
        if (scene := labels.get("comm")) not in truths:
            continue
        verdict = judge(scene, frames, truths[scene])
        verdicts[verdict] += weight
        if verdict == "right":
            unseen.discard(scene)
            has_left_gil |= bool(callee_of(frames, "libz."))
        elif verdicts[verdict] < 4 + weight:
            print(verdict, scene, *(f"{it.function}:{it.line}" for it in frames[:40]))
    print(dict(verdicts))
    assert len(truths) == 22 and not unseen, f"no sample is right in {unseen}"
    assert has_left_gil, "zlib was not seen below its caller"
    assert not verdicts["wrong"]
    assert verdicts["right"] * 100 >= verdicts.total() * int(percent)


if __name__ == "__main__":
    main(*sys.argv[1:])
