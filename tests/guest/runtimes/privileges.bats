#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Each privilege of deploy/daemonset.yaml is needed. The pod is made by hand, which is much quicker.
# boot: privileges

load ../../lib/guest
load ../../lib/record

ID=0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
PODS=/sys/fs/cgroup/kubepods
NAMED=';spin-a;_start;__libc_start_main;__libc_start_call_main;main;burn;spin_a '

setup_file() {
	unload_module
	localize_programs
	mkdir -p $PODS/{podshop/$ID,podnsdump/record}
}

teardown_file() {
	wait_until rmdir $PODS/podshop/$ID
	rmdir $PODS/{podshop,podnsdump/record,podnsdump,}
}

# The other pod is not root, and its program is in mounts of its own. Debian's setting is 3.
setup() {
	cd "$BATS_TEST_TMPDIR" || return
	echo 3 >/proc/sys/kernel/perf_event_paranoid
	hide_kernel_names
	spawn unshare --mount --uts --pid --fork sh -c "echo 0 >$PODS/podshop/$ID/cgroup.procs &&
		hostname shop && mount -t tmpfs none /mnt && install -m 700 -o 1000 $SPIN-a /mnt &&
		exec setpriv --reuid=1000 --regid=1000 --clear-groups /mnt/spin-a 0"
	wait_until pgrep -x spin-a
	capabilities=$(sed -nE 's/^ *- ([A-Z_]+)$/+\L\1/p' "$NSDUMP_TOP/deploy/daemonset.yaml" | paste -sd,)
}

cleanup() {
	show_kernel_names
}

# record CHANGE [OPTION OF UNSHARE...]: as the pod would with that change to its capabilities, and with
# the kernel's default of locked memory before Linux 5.16. Sets $stacks, and $rings to the bytes of
# the buffers for samples.
record() {
	local range name

	sh -c "echo 0 >$PODS/podnsdump/record/cgroup.procs && exec \"\$@\"" - \
		unshare --mount --uts --cgroup "${@:2}" sh -c "hostname pod && ulimit -l 64 &&
		umount -l /sys/fs/cgroup && mount -t cgroup2 none /sys/fs/cgroup &&
		exec setpriv --bounding-set=-all,$capabilities${1:+,$1} nsdump record -F 19 -o capture -- \
		sh -c 'cat /proc/\$PPID/maps >maps; sleep 2'" 2>messages || return
	stacks=$(nsdump export -i capture --format folded)
	rings=0
	while read -r range _ _ _ _ name; do
		[[ $name != *perf_event* ]] || rings=$((rings + 0x${range#*-} - 0x${range%-*}))
	done <maps
}

@test "pod: with all of its privileges it names another pod's stacks, and with IPC_LOCK has full buffers" {
	local full

	assert_equal "$capabilities" +sys_admin,+sys_ptrace,+dac_read_search,+syslog,+ipc_lock
	show_kernel_names
	record ''
	assert_contains "$stacks" "$NAMED"
	assert_contains "$stacks" ';do_idle;'
	assert_equal "$(nsdump list -i capture --ns $ID --name spin-a --json | jq '.tasks | map(.tid) | unique | length')" 1
	full=$rings
	hide_kernel_names
	record -ipc_lock
	((rings > 0 && rings < full))
}

@test "pod: without SYS_ADMIN it has no samples, unless the kernel is less strict than Debian's" {
	run -1 record -sys_admin,+bpf,+perfmon,+checkpoint_restore
	assert_contains "$(<messages)" 'perf_event_paranoid is 3'
	echo 2 >/proc/sys/kernel/perf_event_paranoid
	record -sys_admin,+bpf,+perfmon,+checkpoint_restore
	assert_contains "$stacks" "$NAMED"
	assert_contains "$(<messages)" 'using BPF'
}

@test "pod: without SYS_PTRACE or DAC_READ_SEARCH the other pod's frames have no names" {
	for change in -sys_ptrace -dac_read_search; do
		record $change
		assert_contains "$stacks" ';spin-a;'
		refute_contains "$stacks" spin_a
	done
}

@test "pod: without SYSLOG the kernel's frames have no names" {
	show_kernel_names
	record -syslog
	assert_contains "$stacks" "$NAMED"
	refute_contains "$stacks" do_idle
}

@test "pod: without hostPID it does not see the other pod" {
	record '' --pid --fork --mount-proc
	assert_contains "$stacks" '[unknown]'
	refute_contains "$stacks" spin-a
}
