#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.1
# boot: no-psi --append psi=0
# shellcheck disable=SC2154
# The cgroups' statistics on hosts with controllers of version 1, and without pressure files.

load ../../lib/guest
load ../../lib/record
load ../../lib/cgroups

V1=/sys/fs/cgroup
DOCKER=docker/$(printf '1%063d' 0)
CPU=$V1/cpu/$DOCKER MEMORY=$V1/memory/$DOCKER PIDS=$V1/pids/$DOCKER UNIFIED=$V1/unified/$(scope 1)

setup_file() {
	prepare_to_record
	umount $V1
	mount -t tmpfs none $V1
	mkdir $V1/{cpu,memory,pids,unified}
	mount -t cgroup -o cpu,cpuacct none $V1/cpu
	mount -t cgroup -o memory none $V1/memory
	mount -t cgroup -o pids none $V1/pids
}

setup() {
	work=$BATS_TEST_TMPDIR
	cd "$work" || return
}

cleanup() {
	kill_spawned
	for folder in "$V1"/*/docker "$UNIFIED"; do
		remove_cgroups "$folder"
	done
}

# run_container [V2-FOLDER]: it is throttled, runs out of memory, and ends.
run_container() {
	mkdir -p "$CPU" "$MEMORY" "$PIDS" "$@"
	echo 20000 >"$CPU/cpu.cfs_quota_us"
	echo 4M >"$MEMORY/memory.limit_in_bytes"
	mkfifo go
	spawn in_cgroups "$CPU $MEMORY $PIDS $*" /run/busybox sh -c \
		"read -r _ <go; $SPIN-a 200; $WORKLOADS/demo-leak leaky; sleep 0.5"
	wait_until is_watched 1
	echo >go
	wait $!
	allow_kernel_log 'out of memory'
}

assert_limits_are_right() {
	assert_equal "$(shown 1 '.cpu_limit, .throttled_periods, (.memory_events | .max, .oom_kill, .high)')" \
		"0.2 $(counter "$CPU/cpu.stat" nr_throttled) $(<"$MEMORY/memory.failcnt") 1 null"
	assert_equal "$(shown 1 '.cpu_pressure, .io_some_time, .missed_ends')" 'null null 0'
	was_throttled "$CPU" 1
}

@test "stat: with version 1 alone, all but pressure is known" {
	start_recording -F 19
	run_container
	stop_recording
	read_stat
	assert_limits_are_right
	# Its last reading can come before the kernel has quite done with its last task.
	assert_equal "$(shown 1 ".cpu_time / $(<"$CPU/cpuacct.usage") | . > 0.98 and . <= 1")" true
}

@test "stat: a hybrid host's container is read in both versions" {
	mount -t cgroup2 none $V1/unified
	start_recording -F 19
	run_container "$UNIFIED"
	stop_recording
	read_stat
	assert_limits_are_right
	assert_equal "$(shown 1 ".cpu_time / 1000 / $(counter "$UNIFIED/cpu.stat" usage_usec) | . > 0.98 and . <= 1")" true
}
