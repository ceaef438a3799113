# SPDX-License-Identifier: GPL-2.0-or-later
"""Records a short-lived container through a local devlib target. It loads the module: use a guest.

Usage: record_locally.py NSDUMP MODULE
"""

import json
import os
import subprocess
import sys
import tempfile
import unittest

import devlib

from nsdump_devlib import NsdumpCollector, RecorderError

# Prints its pid as the host sees it, and works for a while.
WORKLOAD = "read pid rest </proc/self/stat; echo $pid; while [ $((i += 1)) -lt 30000 ]; do :; done"


def main(binary: str, module: str, folder: str) -> None:
    check = unittest.TestCase()
    target = devlib.LocalLinuxTarget(working_directory=folder, load_default_modules=False)
    check.assertFalse(os.path.exists("/sys/module/nsstatedump"))

    collector = NsdumpCollector(target, binary, module, frequency=199, timeout=120)
    collector.set_output(folder)
    with collector:
        check.assertRaisesRegex(RecorderError, "already recording", collector.start)
        pid = int(target.execute(f"unshare --pid --fork sh -c '{WORKLOAD}'"))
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


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], sys.argv[2], scratch)
