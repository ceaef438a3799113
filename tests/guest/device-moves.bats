# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 5.10 6.1 6.12 newest debug
# shellcheck disable=SC2154
# The module's probe of mremap().

load ../lib/guest
load ../lib/record

@test "moves: the module sees code that is moved or grown" {
	work=$BATS_TEST_TMPDIR
	load_module
	hide_kernel_names
	cp "$WORKLOADS/record-moved" "$work"
	cd "$work"
	nsdump record --source=module -F 199 -o capture -- ./record-moved 2>messages ||
		fail "$(<messages)"
	fold_capture
	assert_named fresh spin_moved
	assert_named reused spin_moved
	assert_named grown spin_moved
	assert_unnamed copied
}
