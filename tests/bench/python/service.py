# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: service.py [--calls]

A shop's back end. For each number on its standard input it serves that many requests, and prints
the time that took and the CPU time of their three parts. With --calls it lists who calls whom.
"""

import json
import os
import random
import re
import sqlite3
import string
import sys
import time
import zlib
from collections import Counter
from fractions import Fraction

PAGE = string.Template("<li>$name: $price</li>")
DATABASE = sqlite3.connect(":memory:")
SPENT = Counter()


def prices_of(names):
    for name in names:
        yield DATABASE.execute("select cents from prices where name = ?", (name,)).fetchone()[0]


def price_basket(names):
    return sum(Fraction(cents, 100) * Fraction(119, 100) for cents in prices_of(names))


def render(names):
    items = [PAGE.substitute(name=name, price=len(name)) for name in sorted(names)]
    return re.sub(r"\d+", lambda match: f"<b>{match[0]}</b>", "".join(items))


def pack(names):
    rows = [dict(name=name, at=at) for at, name in enumerate(names)]
    return zlib.compress(json.dumps(rows).encode())


def handle_request():
    names = [f"item{number}" for number in random.sample(range(1000), random.randrange(20, 200))]
    for part in price_basket, render, pack:
        before = time.thread_time()
        part(names)
        SPENT[part.__name__] += time.thread_time() - before


def serve(requests):
    random.seed(1)
    SPENT.clear()
    for _ in range(requests):
        handle_request()


def name_of(frame):
    return f"{frame.f_code.co_name} ({os.path.basename(frame.f_code.co_filename)}"


def note_call(frame, event, _):
    if event == "call":
        CALLS.add(f"{name_of(frame.f_back)}:{frame.f_back.f_lineno});{name_of(frame)}")


CALLS = set()
DATABASE.execute("create table prices (name primary key, cents)")
DATABASE.executemany("insert into prices values (?, ?)", ((f"item{n}", n) for n in range(1000)))
if sys.argv[1:]:
    sys.setprofile(note_call)
for line in sys.stdin:
    began = time.monotonic()
    serve(int(line))
    print(1000 * (time.monotonic() - began), json.dumps(SPENT), flush=True)
sys.setprofile(None)
print(*CALLS, sep="\n")
