#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# soak: 6.1
# shellcheck disable=SC2154
# The frames of Debian's Python. tests/guest/languages has the other versions, and the rarer cases.

load ../../lib/guest
load ../../lib/record
load ../../lib/python

setup_file() {
	prepare_to_record
}

@test "Python's stacks are those of its own tracebacks, with C functions in their places" {
	start_recording -F 199
	play_scenes scenes /usr/bin/python3
	stop_recording
	assert_scenes scenes
	refute_contains "$(<messages)" Python
}

@test "damaged structures cost a sample its Python frames, and one sample's work is limited" {
	start_recording -F 199
	play odd /usr/bin/python3 -SB "$SCRIPTS/odd.py" damage
	stop_recording
	fold_capture
	assert_most '^host;odd;bad-name;' ';_PyEval_EvalFrameDefault' 100
	assert_most '^host;odd;bad-caller;' ';_PyEval_EvalFrameDefault' 100
	assert_equal "$(count_stacks '^host;odd;bad-.*\[python:')" 0
	(($(count_stacks '^host;odd;circle;\[truncated\];damage ') >= 10))
	assert_equal "$(count_stacks '^host;odd;circle;[^[].*\[python:')" 0
	(($(count_stacks '^host;odd;wordy;\[truncated\];f_[1-4][0-9][0-9]_.*;f_499_.*;spin ') >= 10))
	assert_equal "$(count_stacks '^host;odd;wordy;.*;f_0_')" 0
	assert_most '^host;odd;mended;' ';damage \[python:odd.py\];spin '
	[[ $(nsdump report -i capture --json 2>/dev/null) =~ \"runtime_lost_samples\":\ ?([0-9]+) ]]
	((BASH_REMATCH[1] >= $(count_stacks '^host;odd;bad-')))
}
