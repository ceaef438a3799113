# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# boot: big --parallel --memory 5G --timeout 7200
# The module under load, at full size.

load ../../lib/guest

# shellcheck disable=SC2034
BATS_TEST_TIMEOUT=6000

setup() {
	load_module
}

@test "soak: 100,000 live threads" {
	echo 4194304 >/proc/sys/kernel/pid_max
	echo 400000 >/proc/sys/kernel/threads-max
	echo 400000 >/proc/sys/vm/max_map_count
	"$WORKLOADS/device-stress" threads 100000 >&3
}

@test "soak: 200 cycles of insmod and rmmod under load" {
	unload_module
	spawn "$WORKLOADS/device-stress" load
	"$WORKLOADS/device-module" reload 200
}

@test "soak: 100 readers are stopped and killed, and a CPU comes and goes 20 times" {
	"$WORKLOADS/device-stress" readers 100
	"$WORKLOADS/device-stress" hotplug 20
}

@test "soak: a million births and exits across churning namespaces, with dumps running" {
	"$WORKLOADS/device-stress" churn 1000000 >&3
}
