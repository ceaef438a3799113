# SPDX-License-Identifier: GPL-2.0-or-later
# What was released may only grow.

load ../helpers/common

setup() {
	"$NSDUMP_TOP/tests/compat/listing" "$NSDUMP_BUILD" | sort >"$BATS_TEST_TMPDIR/now"
	sort "$NSDUMP_TOP/tests/compat/released.txt" >"$BATS_TEST_TMPDIR/released"
	cd "$BATS_TEST_TMPDIR" || return
}

@test "no record id, offset, constant or library symbol has changed or gone" {
	[[ -s released ]]
	assert_equal "$(comm -23 released now)" ''
}

@test "whatever is new is in the listing, where it will be kept" {
	assert_equal "$(comm -13 released now)" ''
}
