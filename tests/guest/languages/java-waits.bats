#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154
# Java's frames in time off the CPU.

load ../../lib/guest
load ../../lib/record
load ../../lib/waits

setup_file() {
	prepare_to_record
}

@test "Java's waits have its frames, and its locks are told from a wait for work" {
	work=$BATS_TEST_TMPDIR
	cd "$work"
	start_recording -F 199 --off-cpu
	java -Xshare:auto -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -cp "$NSDUMP_BUILD/tests/programs/java" shop.Waits
	stop_recording
	fold_capture --event off-cpu
	for pair in enterMonitor:lock takeLock:lock 'awaitWork:idle sleep' nap:sleeping; do
		(($(sum_folded ";shop.Waits.${pair%:*} .*\[${pair#*:}\] ") >= 2500000)) ||
			fail "$pair: $(cat messages; grep shop.Waits folded | sed 's/.unknown in kernel.;//g' | tail -n 20)"
	done
}
