#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# shellcheck disable=SC2034,SC2154
# Java's frames in each JDK and way of recording, and what is said when they cannot be had.

load ../../lib/guest
load ../../lib/record
load ../../lib/record-journal
load ../../lib/java

setup_file() {
	prepare_to_record
}

@test "JDK 21 has its frames" {
	randomize_addresses
	check_services 21
}

@test "JDK 25 has its frames" {
	check_services 25
}

has_run_jobs() {
	has_stacks reload 1 && (($(grep -o 'Job[0-9]*' reload/samples | sort -u | wc -l) >= $1))
}

@test "the journal has the right classes of a JVM that starts later, and keeps unloading them" {
	journal=$work/journal
	use_jdk 17
	start_journal -F 199
	start_java reload -XX:+UseG1GC shop.Reload 400
	wait_until has_run_jobs 8
	stop_journal
	fold_java reload
	assert_whole_stacks reload 0
	assert_contains "$(<reload/summary)" 'Java frames of'
}

has_noted() {
	pause 1
	grep -qF "$1" messages
}

@test "without the module, a reader that is stuck is replaced" {
	use_jdk 17
	start_java shop shop.Shop
	RECORD_SOURCE=procfs start_recording -F 199
	wait_until has_stacks shop 50
	kill -STOP "$(pgrep -P "$recorder" -x nsdump-java)"
	wait_until has_noted "reading a JVM's memory stalled"
	fold_java shop
	judge shop
	wait_until has_stacks shop $((whole + 200))
	stop_recording
	assert_equal "$wrong" 0
}

@test "a JVM that cannot be read keeps its native stacks, and one line says why" {
	use_jdk 17
	strip_jdk
	start_java shop -XX:-UsePerfData shop.Shop
	start_recording -F 199
	wait_until has_noted 'a JVM keeps its native stacks, because its libjvm.so is stripped'
	stop_recording
	assert_equal "$(grep -c 'a JVM keeps' messages)" 1
	fold_java shop
	assert_frames shop '^host;shop;java;.*\[unknown in jit\]'
	refute_contains "$(<shop/samples)" '[java'
}
