# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12 debug
# shellcheck disable=SC2154
# The recorder dates what it reads of a JIT map, so that no line names other code.

load ../helpers/guest
load ../helpers/record

setup() {
	work=$BATS_TEST_TMPDIR
	load_module
	hide_kernel_names
}

cleanup() {
	show_kernel_names
}

record_steps() {
	nsdump record --source=module -F 199 -o "$work/capture" -- "$WORKLOADS/record-listed" "$@" \
		2>"$work/messages" || fail "$(<"$work/messages")"
	fold_capture
}

@test "jit: a map from before an exec names nothing after it" {
	record_steps log=jit_old run=before exec run=after
	assert_named before jit_old
	assert_unnamed after
}

@test "jit: a JVM's snapshots name only the samples between two that agree" {
	record_steps snapshot=jit_same run=steady snapshot=jit_same run=read \
		run=changing snapshot=jit_next
	assert_named steady jit_same
	assert_unnamed changing
}
