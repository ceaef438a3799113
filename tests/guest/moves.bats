# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 5.10 6.1 6.12 newest debug
# shellcheck disable=SC2154
# Code that mremap() puts in place is never named after what was there before.

load ../helpers/guest
load ../helpers/record

setup() {
	work=$BATS_TEST_TMPDIR
	load_module
	hide_kernel_names
	cp "$WORKLOADS/record-moved" "$work"
}

cleanup() {
	show_kernel_names
}

# record_moves MS OPTION...
record_moves() {
	nsdump record -F 199 -o "$work/capture" "${@:2}" -- "$work/record-moved" "$1" \
		2>"$work/messages" || fail "$(<"$work/messages")"
	fold_capture
}

@test "moves: the module sees code that is moved or grown" {
	record_moves 200 --source=module
	assert_named fresh spin_moved
	assert_named reused spin_moved
	assert_named grown spin_moved
	assert_unnamed copied
}

@test "moves: without the module, /proc shows them, and no sample gets a wrong name" {
	local way

	record_moves 1200 --source=procfs
	for way in fresh reused grown; do
		tally $way spin_moved
		((right && !wrong)) || explain_tally $way spin_moved
	done
	assert_unnamed copied
	assert_contains "$(<"$work/fold-messages")" "other code was moved"
}
