# SPDX-License-Identifier: GPL-2.0-or-later
"""Prints the runtime, id, name and image of each container in an export, with tabs between.

Usage: containers.py FORMAT FILE

The page has no id for a container that was restarted, so its ids are left out.
"""

import json
import os
import re
import sys
from typing import Iterator

from readers import fields, run

Facts = Iterator[dict[str, str]]


def read_pprof(path: str) -> Facts:
    for trace in re.split(r"(?m)^-{11}\+-+\n", run("go", "tool", "pprof", "-traces", path)):
        yield dict(re.findall(r"(?m)^ *(\w+):  (.*)$", trace))


def read_perfetto(path: str) -> Facts:
    """An annotation has its value as field 6 and its name as field 10."""
    with open(path, "rb") as file:
        packets = fields(file.read())[1]
    for event in (event for packet in packets for event in fields(packet)[11]):
        yield {note[10][0].decode(): note[6][0].decode()
               for note in map(fields, fields(event)[4]) if note[6]}


def read_sysprof(path: str) -> Facts:
    reader = os.path.join(os.environ["NSDUMP_BUILD"], "tests/programs/export/read-sysprof")
    for line in run(reader, path).splitlines():
        yield dict(re.findall(r" (\w+)=(\S+)", line))


def read_ctf(path: str) -> Facts:
    """The last event about a container says most."""
    known: dict[str, dict[str, str]] = {}
    for line in run("babeltrace2", path).splitlines():
        if " nsdump_container: " in line:
            facts = dict(re.findall(r'(\w+) = "([^"]+)"', line))
            known.setdefault(facts.get("id", ""), {}).update(facts)
    for facts in known.values():
        yield facts | {"container": facts.get("name", ""), "container_id": facts.get("id", "")}


def read_html(path: str) -> Facts:
    with open(path, encoding="utf-8") as file:
        data = json.loads(re.findall(r'(?s)"application/json">(.*?)</script>', file.read())[0])
    for place in data["places"]:
        if "runtime" in place:
            yield place | {"container": data["names"][data["labels"][3 * place["label"]]]}


def main(kind: str, path: str) -> None:
    keys = ["runtime", *([] if kind == "html" else ["container_id"]), "container", "image"]
    for facts in globals()[f"read_{kind}"](path):
        if "container" in facts:
            print("\t".join(facts.get(key, "") for key in keys))
            if "pod" in facts:
                assert facts["container"].startswith(f"{facts['k8s_namespace']}/{facts['pod']}")


if __name__ == "__main__":
    main(*sys.argv[1:])
