#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2034,SC2154
# Java's frames at one instruction after another, against the stack traces of Debian's JVM.

load ../../lib/common
load ../../lib/java

use_jdk 17

@test "interpreted frames have their methods and lines, also while they are made and removed" {
	check_interpreter
}

@test "C1's frames, stubs and adapters lead to their callers" {
	check_c1
}

@test "C2's frames have their inlined callers" {
	check_c2 G1
}

@test "a frame that awaits deoptimisation has its methods" {
	check_deoptimized
}

@test "an inlined loop counts for its own method, with a poll or without" {
	check_inlined_loops G1 Split
	check_inlined_loops Serial Sums
}

@test "an inlined frame that is not certain is marked" {
	check_leaves Serial
}

@test "a class that was unloaded does not get the name of the next at its address" {
	check_unloading G1
}

@test "damaged memory and stacks are survived, and noticed" {
	[[ ! -x $NSDUMP_BUILD/sanitize/tests/programs/java/step ]] ||
		STEP=$NSDUMP_BUILD/sanitize/tests/programs/java/step
	step 60 50 0 1000 shop.Shop
	grep -q ^unreadable samples
	grep -q ^whole samples
}
