# SPDX-License-Identifier: GPL-2.0-or-later
# scripts/run-tests ends every guest with this file.

load guest

# kmemleak reports an object only once it is five seconds old and two scans have seen it unchanged.
find_leaks() {
	echo scan >/sys/kernel/debug/kmemleak
	pause 5
	echo scan >/sys/kernel/debug/kmemleak
	cat /sys/kernel/debug/kmemleak
}

@test "the module unloads and leaves the kernel sound" {
	unload_module
	if [[ $NSDUMP_KERNEL == debug ]]; then
		# Lockdep turns itself off at its first report, or when it runs out of room.
		grep -E 'debug_locks: +1' /proc/lockdep_stats
		# Lockdown shuts kmemleak's file.
		[[ $(</sys/kernel/security/lockdown) != *'[confidentiality]'* ]] || return 0
		find_leaks >"$BATS_TEST_TMPDIR/leaks"
		assert_equal "$(<"$BATS_TEST_TMPDIR/leaks")" ""
	fi
}
