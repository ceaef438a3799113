# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: debug
# The module under load, at sizes that suit the debug kernel. tests/guest/soak has the full ones.

load ../../lib/guest

setup() {
	load_module
}

cleanup() {
	echo 1 >/sys/devices/system/cpu/cpu1/online
}

@test "stress: births and exits across churning namespaces, with dumps running" {
	"$WORKLOADS/device-stress" churn 300
}

@test "stress: readers that read a byte at a time are stopped and killed, and leave nothing behind" {
	"$WORKLOADS/device-stress" readers 6
	unload_module
}

@test "stress: two threads on one descriptor" {
	"$WORKLOADS/device-stress" one-descriptor 150
}

@test "stress: threads that end together" {
	"$WORKLOADS/device-follow" group-exits 60 >&3
}

@test "stress: a task that is moved during its execs has each cgroup's own path" {
	local deep=/sys/fs/cgroup

	deep+=$(printf '/a%.0s' {1..31})
	mkdir -p "$deep"/{0,1}
	"$WORKLOADS/device-stress" moved-execs 60 >&3
	wait_until find /sys/fs/cgroup/a -type d -delete
}

@test "stress: a CPU comes and goes" {
	"$WORKLOADS/device-stress" hotplug 2
}

@test "stress: insmod and rmmod under load" {
	unload_module
	spawn "$WORKLOADS/device-stress" load
	"$WORKLOADS/device-module" reload 3
}
