#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.1 6.12
# soak: newest
# shellcheck disable=SC2154
# Python's frames in time off the CPU, and in the samples of another event.

load ../../lib/guest
load ../../lib/record
load ../../lib/python
load ../../lib/waits

setup_file() {
	prepare_to_record
}

explain() {
	fail "$(cat messages; grep -E '_nap|take_lock|await_work' folded | sed 's/.unknown in kernel.;//g')"
}

@test "Python's waits, brief or lasting, and its context switches have its frames" {
	start_recording -F 199 --off-cpu -e cpu-clock,context-switches
	play app /usr/bin/python3 -SB "$SCRIPTS/waits.py"
	stop_recording
	read -r short long <app.truth
	fold_capture --event wall --ns app
	assert_near "$(sum_folded ';main \[python:waits.py\];short_nap ')" "$short" 25 || explain
	assert_near "$(sum_folded ';main \[python:waits.py\];long_nap ')" "$long" 15 || explain
	# Nothing but a sweep takes these two while they have their frames.
	(($(sum_folded ';take_lock \[python:waits.py\];.*\[lock\] ') >= 500000)) || explain
	(($(sum_folded ';await_work \[python:waits.py\];.*\[idle sleep\] ') >= 500000)) || explain
	fold_capture --event context-switches --ns app
	(($(sum_folded '_nap \[python:waits.py\]') > 0)) || explain
}
