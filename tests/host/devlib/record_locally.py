# SPDX-License-Identifier: GPL-2.0-or-later
"""Records a short-lived container through a local devlib target. It loads the module: use a guest.

Usage: record_locally.py NSDUMP MODULE [USER KEY]

With USER, who may use sudo, it then does the same through this machine's sshd.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import unittest
from typing import Any

import devlib

from nsdump_devlib import NsdumpCollector, RecorderError

# Prints its pid as the host sees it, and works for a while.
WORKLOAD = "read pid rest </proc/self/stat; echo $pid; while [ $((i += 1)) -lt 30000 ]; do :; done"

check = unittest.TestCase()


def record(target: Any, binary: str, module: str, folder: str) -> None:
    check.assertFalse(os.path.exists("/sys/module/nsstatedump"))

    collector = NsdumpCollector(target, binary, module, frequency=199, timeout=120)
    collector.set_output(folder)
    with collector:
        check.assertRaisesRegex(RecorderError, "already recording", collector.start)
        pid = int(target.execute(f"unshare --pid --fork sh -c '{WORKLOAD}'", as_root=True))
    [capture] = collector.get_data()
    tree = subprocess.check_output(["nsdump", "tree", "--json", "-i", capture.path])
    processes = json.loads(tree)["processes"]
    for process in processes:
        processes += process["children"]
    [found] = [process for process in processes if process["ids"] == [pid, 1]]
    check.assertGreater(found["samples"], 0)
    check.assertEqual((collector.info or {})["source"], "module")

    lost = NsdumpCollector(target, binary, namespace="name:absent", timeout=120)
    check.assertRaisesRegex(RecorderError, "(?s)did not start.*absent", lost.start)
    lost.teardown()
    collector.teardown()
    check.assertFalse(os.path.exists("/sys/module/nsstatedump"))
    print(f"devlib {getattr(devlib, '__version__', 'stand-in')}: "
          f"pid {pid}, 1 in its namespace, has {found['samples']} samples")


def end_stuck_recorder(target: Any, binary: str) -> None:
    collector = NsdumpCollector(target, binary, extra_args=["--no-samples"], timeout=120)
    collector.start()
    pid = int(target.execute(f"cat {target.working_directory}/nsdump-*/pid"))
    os.kill(pid, signal.SIGSTOP)
    collector.timeout = 2
    check.assertRaisesRegex(RecorderError, "did not finish", collector.stop)
    check.assertFalse(os.path.exists(f"/proc/{pid}"))
    collector.teardown()
    print("a stuck recorder was ended")


def main(folder: str, binary: str, module: str, user: str = "", key: str = "") -> None:
    target = devlib.LocalLinuxTarget(working_directory=folder, load_default_modules=False)
    record(target, binary, module, folder)
    if not user:
        return
    target = devlib.LinuxTarget(connect=False, load_default_modules=False, connection_settings={
        "host": "127.0.0.1", "username": user, "keyfile": key, "strict_host_check": False})
    target.connect(timeout=120, max_async=1)
    check.assertTrue(target.needs_su)
    record(target, binary, module, folder)
    end_stuck_recorder(target, binary)


if __name__ == "__main__":
    if len(sys.argv) not in (3, 5):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch, *sys.argv[1:])
