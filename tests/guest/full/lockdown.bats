# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# boot: lockdown --memory 1G
# Lockdown cannot be undone, so this file has a boot of its own. The kernel would refuse an unsigned
# module afterwards, so the module is loaded first. The tests go from one level to the next.
# shellcheck disable=SC2016,SC2154

load ../../lib/guest
load ../../lib/record

BOXED=(bwrap --unshare-all --die-with-parent --as-pid-1 --hostname web --ro-bind "$SPIN-a" /spin /spin)

setup_file() {
	load_module
	hide_kernel_names
}

@test "lockdown: at the level of Secure Boot, BPF dumps, follows and records" {
	echo integrity >/sys/kernel/security/lockdown
	work=$BATS_TEST_TMPDIR
	cd "$work"
	nsdump-read --source=bpf | babeltrace2 /dev/stdin | grep "process_state.* tid = $$,"
	nsdump record --source=bpf -F 99 -o capture -- "${BOXED[@]}" 100 2>messages
	refute_contains "$(<messages)" BPF
	fold_capture
	assert_named 'web;spin' spin_a
}

@test "lockdown: there the journal, top and libnsdump work with BPF too" {
	assert_contains "$(</sys/kernel/security/lockdown)" '[integrity]'
	cd "$BATS_TEST_TMPDIR"
	nsdump record --source=bpf --journal -o journal -F 99 -- "${BOXED[@]}" 100
	assert_contains "$(nsdump export -i journal --ns web --format folded)" ';spin_a '
	spawn "${BOXED[@]}" 0
	assert_matches "$(nsdump top --source=bpf --batch -n 2 -d 1)" ' web +spin +/spin 0'
	run -0 unshare --mount sh -c 'mount -t tmpfs none /dev && exec "$0"' \
		"$NSDUMP_BUILD/tests/programs/compat/forks"
	assert_equal "$output" bpf
}

@test "lockdown: at the strictest level the module's requests work, and BPF says why it cannot" {
	echo confidentiality >/sys/kernel/security/lockdown
	assert_contains "$(</sys/kernel/security/lockdown)" '[confidentiality]'

	cd "$BATS_TEST_TMPDIR"
	"$WORKLOADS/device-calls" read-sizes 10
	"$WORKLOADS/device-follow" story
	"$WORKLOADS/device-hold" container

	run -1 nsdump-read --source=bpf
	assert_contains "$output" "lockdown is at 'confidentiality'"
	run -1 unshare --mount sh -c 'umount /sys/kernel/security && nsdump-read --source=bpf'
	assert_contains "$output" "lockdown is at 'confidentiality'"
}
