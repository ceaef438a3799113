# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 5.10 6.1 6.12 newest debug arm64 arm64-6.1
# soak: cloud
# The device as abi.h describes it. Every record read here is also checked for stray bytes.

load ../lib/guest

setup() {
	load_module
	cd "$BATS_TEST_TMPDIR" || return
}

cleanup() {
	echo 1 >/sys/module/nsstatedump/parameters/holding
}

@test "device: it tells its version, its namespace and the clocks" {
	local version

	version=$(<"$NSDUMP_TOP/VERSION")
	run -0 "$WORKLOADS/device-calls" info
	assert_equal "${lines[0]}" "$version"
	assert_equal "$(</sys/module/nsstatedump/version)" "$version"
}

@test "device: a dump is whole at any read size, can be repeated, and answers about one task" {
	"$WORKLOADS/device-calls" read-sizes 70
	"$WORKLOADS/device-calls" dump-again
	"$WORKLOADS/device-calls" query
}

@test "device: bad pointers and arguments are refused, and structs of other sizes work" {
	"$WORKLOADS/device-calls" bad-arguments
	"$WORKLOADS/device-calls" bad-buffers
	"$WORKLOADS/device-calls" other-sizes
	"$WORKLOADS/device-calls" session-cap
}

@test "device: births, execs, renames, exits and namespaces come as events" {
	"$WORKLOADS/device-follow" story
	"$WORKLOADS/device-follow" rename-sibling
	"$WORKLOADS/device-follow" longest-filename
}

@test "device: a move between cgroups is an event" {
	"$WORKLOADS/device-follow" cgroup-moves
}

@test "device: one exit of a process says that it is dead, however its threads race" {
	"$WORKLOADS/device-follow" group-exits 10
}

@test "device: a path below too many mounts or cgroups is left out" {
	"$WORKLOADS/device-hold" stacked-mounts
	"$WORKLOADS/device-follow" deep-cgroup
}

@test "device: a follower is woken in batches, and the horizon holds" {
	"$WORKLOADS/device-follow" waking
	"$WORKLOADS/device-follow" blocking
	"$WORKLOADS/device-follow" horizon
}

@test "device: delivered + lost equals seq, also for a loss at the very end" {
	"$WORKLOADS/device-follow" loss
	"$WORKLOADS/device-hold" loss
}

@test "device: a mapped file is held once, and can be read after it is deleted" {
	"$WORKLOADS/device-hold" file
	"$WORKLOADS/device-hold" kinds
}

@test "device: a container's program, root and mounts can be reached after it and its image are gone" {
	local no_namespace=0

	[[ $NSDUMP_KERNEL != 5.10 ]] || no_namespace=1
	"$WORKLOADS/device-hold" container "$no_namespace"
}

@test "device: a file that the reader did not get is held again" {
	"$WORKLOADS/device-hold" chances
}

@test "device: a narrow session holds only the mounts of debug files and JIT maps" {
	"$WORKLOADS/device-hold" narrow
}

@test "device: holding is capped in number and time, and can be switched off" {
	"$WORKLOADS/device-hold" caps
	"$WORKLOADS/device-hold" options
	echo 0 >/sys/module/nsstatedump/parameters/holding
	"$WORKLOADS/device-hold" switched-off
}

@test "access: without the capability, neither the device nor a passed descriptor gives anything" {
	"$WORKLOADS/device-access" strangers
}

@test "access: a session inside a PID namespace learns nothing of the outside" {
	"$WORKLOADS/device-access" scoped
}

@test "device: rmmod is refused while a session is open, and only then" {
	unload_module
	"$WORKLOADS/device-module" reload 1
	load_module
}
