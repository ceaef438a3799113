#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# soak: 6.1 newest
# boot: counted --icount
# shellcheck disable=SC2154
# Time off the CPU, and other events than the clock. One recording holds threads that were parked
# before it, and a container with a known split that is gone before its end. More is in ../soak.

load ../../lib/guest
load ../../lib/record
load ../../lib/waits

work=$BATS_FILE_TMPDIR/work

setup_file() {
	prepare_to_record
	make_slow_disk
	make_quota_cgroup
	mkdir -p "$work/image"
	cd "$work" || return
	cp "$LOCAL_PROGRAMS/waits" image/split
	cp "$LOCAL_PROGRAMS/waits" parked
	spawn ./parked park lock
	wait_until is_parked
	boxed warm --ro-bind / / true
	start_recording --off-cpu
	in_quota_cgroup boxed shop --bind / / --dev-bind /dev /dev --proc /proc --bind image /mnt \
		/mnt/split split "$SLOW_DISK" "$QUOTA_CGROUP/cpu.max" 3 200 >truth
	rm -r image
	stop_recording
	kill_spawned
}

teardown_file() {
	show_kernel_names
	rmdir "$QUOTA_CGROUP"
}

setup() {
	cd "$work" || return
}

# json_number NAME: the first in standard input.
json_number() {
	[[ $(cat) =~ \"$1\":\ ([0-9]+) ]] && echo "${BASH_REMATCH[1]}"
}

@test "off-cpu: a mutex, a sleep, a disk, a quota and work each get their share" {
	fold_capture --event wall --ns shop
	judge_split truth folded >shares
	/run/busybox awk '$3 < 5 || $3 - $4 > 5 || $4 - $3 > 5 { bad = 1 } END { exit bad || NR != 5 }' \
		shares || fail "$(cat shares messages)"
	assert_near "$(sum_folded '^host;shop;split;_start;.*;main;')" \
		"$(/run/busybox awk '{ sum += $2 } END { print sum }' truth)" 3
}

@test "off-cpu: a wait that spans the recording counts for all of it, with its kind and whole stack" {
	length=$(($(nsdump report -i capture --event off-cpu --json 2>/dev/null | json_number duration) / 1000))
	fold_capture --event off-cpu --name 'in_*'
	for pair in in_mutex:lock in_rwlock:lock in_flock:lock 'in_condition:idle sleep' \
		'in_epoll:idle sleep' 'in_deep_stack:idle sleep'; do
		name=${pair%:*}
		assert_near "$(sum_folded "^host;$name;[^;]*;start_thread;$name;.*;\[${pair#*:}\] ")" \
			"$length" 2 || fail "$pair in: $(<folded)"
	done
	assert_matches "$(grep in_deep_stack folded)" ';in_deep_stack(;descend){41};'
	fold_capture --event off-cpu --name in_mutex --since end-1.7s --until end-1.3s
	assert_equal "$(sum_folded .)" 400000
}

@test "off-cpu: the overview leads with what is held up, and leaves idle workers out" {
	run -0 nsdump report -i capture --event off-cpu --overview -n 8
	assert_matches "$output" $'THREADS +LOCK +DISK +THROTTLED +RUNNABLE +SLEEPING +NAMESPACE'
	assert_matches "$output" 'lock +host +in_mutex +in_mutex'
	assert_matches "$output" 'throttled +shop +split +(spin|run_under_quota)'
	assert_contains "$output" 'threads that had no work'
	refute_contains "$output" in_epoll
}

@test "events: page faults and a tracepoint are each counted under their function, and never added" {
	work=$BATS_TEST_TMPDIR
	cd "$work"
	nsdump record -o capture -e page-faults,syscalls:sys_enter_getppid -c 10 --only-command -- \
		"$LOCAL_PROGRAMS/waits" faults 3000 2>messages || fail "$(<messages)"
	fold_capture
	assert_contains "$(<fold-messages)" 'showing the samples of page-faults'
	assert_near "$(sum_folded ';main;touch_pages ')" 300 2
	assert_equal "$(sum_folded getppid)" 0
	fold_capture --event syscalls:sys_enter_getppid
	assert_equal "$(sum_folded ';main;touch_pages;getppid[; ]') $(sum_folded .)" '300 300'
	run -1 nsdump record -o refused -e page-faults,cache-misses -- true
	assert_contains "$output" 'this machine cannot sample the event cache-misses'
	run -1 nsdump record -o refused -e sched:no_such_thing -- true
	assert_contains "$output" 'no tracepoint sched:no_such_thing'
	[[ ! -e refused ]]
}
