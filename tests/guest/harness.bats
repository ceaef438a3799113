# SPDX-License-Identifier: GPL-2.0-or-later
# The guest and its helpers: every other guest test relies on these.

load ../lib/guest

@test "harness: the kernel log check notices a warning, once" {
	echo '<4>WARNING: made up by a test' >/dev/kmsg
	run -1 check_kernel_log
	assert_contains "$output" 'made up by a test'
	check_kernel_log
}
