# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: seeds.py FOLDER. Writes each fuzz target's first inputs there, from the tests' own."""

import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import jitdump_writer as jit
import perf_writer as p
import records as stored
import test_annotate
import test_join
import test_perf_script
from common import play

SEPARATOR = b"\n--\n"


def records(story: str) -> bytes:
    """A capture without its preamble and the headers of its chunks."""
    data, found = play(story)[16:], b""
    while data:
        end = 32 + struct.unpack_from("=I", data, 12)[0]
        found, data = found + data[32:end], data[end:]
    return found


def perf_files() -> list[bytes]:
    files = []
    for order in "<>":
        event = p.Event((1 << 24) - 1, read_format=31, branch_type=p.CALL_STACK | p.HW_INDEX)
        writer = p.Writer(event, p.Event(p.USUAL | p.IDENTIFIER, 2, 8), order=order)
        writer.features[2] = writer.frame(0, bytes(28) + p.padded("/a"), 2)
        writer.features[12] = writer.pack("III", 1, 0, 1) + writer.string("e") + writer.words(7)
        writer.features[p.CLOCK_DATA] = writer.pack("IIQQ", 1, 1, 9, 5)
        writer.found(1, 0, "init", 5)
        writer.side(19, 0, writer.words(55) + p.padded("/docker/" + "ab" * 32))
        writer.side(17, 0, writer.pack("QIHH", 9, 9, 1, 0) + p.padded("bpf_prog"))
        writer.mmap(1, 1, "/a", b"id")
        writer.sample(2, 1)
        writer.record(68)
        writer.sample(1, 1, [p.IN_KERNEL, 9, p.DEFERRED, 3], which=1)
        writer.side(22, 3, writer.words(3, 1, 9))
        writer.side(2, 3, writer.words(7, 1))
        writer.record(66, bytes(8))
        files += [writer.as_file(), writer.as_pipe()]
        writer.compress(81 if order == "<" else 83, 200)
        files.append(writer.as_pipe())
    return files + [test_join.host_perf(None).as_pipe()]


def rows() -> list[bytes]:
    texts = ['Title\nx,tid,time,ns\n"a""\n",1234,1001.5,web\n\n,5,2026-01-01T00:16:41.5Z,db\n',
             "\ufefftime;TID;ns\r\n1.001,5;1.234;id:2\r\n20260101T001641Z;1;host\r\n",
             '{"time":1.0015e3,"tid":"\\u0035","task":{"tid":1},"l":[1,{}],"ns":"web"}\n',
             "1001500ms 5 web\n1767226601.5 1 db\n"]
    encoded = [text.encode() for text in texts] + ["tid\ttime\n1\t2\n".encode("utf-16")]
    return [bytes([bits]) + text for text in encoded for bits in (0, 1, 6, 12, 20, 52, 76)]


def small_library() -> bytes:
    """One function with call frame information, and one without."""
    source = (b"f: .cfi_startproc\n.cfi_remember_state\nnop\n.cfi_def_cfa_offset 16\nnop\n"
              b".cfi_restore_state\nret\n.cfi_endproc\ng: nop\nret\n")
    with tempfile.NamedTemporaryFile() as out:
        subprocess.run(["cc", "-shared", "-nostdlib", "-Wl,-z,noseparate-code,-z,norelro", "-x",
                        "assembler", "-o", out.name, "-"], input=source, check=True)
        return Path(out.name).read_bytes()


def journals() -> list[bytes]:
    """Neighbouring segments of the kept journal, in each form that the target takes."""
    folder = Path(__file__).parents[1] / "fixtures/v1-journal"
    others = [b"nsdump-journal\nnsdump journal 1\n"] + [
        path.name.encode() + b"\n" + path.read_bytes()
        for path in sorted(folder.glob("nsdump-symbols/*"))[:6]]
    forms = []
    for path in sorted(folder.glob("*.segment")):
        columns = [data for kind, data in stored.payloads(str(path)) if kind == stored.PACKED]
        bare = b"".join(data for _, data in stored.chunks(str(path)))
        forms.append([path.name.encode() + b"\n" + form for form in (
            path.read_bytes(), b"R" + bare[:3000], *(b"P" + data for data in columns))])
    return [SEPARATOR.join([bytes([number * 40 % 256]), *pair, *others])
            for number, (one, other) in enumerate(zip(forms, forms[1:]))
            for pair in zip(one, other)]


def main() -> None:
    stories = [test_annotate.STORY, f"100 start snapshot 0.2{test_join.DUMP}100 end",
               f"100 start follow 0.2\n100 offset 5{test_join.DUMP}{test_join.EVENTS}"]
    captures = [records(story) for story in stories]
    texts = [test_perf_script.TEXT.encode(),
             b"# event : use_clockid = 1, clockid = 1\n"
             b"sh 20 101.0: PERF_RECORD_FORK(40:40):(20:20)\n"
             b"sh 40 101.01: PERF_RECORD_COMM exec: first:40/40\nfirst 40 101.05: e:\n\t1 f (x)\n",
             b"postgres    30       1000 e:            400100 f (x)\nsh 1\n\t1 f\n"]
    samples = texts + [test_join.host_perf(None, 0.2).as_pipe(), test_join.inner_perf().as_pipe()]
    kept = sorted(Path(__file__).parents[1].glob("**/*.nsdump"))
    seeds = {
        "capture": captures + [play(stories[0])] + [path.read_bytes() for path in kept],
        "journal": journals(),
        "perf-data": perf_files(),
        "perf-script": texts,
        "join": [capture + SEPARATOR + file for capture in captures[1:] for file in samples],
        "jit-map": [b"1000 40 a b\n0x1020 0x100 LazyCompile:*f x.js:1\r\n1000 8 c\nzz\n10 1 cut"],
        "jitdump": [jit.header(0, order) + jit.load(1, 0x1000, "f", 7, order)
                    + jit.move(2, 0x1000, 0x1080, 1, order) + jit.load(3, 0x1100, "g", 8, order)
                    for order in "<>"],
        "unwind-table": [small_library(), struct.pack("<4IQ4Q40x2I2H", 0x31574e55, 1, 1, 1, 0,
                                                      0, 0, 99, 99, 0, 1, 0, 1)],
        "annotate": [text + SEPARATOR + captures[i % 2 * 2] for i, text in enumerate(rows())],
    }
    for target, inputs in seeds.items():
        folder = Path(sys.argv[1], target)
        folder.mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(inputs):
            (folder / f"seed-{number}").write_bytes(data)


if __name__ == "__main__":
    main()
