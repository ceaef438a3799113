# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.1 6.12
# shellcheck disable=SC2154
# Code is never named after other code that had its address, by mremap() or by a JIT's map.

load ../lib/guest
load ../lib/record

setup() {
	work=$BATS_TEST_TMPDIR
	load_module
	hide_kernel_names
	cd "$work" || return
	cp "$WORKLOADS"/record-{moved,listed} .
}

cleanup() {
	show_kernel_names
}

record_all() {
	nsdump record --source=module -F 199 -o capture -- "$@" 2>messages || fail "$(<messages)"
	fold_capture
}

# has_records COUNT REGEX: the capture so far has that many records that start so, after their time.
# Without that anchor, grep would find its own command line.
has_records() {
	(($(nsdump-read -i capture --text 2>/dev/null | grep -ac "^[0-9.]*$2") >= $1))
}

@test "moves: without the module, /proc shows them, and no sample gets a wrong name" {
	local way program

	touch fresh reused grown copied
	RECORD_SOURCE=procfs start_recording -F 199
	spawn ./record-moved
	program=$!
	for way in fresh reused grown; do
		wait_until is_named $way spin_moved
		rm $way
	done
	wait_until has_records 1 ' nsdump_map .* flags=8 .*//anon'
	rm copied
	wait "$program"
	stop_recording
	fold_capture
	for way in fresh reused grown; do
		tally $way spin_moved
		((right && !wrong)) || explain_tally $way spin_moved
	done
	assert_unnamed copied
	assert_contains "$(<fold-messages)" "other code was moved"
}

@test "moves: a JIT map from before an exec names nothing after it" {
	record_all ./record-listed log=jit_old run=before exec run=after
	assert_named before jit_old
	assert_unnamed after
}

@test "moves: a JVM's snapshots name only the samples between two that agree" {
	local program

	touch steady read
	start_recording -F 199
	spawn ./record-listed snapshot=jit_same run=steady snapshot=jit_same run=read run=changing \
		snapshot=jit_next
	program=$!
	wait_until has_records 1 ' nsdump_file .* kind=2 miss=0'
	rm steady
	wait_until has_records 2 ' nsdump_file .* kind=2 miss=0'
	rm read
	wait "$program"
	stop_recording
	fold_capture
	assert_named steady jit_same
	assert_unnamed changing
}
