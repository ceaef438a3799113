#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# shellcheck disable=SC2034,SC2154
# What is said when Java's frames cannot be had.

load ../../lib/guest
load ../../lib/record
load ../../lib/java

setup_file() {
	prepare_to_record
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
