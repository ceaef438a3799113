#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Reads events and writes them as JSON Lines in one spelling, so that routes can be compared.

A line is JSON, or babeltrace2's text with --clock-cycles --no-delta --fields=emf. The last
structure of such a line gives the fields, and any earlier ones give "context".
"""

import json
import re
import sys
from typing import Any

TOKEN = re.compile(r'\[\d+\] = |(\w+) = |"((?:[^"\\]|\\.)*)"|(-?\w+)|([\[\]{}])')
ESCAPES = dict(a="\a", b="\b", e="\x1b", f="\f", n="\n", r="\r", t="\t", v="\v")


def unescape(match: re.Match[str]) -> str:
    code = match.group(1)
    return chr(int(code[1:], 16)) if len(code) > 1 else ESCAPES.get(code, code)


def parse_scopes(text: str) -> list[Any]:
    stack: list[Any] = [[]]
    key = ""
    for match in TOKEN.finditer(text):
        name, string, number, bracket = match.groups()
        value: Any
        if name:
            key = name
            continue
        if bracket in ("]", "}"):
            stack.pop()
            continue
        if bracket:
            value = [] if bracket == "[" else {}
        elif string is not None:
            value = re.sub(r"\\(x..|.)", unescape, string)
        elif number:
            value = int(number, 16 if number.startswith("0x") else 10)
        else:
            continue
        if isinstance(stack[-1], list):
            stack[-1].append(value)
        elif not key.startswith("_"):
            stack[-1][key] = value
        if bracket:
            stack.append(value)
    return list(stack[0])


def parse(line: str) -> dict[str, Any]:
    if line.startswith("{"):
        return dict(json.loads(line))
    match = re.fullmatch(r"\[(\d+)\] (\S+): (.*)\n", line)
    if not match:
        sys.exit(f"not an event: {line!r}")
    *contexts, payload = parse_scopes(match.group(3))
    event = {"event": match.group(2), "timestamp": int(match.group(1)), **payload}
    if contexts:
        event["context"] = {key: value for scope in contexts for key, value in scope.items()}
    return event


def main() -> None:
    for line in sys.stdin.buffer:
        print(json.dumps(parse(line.decode()), separators=(",", ":")))


if __name__ == "__main__":
    main()
