#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# soak: 6.1 debug
# shellcheck disable=SC2154
# Processes whose code is not found in the usual places.

load ../lib/guest
load ../lib/record

setup() {
	work=$BATS_TEST_TMPDIR
	cd "$work" || return
	load_module
	hide_kernel_names
}

cleanup() {
	show_kernel_names
}

@test "a process whose main thread exited before the recording is named" {
	cp "$WORKLOADS/record-leaderless" leaderless
	spawn ./leaderless
	wait_until grep -q zombie "/proc/$!/status"
	rm leaderless
	start_recording -F 199
	wait_until is_named leaderless worker
	stop_recording
	fold_capture
	assert_named leaderless worker
}

@test "a JIT that keeps its code in /dev/shm is named from its map" {
	mkdir -p /dev/shm
	JIT_FILE=/dev/shm/code nsdump record -F 199 -o capture -- "$WORKLOADS/record-jit" 50 jit_shared 2>messages
	rm /dev/shm/code /tmp/perf-*.map
	fold_capture
	assert_named record-jit jit_shared
}
