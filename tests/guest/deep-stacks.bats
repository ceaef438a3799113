# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.1 6.12
# shellcheck disable=SC2154
# Stacks far deeper than perf's copy, of a program without frame pointers.

load ../lib/guest
load ../lib/record

setup_file() {
	prepare_to_record
}

setup() {
	work=$BATS_TEST_TMPDIR
	cd "$work" || return
}

# expect_whole THREAD DEPTH BYTES [REGEX]: every sample in work() has all its callers.
expect_whole() {
	local stacks

	nsdump record -F 49 -o capture -- "$LOCAL_PROGRAMS/tall" "${@:1:3}" 2>messages
	fold_capture
	stacks=$(grep -E ';work( |;)' folded)
	assert_equal "$(grep -cvE ";begin(;descend){$2}${4:-};work( |;)" <<<"$stacks")" 0
	refute_contains "$stacks" '[truncated]'
	refute_contains "$(<messages)" 'deep stacks'
}

@test "1,000 frames are whole, in the main thread and in another" {
	expect_whole main 1000 0
	expect_whole thread 1000 0
}

@test "60 KB of stack are whole, in the main thread and in another" {
	expect_whole main 1 61440
	expect_whole thread 1 61440
}

@test "a shallow stack is whole although its top page was never touched" {
	nsdump record --call-graph auto -F 49 -o capture -- "$LOCAL_PROGRAMS/tall" untouched 1 0 2>messages
	fold_capture
	assert_equal "$(grep -E ';skip_page( |;)' folded | grep -c ';begin;descend;skip_page')" \
		"$(grep -cE ';skip_page( |;)' folded)"
	assert_contains "$(<folded)" ';skip_page '
}

@test "a handler on an alternate stack has the callers of what it interrupted" {
	expect_whole signal 3 0 ';.*;on_signal'
	expect_whole signal 500 0 ';.*;on_signal'
}

@test "without the module, such a stack is marked as truncated" {
	nsdump record --source procfs -F 49 -o capture -- "$LOCAL_PROGRAMS/tall" main 1000 0 2>messages
	fold_capture
	assert_matches "$(<folded)" '\[truncated\](;descend)+;work'
}
