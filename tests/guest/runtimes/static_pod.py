# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: static_pod.py DAEMONSET ARGUMENT...

Prints the DaemonSet's pod for a kubelet that has no API server, and so no secrets. The arguments
replace the pusher's URL.
"""

import json
import sys

import yaml

with open(sys.argv[1]) as file:
    daemonset = list(yaml.load_all(file, yaml.CSafeLoader))[-1]
spec = daemonset["spec"]["template"]["spec"]
pusher = spec["containers"][1]
pusher["env"] = [it for it in pusher["env"] if "secretKeyRef" not in it["valueFrom"]]
pusher["args"] = [it for it in pusher["args"] if "://" not in it] + sys.argv[2:]
for container in spec["containers"]:
    container["imagePullPolicy"] = "Never"
print(json.dumps({"apiVersion": "v1", "kind": "Pod", "metadata": daemonset["metadata"],
                  "spec": spec}))
