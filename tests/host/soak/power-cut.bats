#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# QEMU is killed while a guest writes a journal to ext4. A second boot reads it and carries on.

load ../../lib/common

BATS_TEST_TIMEOUT=1800 WAIT_TIMEOUT=900

# boot TEST: runs that test of power-cut/guest.bats.
boot() {
	"$NSDUMP_TOP/scripts/guest" --share share --disk disk --pid-file qemu.pid --timeout 900 \
		scripts/lib/guest-bats "^$1" tests/host/soak/power-cut/guest.bats >"$1.tap" 2>&1
}

has_counted() {
	[[ -f share/count ]] && (($(wc -l <share/count) >= 100)) || ! kill -0 "$guest"
}

@test "journal: a power cut costs only the last seconds, and the next boot carries on" {
	cd "$BATS_TEST_TMPDIR"
	PATH=$PATH:/sbin mkfs.ext4 -q disk 64M
	spawn boot before
	guest=$!
	wait_until has_counted
	kill -KILL "$(<qemu.pid)" || fail "$(<before.tap)"
	wait "$guest" || (($? == 125))
	boot after || fail "$(<after.tap)"
	grep -q '^ok 1 ' after.tap || fail "$(<after.tap)"
	grep '^# ' after.tap >&3
}
