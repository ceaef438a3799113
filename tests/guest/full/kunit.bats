# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: debug
# insmod succeeds whatever the suites find, so the verdict comes from their KTAP.

load ../../lib/guest

cleanup() {
	[[ ! -d /sys/module/nsstatedump_test ]] || rmmod nsstatedump_test
}

@test "kunit: all 28 cases of the 4 suites pass" {
	local ktap

	insmod "${NSDUMP_MODULE%/*}/tests/kunit/nsstatedump_test.ko"
	ktap=$(cat /sys/kernel/debug/kunit/nsd_*/results)
	echo "$ktap"
	refute_contains "$ktap" 'not ok'
	refute_contains "$ktap" 'SKIP'
	assert_equal "$(grep -c '^ok [0-9]* nsd_' <<<"$ktap")" 4
	assert_equal "$(grep -c '^    ok [0-9]' <<<"$ktap")" 28
}
