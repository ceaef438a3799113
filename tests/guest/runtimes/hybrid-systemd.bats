#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.1
# boot: hybrid-systemd --systemd --memory 3G --append apparmor=0 --append systemd.unified_cgroup_hierarchy=0

load scenario

@test "every runtime is recorded on hybrid cgroups, with the systemd driver" {
	play_scenario hybrid systemd
}
