#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154
# The checks of tests/host/full/hotspot.bats, for each JDK and collector.

load ../../lib/common
load ../../lib/java

check_all() {
	local collector

	use_jdk "$1"
	check_interpreter
	check_c1
	check_deoptimized
	check_inlined_loops G1 Split
	check_inlined_loops Serial Sums
	check_leaves G1
	check_leaves Serial
	for collector in Serial G1 Shenandoah Z; do
		check_c2 "$collector" 90
		check_unloading "$collector"
	done
	strip_jdk
	check_c2 G1 50
	check_unloading G1
}

@test "JDK 17 has the stacks of its own traces at each instruction" {
	check_all 17
}

@test "JDK 21 has the stacks of its own traces at each instruction" {
	check_all 21
}

@test "JDK 25 has the stacks of its own traces at each instruction" {
	check_all 25
}
