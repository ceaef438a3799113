#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# shellcheck disable=SC2154
# What "make static" builds.

load ../../lib/guest
load ../../lib/record

setup() {
	work=$BATS_TEST_TMPDIR
	cd "$work" || return
	load_module
}

@test "the static recorder works in a root that has nothing else, not even /tmp" {
	mkdir root
	cp "$NSDUMP_BUILD/static/x86_64/nsdump" "$SPIN-a" root/
	bwrap --bind root / --dev-bind /dev /dev --proc /proc --ro-bind /sys /sys \
		--ro-bind /dev/null /proc/kallsyms /nsdump record --source=module -o /capture -- /spin-a 100
	mv root/capture .
	rm -r root
	fold_capture
	assert_named spin-a spin_a
}

# qemu-user passes on neither perf_event_open() nor the module's ioctls.
@test "the arm64 recorder saves the tasks of /proc" {
	qemu-aarch64 "$NSDUMP_BUILD/static/aarch64/nsdump" record --source=procfs -o capture -d 0.1
	assert_equal "$(nsdump info -i capture --json | jq -r '"\(.arch) \(.complete)"')" 'aarch64 true'
	assert_matches "$(nsdump list -i capture -o pid,ppid)" $'\n *'"$$ +$PPID"$'\n'
}
