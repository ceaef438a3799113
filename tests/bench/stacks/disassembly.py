# SPDX-License-Identifier: GPL-2.0-or-later
"""What binutils and Go's own tools say of an x86-64 file. None of it comes from nsdump."""

import re
import subprocess
from bisect import bisect_right
from functools import cache, cached_property
from typing import NamedTuple, Optional

PREFIXES = r"(?:(?:bnd|notrack|repz|addr32|data16|rex\.W) +)*"
INSTRUCTION = re.compile(rf"(?m)^ *([0-9a-f]+):\t{PREFIXES}(\S+) *(.*)$")
DIRECT = re.compile(r"(?:0x)?([0-9a-f]+)(?: <(.*)>)?$")
STOPS = {"ret", "jmp", "ud2", "int3", "hlt", "(bad)"}


class Function(NamedTuple):
    start: int
    end: int
    rows: list[tuple[int, str, str]]  # address, CFA, return address

    def row(self, address: int) -> tuple[int, str, str]:
        return max((row for row in self.rows if row[0] <= address), default=(0, "rsp+8", "c-8"))


class Reach(NamedTuple):
    """What runs before a call returns, apart from further calls."""
    addresses: frozenset[int]
    is_open: bool  # it may also jump on through a pointer
    has_switch: bool


class Code:
    def __init__(self, path: str) -> None:
        self.path = path
        headers = self.run("readelf", "-hlSW")
        self.entry = int(re.findall(r"Entry point address: +(\S+)", headers)[0], 16)
        self.sections = {name: (int(address, 16), int(offset, 16)) for name, address, offset in
                         re.findall(r"\] (\.\S+) +PROGBITS +(\w+) (\w+)", headers)}
        self.segments = [[int(number, 16) for number in found] for found in
                         re.findall(r"(?m)^ +LOAD +(\S+) (\S+) \S+ (\S+)", headers)]
        found = INSTRUCTION.findall(self.run("objdump", "-d", "--no-show-raw-insn"))
        self.starts = [int(address, 16) for address, _, _ in found]
        self.instructions = [(name, operand) for _, name, operand in found]
        self.functions = sorted(self.read_functions())
        self.function_starts = [function.start for function in self.functions]

    def run(self, *command: str, text: Optional[str] = None) -> str:
        return subprocess.check_output([*command, self.path], input=text, errors="replace")

    def read_functions(self) -> list[Function]:
        functions, initial = [], {}
        for entry in self.run("readelf", "-wNF").split("\n\n"):
            rows = [(int(at, 16), cfa, returns) for at, cfa, returns in
                    re.findall(r"(?m)^([0-9a-f]{16}) (\S+) .*?(\S+) *$", entry)]
            if found := re.search(r"(?m)^(\S+) \S+ \S+ CIE", entry):
                initial[found[1]] = rows
            elif found := re.search(r"FDE cie=(\S+) pc=(\w+)\.\.(\w+)", entry):
                functions.append(
                    Function(int(found[2], 16), int(found[3], 16), rows or initial[found[1]]))
        return functions

    def from_offset(self, offset: int) -> int:
        return next((offset - start + address for start, address, size in self.segments
                     if 0 <= offset - start < size), offset)

    def index(self, address: int) -> int:
        return bisect_right(self.starts, address) - 1

    def function(self, address: int) -> Optional[Function]:
        place = bisect_right(self.function_starts, address) - 1
        return self.functions[place] if place >= 0 and address < self.functions[place].end else None

    @cached_property
    def go_names(self) -> dict[int, str]:
        """Go's functions start at multiples of 16."""
        if ".gopclntab" not in self.sections:
            return {}
        with open(self.path, "rb") as file:
            file.seek(self.sections[".gopclntab"][1] + 24)
            start = int.from_bytes(file.read(8), "little")
        # The tool takes Go's code to start with .text, also where C code comes first.
        addresses, shift = range(start, self.starts[-1], 16), start - self.sections[".text"][0]
        lines = "".join(f"{address - shift:#x}\n" for address in addresses)
        names = self.run("go", "tool", "addr2line", text=lines).split("\n")[::2]
        return dict(zip(addresses, names))

    def go_name(self, address: int) -> str:
        return self.go_names.get(address & ~15, "")

    def is_cold_part(self, address: int) -> bool:
        """Whether it is in a piece that the compiler has split from its function."""
        function = self.function(address)
        return function is not None and function.row(function.start)[1] != "rsp+8"

    def target(self, address: int) -> Optional[int]:
        """Of the call or jump at that address, unless it is indirect."""
        found = DIRECT.match(self.instructions[self.index(address)][1])
        return int(found[1], 16) if found else None

    @cache
    def reach(self, start: int) -> Reach:
        seen: set[int] = set()
        waiting, is_open, has_switch = [self.index(start)], False, False
        while waiting:
            place = waiting.pop()
            if place == len(self.starts) or self.starts[place] in seen:
                continue
            address, (name, _) = self.starts[place], self.instructions[place]
            seen.add(address)
            function = self.function(address)
            if name.startswith("j") and (target := self.target(address)) is not None:
                waiting.append(self.index(target))
            elif name == "jmp":
                # A switch, or where the function has no frame, perhaps a tail call.
                is_open |= not function or function.row(address)[1] in ("rsp+8", "exp")
                if function and function.row(address)[1] != "exp":
                    has_switch = True
                    waiting += range(self.index(function.start), self.index(function.end - 1) + 1)
            if name not in STOPS and not (function and name == "call" and
                                          self.starts[place + 1:place + 2] >= [function.end]):
                waiting.append(place + 1)
        return Reach(frozenset(seen), is_open, has_switch)

    @cached_property
    def exports(self) -> dict[str, list[int]]:
        """Without those that choose their code when they are loaded."""
        symbols = re.findall(r"(?m)^ *\d+: (\w+) +\S+ (I?FUNC) +\S+ +\S+ +\d+ ([^@\s]+)",
                             self.run("readelf", "-W", "--dyn-syms"))
        chosen = {name for _, kind, name in symbols if kind == "IFUNC"}
        found: dict[str, list[int]] = {}
        for address, _, name in symbols:
            if name not in chosen:
                found.setdefault(name, []).append(int(address, 16))
        return found

    def imported_name(self, address: int) -> str:
        """What the call at that address calls through the PLT, or else nothing."""
        found = re.search(r"<(\w+)@plt>", self.instructions[self.index(address)][1])
        return found[1] if found else ""

    def returns_from_signal(self, address: int) -> bool:
        place = self.index(address)
        return any(re.fullmatch(r"\$0xf,%[er]ax", self.instructions[at][1]) and
                   self.instructions[at + 1][0] == "syscall"
                   for at in range(max(place - 1, 0), min(place + 2, len(self.starts) - 1)))
