#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.1
# boot: v2-cgroupfs --systemd --memory 3G --append apparmor=0

load scenario

@test "every runtime is recorded on v2 cgroups, with the cgroupfs driver" {
	play_scenario v2 cgroupfs
}
