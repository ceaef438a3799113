# SPDX-License-Identifier: GPL-2.0-or-later
"""Stands in for devlib where that is not installed: just what the collector and its tests use."""

import os
import posixpath
import shlex
import shutil
import subprocess
from typing import Any

from .exception import TargetStableError


class BackgroundCommand:
    def __init__(self, command: list[str], stdout: int, stderr: int) -> None:
        self.process = subprocess.Popen(command, stdout=stdout, stderr=stderr,
                                        start_new_session=True)
        self.poll = self.process.poll
        self.close = self.process.wait

    def kill(self) -> None:
        """As over SSH with sudo, where the command's pid leads no process group."""
        raise TargetStableError(f"kill: can't kill pid -{self.process.pid}: No such process")


class LocalLinuxTarget:
    path = posixpath
    needs_su = False

    def __init__(self, working_directory: str, **unused: Any) -> None:
        self.working_directory = working_directory
        self.executables_directory = os.path.join(working_directory, "bin")
        self.busybox = shutil.which("busybox") or "busybox"
        os.makedirs(self.executables_directory, exist_ok=True)

    def execute(self, command: str, check_exit_code: bool = True, as_root: bool = False) -> str:
        done = subprocess.run(["sh", "-c", command], text=True, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT)
        if check_exit_code and done.returncode:
            raise TargetStableError(f"{command}: {done.stdout}")
        return done.stdout

    def background(self, command: str, stdout: int, stderr: int,
                   as_root: bool = False) -> BackgroundCommand:
        return BackgroundCommand([self.busybox, "sh", "-c", command], stdout, stderr)

    def get_workpath(self, name: str) -> str:
        return os.path.join(self.working_directory, name)

    def file_exists(self, filepath: str) -> bool:
        return os.path.exists(filepath)

    def remove(self, path: str, as_root: bool = False) -> None:
        shutil.rmtree(path, ignore_errors=True)

    def install(self, filepath: str, with_name: str) -> str:
        return str(shutil.copy(filepath, os.path.join(self.executables_directory, with_name)))

    def uninstall(self, name: str) -> None:
        os.remove(os.path.join(self.executables_directory, name))

    def insmod(self, path: str) -> None:
        self.execute(shlex.join(["insmod", path]))

    def pull(self, source: str, dest: str, as_root: bool = False) -> None:
        shutil.copy(source, dest)
