# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# boot: lockdown --memory 1G
# Lockdown cannot be undone, so this file has a boot of its own. The kernel would refuse an unsigned
# module afterwards, so the module is loaded first.

load ../../lib/guest

@test "lockdown: dumps, following and holding work at the strictest level" {
	load_module
	echo confidentiality >/sys/kernel/security/lockdown
	assert_contains "$(</sys/kernel/security/lockdown)" '[confidentiality]'

	cd "$BATS_TEST_TMPDIR"
	"$WORKLOADS/device-calls" read-sizes 10
	"$WORKLOADS/device-follow" story
	"$WORKLOADS/device-hold" container
}
