# SPDX-License-Identifier: GPL-2.0-or-later
"""The collector. On the target it uses only a POSIX shell and devlib's own BusyBox."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import shlex
import stat
import subprocess
import tempfile
import time
import uuid
from typing import Any, Callable, Sequence

from devlib.collector import CollectorBase, CollectorOutput, CollectorOutputEntry
from devlib.exception import HostError, TargetStableError

CAPTURE = "nsdump.data"
MODULE = "nsstatedump"
PERF_MAGICS = (b"PERFILE2", b"2ELIFREP", b"PERFFILE")
POLL_SECONDS = 0.05


class RecorderError(TargetStableError):
    """Recording failed. The message ends with what the recorder wrote to standard error."""


class IncompleteCaptureError(RecorderError):
    """The capture was cut short. It has been pulled all the same, and reads up to the cut."""


class NsdumpCollector(CollectorBase):
    """Records a devlib target's tasks and samples into one capture.

    :param binary: a static ``nsdump`` for the target's architecture, on the host.
    :param module: ``nsstatedump.ko`` for the target's kernel, on the host. With it the recorder
        never falls back to /proc.
    :param frequency: samples per second.
    :param namespace: sample only this PID namespace or container, as ``--ns`` takes it.
    :param call_graph: ``"auto"``, ``"fp"`` or ``"dwarf"``.
    :param max_size: a bound on the capture, as ``--max-size`` takes it.
    :param extra_args: further arguments of ``nsdump record``.
    :param as_root: whether to record as root.
    :param timeout: seconds to wait for the recorder to be ready, and for it to finish.

    :ivar info: what ``nsdump info --json`` said about the last capture that was pulled.
    """

    def __init__(
        self,
        target: Any,
        binary: str | os.PathLike[str],
        module: str | os.PathLike[str] | None = None,
        *,
        frequency: int | None = None,
        namespace: str | None = None,
        call_graph: str | None = None,
        max_size: int | str | None = None,
        extra_args: Sequence[str] = (),
        as_root: bool = True,
        timeout: float = 60,
    ) -> None:
        super().__init__(target)
        if isinstance(extra_args, str):
            raise TypeError("extra_args takes a list of arguments, not one string")
        self.binary = _host_file(binary)
        self.module = None if module is None else _host_file(module)
        self.as_root = as_root
        self.timeout = timeout
        self.output_path: str | None = None
        self.info: dict[str, Any] | None = None
        options = {
            "-F": frequency,
            "--ns": namespace,
            "--call-graph": call_graph,
            "--max-size": max_size,
            "--source": "module" if module else None,
        }
        self._arguments = [
            word for flag, value in options.items() if value is not None
            for word in (flag, str(value))
        ] + list(extra_args)
        # Names of its own, since a program that another collector is running cannot be replaced.
        self._name = f"nsdump-{uuid.uuid4().hex[:8]}"
        self._folder: str = target.get_workpath(self._name)
        self._program: str | None = None
        self._loaded_module = False
        self._command: Any = None

    def reset(self) -> None:
        """Ends a recording, discards its capture, and deploys the recorder and the module."""
        self._abort()
        self.info = None
        self.target.remove(self._folder, as_root=self.as_root)
        if self._program is None:
            self._program = self.target.install(self.binary, with_name=self._name)
        if self.module and not self.target.file_exists(f"/sys/module/{MODULE}"):
            self.target.insmod(self.module)
            self._loaded_module = True

    def start(self) -> None:
        """Returns once the recorder is sampling."""
        if self._command is not None:
            raise RecorderError("nsdump is already recording; call stop() first")
        self.reset()
        self._busybox("mkdir", "-p", self._folder)
        record = shlex.join([str(self._program), "record", "-o", self._path(CAPTURE),
                             "--ready-file", self._path("ready"), *self._arguments])
        # Exit statuses and streams do not cross every kind of connection, but files do. And only
        # the recorder is signalled later, so the command ends when the capture is finished.
        self._command = self.target.background(
            f"cd {shlex.quote(self._folder)} && {{ {record} </dev/null >log 2>&1 & "
            "echo $! >pid; wait $!; echo $? >status; }",
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, as_root=self.as_root)
        try:
            if not self._wait(lambda: self._ended() or self._ready()):
                raise self._failure(f"was not ready within {self.timeout:g} s")
            if not self._ready():
                raise self._failure(f"did not start ({self._status()})")
        except BaseException:
            self._abort()
            raise

    def stop(self) -> None:
        """Returns once the capture is finished."""
        if self._command is None:
            raise RecorderError("nsdump is not recording; call start() first")
        try:
            if self._ended():
                self.logger.warning("nsdump had already ended: %s", self._read("log"))
            else:
                self._busybox("kill", "-TERM", self._read("pid"), check=False)
            if not self._wait(self._ended):
                raise self._failure(f"did not finish within {self.timeout:g} s")
        finally:
            self._abort()
        if self._read("status") != "0":
            raise self._failure(f"failed ({self._status()})")

    def set_output(self, output_path: str | os.PathLike[str]) -> None:
        """Names the file on the host that the capture becomes, or the folder that it goes to."""
        path = os.fspath(output_path)
        self.output_path = os.path.join(path, CAPTURE) if os.path.isdir(path) else path

    def get_data(self) -> CollectorOutput:
        """Pulls the capture and checks it. A failed transfer leaves the output as it was."""
        if self.output_path is None:
            raise RuntimeError("the output has no path; call set_output() first")
        if self._command is not None:
            raise RecorderError("nsdump is still recording; call stop() first")
        if not self.target.file_exists(self._path(CAPTURE)):
            raise self._failure("has left no capture")
        self.info = self._inspect()
        self._pull(self.output_path)
        if not self.info["complete"]:
            raise self._failure(f"left an incomplete capture, kept as {self.output_path}",
                                IncompleteCaptureError)
        for key in ("lost_events", "lost_samples", "lost_mappings"):
            if self.info[key]:
                self.logger.warning("%s: %s is %d", self.output_path, key, self.info[key])
        return CollectorOutput([CollectorOutputEntry(self.output_path, "file")])

    def teardown(self) -> None:
        """Removes the recorder and its capture, and unloads the module if this loaded it."""
        self._abort()
        self.target.remove(self._folder, as_root=self.as_root)
        if self._program is not None:
            self.target.uninstall(self._name)
            self._program = None
        if self._loaded_module:
            self.target.execute(f"rmmod {MODULE}", as_root=True)
            self._loaded_module = False

    def _path(self, name: str) -> str:
        return str(self.target.path.join(self._folder, name))

    def _shell(self, command: str, check: bool = True) -> str:
        return str(self.target.execute(command, as_root=self.as_root, check_exit_code=check))

    def _busybox(self, *words: str, check: bool = True) -> str:
        return self._shell(shlex.join([self.target.busybox, *words]), check)

    def _read(self, name: str) -> str:
        """A file of the recording, or nothing if it is absent."""
        cat = shlex.join([self.target.busybox, "cat", self._path(name)])
        return self._shell(f"{cat} 2>/dev/null", check=False).strip()

    def _ready(self) -> bool:
        return bool(self.target.file_exists(self._path("ready")) and self._read("pid"))

    def _ended(self) -> bool:
        return self._command.poll() is not None

    def _status(self) -> str:
        return f"exit status {self._read('status') or 'unknown'}"

    def _wait(self, condition: Callable[[], bool]) -> bool:
        deadline = time.monotonic() + self.timeout
        while not condition():
            if time.monotonic() > deadline:
                return False
            time.sleep(POLL_SECONDS)
        return True

    def _failure(self, what: str, kind: type[RecorderError] = RecorderError) -> RecorderError:
        return kind(f"nsdump {what}: {self._read('log') or 'it printed nothing'}")

    def _abort(self) -> None:
        command, self._command = self._command, None
        if command is None:
            return
        try:
            # cancel() watches only the shell, which a stuck recorder would outlive. kill() signals
            # a process group, and over SSH with sudo there is none of that number.
            if not self._wait(lambda: command.poll() is not None or bool(self._read("pid"))):
                command.kill()
            elif command.poll() is None:
                self._busybox("kill", "-KILL", self._read("pid"), check=False)
        finally:
            command.close()

    def _inspect(self) -> dict[str, Any]:
        info = shlex.join([str(self._program), "info", "--json", "-i", self._path(CAPTURE)])
        text = self._shell(f"{info} 2>>{shlex.quote(self._path('log'))}", check=False)
        try:
            return dict(json.loads(text))
        except ValueError:
            raise self._failure("cannot read its capture") from None

    def _pull(self, destination: str) -> None:
        source = self._path(CAPTURE)
        destination = os.path.realpath(destination)
        old = _check_replace(destination)
        if self.as_root and self.target.needs_su:
            # To pull as root, devlib would leave a copy on the target that all can read.
            user = self.target.execute(shlex.join([self.target.busybox, "id", "-u"])).strip()
            self._busybox("chown", user, self._folder, source, check=False)
        expected = self._busybox("sha256sum", source).split()[0]
        with tempfile.TemporaryDirectory(dir=os.path.dirname(destination)) as new:
            staged = os.path.join(new, CAPTURE)
            self.target.pull(source, staged, as_root=False)
            if _digest(staged) != expected:
                raise RecorderError(f"{source} was damaged in transfer; call get_data() again")
            _make_private(staged, old)
            os.replace(staged, destination)


def _host_file(path: str | os.PathLike[str]) -> str:
    if not os.path.isfile(path):
        raise HostError(f"{os.fspath(path)}: no such file on the host")
    return os.path.abspath(path)


def _check_replace(path: str) -> os.stat_result | None:
    """The status of the file that is there. These two follow tools/base/output_rules.c."""
    if not os.path.exists(path):
        return None
    old = os.stat(path)
    cure = "call set_output() with another path, or remove it first"
    if not stat.S_ISREG(old.st_mode):
        raise HostError(f"{path}: is not a regular file; {cure}")
    if not old.st_mode & stat.S_IWUSR or not os.access(path, os.W_OK):
        raise HostError(f"{path}: is read-only; {cure}")
    with open(path, "rb") as file:
        if file.read(8) in PERF_MAGICS:
            raise HostError(f"{path}: holds perf's data; {cure}")
    return old


def _make_private(path: str, old: os.stat_result | None) -> None:
    os.chmod(path, 0o600)
    uid, gid = (os.environ.get(name, "") for name in ("SUDO_UID", "SUDO_GID"))
    # Only root can give a file away, and some file systems have no owners.
    with contextlib.suppress(OSError):
        if old:
            os.chown(path, old.st_uid, old.st_gid)
        elif os.geteuid() == 0 and uid.isdecimal() and gid.isdecimal():
            os.chown(path, int(uid), int(gid))


def _digest(path: str) -> str:
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        for block in iter(lambda: file.read(1 << 20), b""):
            digest.update(block)
    return digest.hexdigest()
