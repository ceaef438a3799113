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

@test "stress: a CPU comes and goes" {
	"$WORKLOADS/device-stress" hotplug 2
}

@test "stress: insmod and rmmod under load" {
	unload_module
	spawn "$WORKLOADS/device-stress" load
	"$WORKLOADS/device-module" reload 3
}

@test "stress: every allocation and copy fails in turn" {
	local knobs=/sys/kernel/debug

	# Its own allocation fails in turn too.
	allow_kernel_log "kmemleak: Cannot allocate a scan area"
	echo N >$knobs/failslab/ignore-gfp-wait
	echo N >$knobs/fail_page_alloc/ignore-gfp-wait
	echo N >$knobs/fail_page_alloc/ignore-gfp-highmem
	echo 0 >$knobs/fail_page_alloc/min-order
	echo 0 | tee $knobs/fail{slab,_page_alloc,_usercopy}/verbose
	"$WORKLOADS/device-module" faults
	# Nothing is still counted against the caps, or pins the module.
	"$WORKLOADS/device-calls" session-cap
	unload_module
}

@test "device: a 32-bit caller has the same interface" {
	"$WORKLOADS/device-calls" compat
}
