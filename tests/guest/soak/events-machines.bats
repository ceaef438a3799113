#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 5.10 arm64
# shellcheck disable=SC2154
# Events and time off the CPU on the oldest kernel, and on a machine that has hardware counters.

load ../../lib/guest
load ../../lib/record
load ../../lib/waits

setup() {
	work=$BATS_TEST_TMPDIR
	cd "$work" || return
	hide_kernel_names
}

cleanup() {
	show_kernel_names
}

@test "events: a hardware event is sampled where there is one, beside a software event" {
	if [[ $NSDUMP_KERNEL != arm64* ]]; then
		run -1 nsdump record -e cycles -o capture -- true
		assert_contains "$output" 'this machine cannot sample the event cycles'
		return
	fi
	nsdump record -e cycles,page-faults -F 199 -o capture -- "$SPIN-a" 100 2>messages ||
		fail "$(<messages)"
	fold_capture --event cycles
	(($(sum_folded ';main;burn;spin_a ') * 2 > $(sum_folded '^host;spin-a;'))) || fail "$(<folded)"
	run -1 nsdump record -e cycles,LLC-prefetch-misses -o capture -- true
	assert_contains "$output" 'this machine cannot sample the event LLC-prefetch-misses'
}

@test "off-cpu: it is refused before Linux 5.19, and has kinds and whole stacks on arm64" {
	if [[ $NSDUMP_KERNEL == 5.10 ]]; then
		run -1 nsdump record --off-cpu -o capture -- true
		assert_contains "$output" 'it needs Linux 5.19 or later'
		return
	fi
	spawn "$PROGRAMS/waits" park lock
	wait_until is_parked
	nsdump record --off-cpu -F 199 -o capture -- sleep 1.5 2>messages || fail "$(<messages)"
	fold_capture --event off-cpu
	assert_near "$(sum_folded '^host;sleep;.*;__libc_start_main.*nanosleep.*\[sleeping\] ')" 1500000 3
	for name in 'in_mutex;.*\[lock\]' 'in_flock;.*\[lock\]' 'in_deep_stack(;descend){41};.*\[idle'; do
		(($(sum_folded "^host;in_[a-z_]+;libc[^;]*;libc[^;]*;$name") >= 1500000)) || fail "$name: $(grep in_ folded)"
	done
}
