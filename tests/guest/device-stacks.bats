# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 5.10 6.1 6.12 newest debug arm64 arm64-6.1
# The session that copies the deep part of sampled stacks.

load ../lib/guest

setup() {
	load_module
}

@test "device: a deep stack comes in pieces, in the main thread and in another" {
	"$WORKLOADS/device-stacks" deep
	"$WORKLOADS/device-stacks" loss
}

@test "device: nothing is copied for a shallow stack, or for another process's event" {
	"$WORKLOADS/device-stacks" shallow
	"$WORKLOADS/device-stacks" stranger
}

@test "device: copying stacks needs CAP_SYS_ADMIN and a new session" {
	"$WORKLOADS/device-stacks" refusals
	setpriv --bounding-set=-sys_admin "$WORKLOADS/device-stacks" unprivileged
}
