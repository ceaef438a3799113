# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.1
# soak: 5.10 6.12
# boot: cgroup-v1 --memory 1G
# The module with a v1 hierarchy. A controller may not come back from one, hence a boot of its own.

load ../../lib/guest

@test "cgroup v1: a task in the root of v2 has the id, the path and the moves of its pids cgroup" {
	load_module
	cd "$BATS_TEST_TMPDIR"
	"$WORKLOADS/device-follow" cgroup-v1
}
