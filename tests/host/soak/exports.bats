# SPDX-License-Identifier: GPL-2.0-or-later
# Debian's kernels export more than upstream's. The patches in their source packages say what.

load ../../lib/common

BATS_TEST_TIMEOUT=1800

# check_exports KERNEL
check_exports() {
	local added used

	cd "$NSDUMP_TOP" || return
	added=$(scripts/kernel added-exports "$1")
	used=$(nm --undefined-only --format=just-symbols "$(scripts/module "$1")")
	# Debian has long exported this for Android's binder. Both lists must be what they seem.
	assert_contains "$added" can_nice
	assert_contains "$used" relay_open
	assert_equal "$(grep -xFf <(echo "$added") <<<"$used")" ''
}

@test "exports: the module uses none that Debian adds to 5.10" {
	check_exports 5.10
}

@test "exports: nor to 6.1" {
	check_exports 6.1
}

@test "exports: nor to 6.12, for x86-64, arm64 or PREEMPT_RT" {
	check_exports 6.12
	check_exports arm64
	check_exports rt
}

@test "exports: nor to the newest kernel" {
	check_exports newest
}
