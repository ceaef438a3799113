#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.1
# boot: v1-cgroupfs --systemd --memory 3G --append apparmor=0 --append systemd.unified_cgroup_hierarchy=0 --append systemd.legacy_systemd_cgroup_controller=1

load scenario

@test "every runtime is recorded on v1 cgroups, with the cgroupfs driver" {
	play_scenario v1 cgroupfs
}
