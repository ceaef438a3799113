# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: serve.py [--any-age] [--closed] [--tls PEM] [--port N] DIR

Stands in for Pyroscope and for an OTLP collector, on 127.0.0.1. It writes these into DIR:

  port        once it has one
  requests    a line of JSON for each request
  rows        one for each sample that it accepted
  bodies      all that it was sent, uncompressed
  violations  why it refused a request of its own accord

While DIR/script has lines, each request takes one, and gets that answer: see Handler.act(). "ok" is
the usual answer, and a line that ends with "always" stays. With --closed it refuses connections
until DIR/open exists.
"""

import argparse
import email.utils
import gzip
import hashlib
import http.server
import json
import pathlib
import ssl
import threading
import time

import decode

OTLP, PUSH = "/v1development/profiles", "/push.v1.PusherService/Push"
MOST_SERIES, OLDEST, NEWEST, LARGEST_OTLP = 5000, 3600, 600, 4 << 20
lock = threading.Lock()
series = set()
moments = {}


def append(name, data):
    with open(options.folder / name, "ab") as file:
        file.write(data if isinstance(data, bytes) else data.encode() + b"\n")


def next_step():
    script = options.folder / "script"
    lines = script.read_text().splitlines() if script.exists() else []
    if lines and not lines[0].endswith("always"):
        script.write_text("\n".join(lines[1:]))
    return lines[0].split() if lines else ["ok"]


def check_moments(rows):
    """Of two profiles with the same labels and millisecond, Pyroscope drops one as a copy."""
    if not (options.folder / "rows").stat().st_size:
        moments.clear()
    profiles = {}
    for row in rows:
        profiles.setdefault(row.get("id"), []).append(row)
    for profile in profiles.values():
        first = profile[0]
        moment = json.dumps([first["resource"], first["type"], first["time"] // 10**6])
        decode.require(moments.setdefault(moment, profile) == profile, "a profile hides another")


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def log_message(self, *arguments):
        pass

    def answer(self, status, body=b"", headers=()):
        self.send_response(status)
        for name, value in {"Content-Type": self.headers["Content-Type"], **dict(headers),
                            "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def refuse(self, status, text, headers=()):
        if self.is_otlp:
            self.answer(status, decode.wire.Status(message=text).SerializeToString(), headers)
        else:
            self.answer(status, json.dumps({"message": text}).encode(),
                        {"Content-Type": "application/json", **dict(headers)})

    def read_rows(self, body):
        kind = "application/x-protobuf" if self.is_otlp else "application/proto"
        decode.require(self.headers["Content-Type"] == kind, "a wrong content type")
        if self.headers["Content-Encoding"] == "gzip":
            body = gzip.decompress(body)
        if self.is_otlp:
            decode.require(len(body) <= LARGEST_OTLP, "too large")
            append("bodies", body)
            return list(decode.read_otlp(body))
        for each in decode.wire.PushRequest.FromString(body).series:
            append("bodies", b"".join([it.SerializeToString() for it in each.labels] +
                                      [gzip.decompress(it.raw_profile) for it in each.samples]))
        rows = list(decode.read_push(body))
        series.update(json.dumps([row["resource"], row["labels"]]) for row in rows)
        decode.require(len(series) <= MOST_SERIES, "too many series")
        ages = [time.time() - row["time"] / 1e9 for row in rows]
        decode.require(options.any_age or all(-NEWEST < age < OLDEST for age in ages),
                       "outside of ingestion window")
        return rows

    def accept(self, body, reply=b""):
        try:
            rows = self.read_rows(body)
            decode.require(rows, "no samples")
            check_moments(rows)
        except Exception as error:
            append("violations", repr(error))
            return self.refuse(400, repr(error))
        append("rows", "\n".join(map(json.dumps, rows)))
        self.answer(200, reply)

    def act(self, step, body):
        what, *words = step
        if what == "ok":
            self.accept(body)
        elif what == "partial":  # REJECTED
            reply = decode.otlp.ExportProfilesServiceResponse()
            reply.partial_success.rejected_profiles = int(words[0])
            reply.partial_success.error_message = "mind the quota"
            self.accept(body, reply.SerializeToString())
        elif what == "garbage":
            self.accept(body, b"\x0a\xff\xff\xff\xff\x7f<html>")
        elif what == "page":
            self.answer(200, b"<html>Sign in</html>", {"Content-Type": "text/html"})
        elif what == "endless":
            self.answer(200, bytes(5 << 20))
        elif what in ("hang", "close"):
            self.close_connection = True
        elif words[:1] == ["after"]:  # STATUS after SECONDS
            self.refuse(int(what), "busy", {"Retry-After": words[1]})
        elif words[:1] == ["until"]:  # the same, as a date
            date = email.utils.formatdate(time.time() + int(words[1]), usegmt=True)
            self.refuse(int(what), "busy", {"Retry-After": date})
        elif words[:1] == ["echo"]:
            self.refuse(int(what), f"{self.path} {self.headers} {' '.join(words[1:])}\x1b[2J")
        else:  # STATUS [MESSAGE]
            self.refuse(int(what), " ".join(words) or "no", {"Location": self.path})

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        path = self.path.partition("?")[0]
        self.is_otlp = path.endswith(OTLP)
        with lock:
            step = next_step() if path.endswith((OTLP, PUSH)) else ["404"]
            append("requests", json.dumps({
                "time": time.time(), "path": self.path, "headers": dict(self.headers),
                "bytes": len(body), "digest": hashlib.sha256(body).hexdigest(), "step": step[0],
                "client": self.client_address[1]}))
            self.act(step, body)
        if step[0] == "hang":
            self.rfile.read()


def main():
    server = http.server.ThreadingHTTPServer(("127.0.0.1", options.port), Handler, False)
    server.handle_error = lambda *arguments: None
    server.socket.bind(server.server_address)
    port = server.socket.getsockname()[1]
    options.folder.mkdir(exist_ok=True)
    for name in "requests", "rows", "bodies", "violations":
        append(name, b"")
    if options.tls:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(options.tls)
        server.socket = context.wrap_socket(server.socket, server_side=True)
    if not options.closed:
        server.server_activate()
    append("port", str(port))
    while options.closed and not (options.folder / "open").exists():
        time.sleep(0.05)
    server.server_activate()
    server.serve_forever()


parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("--any-age", action="store_true")
parser.add_argument("--closed", action="store_true")
parser.add_argument("--tls")
parser.add_argument("--port", type=int, default=0)
parser.add_argument("folder", type=pathlib.Path)
options = parser.parse_args()
main()
