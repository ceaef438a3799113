# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: debug
# What needs the debug kernel's options: fault injection, and 32-bit system calls.

load ../../lib/guest

setup() {
	load_module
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
