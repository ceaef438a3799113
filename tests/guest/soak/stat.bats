#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# shellcheck disable=SC2154
# The cgroups' statistics of other recorders: a journal, a user's, and one in a cgroup namespace.

load ../../lib/guest
load ../../lib/record
load ../../lib/record-journal
load ../../lib/cgroups

TOP=/sys/fs/cgroup/stat
BOX=$TOP/$(scope 1)

setup_file() {
	prepare_to_record
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
}

setup() {
	work=$BATS_TEST_TMPDIR journal=$BATS_TEST_TMPDIR/journal
	cd "$work" || return
	mkdir -p "$BOX"
	echo +cpu >"$TOP/cgroup.subtree_control"
	echo '10000 100000' >"$BOX/cpu.max"
}

cleanup() {
	remove_cgroups "$TOP"
}

# The container stays frozen, with nothing counted but its start.
start_frozen() {
	spawn in_cgroups "$BOX" "$SPIN-a" 0
	wait_until was_throttled "$BOX" 1
	freeze "$BOX"
	read -r used _ < <(times_of "$BOX")
}

# work_when_watched [INPUT]
work_when_watched() {
	wait_until is_watched 1 "$@"
	echo 0 >"$BOX/cgroup.freeze"
	wait_until was_throttled "$BOX" 15
	freeze "$BOX"
}

assert_usage_is_right() {
	assert_equal "$(shown 1 '.cpu_time / 1000, .cpu_limit')" \
		"$(($(counter "$BOX/cpu.stat" usage_usec) - used)) 0.1"
}

has_segments() {
	local segments=("$journal"/*.segment)

	((${#segments[@]} >= $1))
}

@test "stat: a journal's readings add up over its seams, and its last segment stands alone" {
	local segments

	start_frozen
	start_journal --segment 3s
	work_when_watched "$journal"
	wait_until has_segments 9
	stop_journal
	read_stat -i "$journal"
	assert_usage_is_right
	segments=("$journal"/*.segment)
	read_stat -i "${segments[-1]}"
	assert_equal "$(shown 1 '.cores, .cpu_limit')" '0 0.1'
}

@test "stat: a user without privilege or the module records a container of their own" {
	local public=/tmp/stat-user

	install -d -o 65534 "$public"
	spawn in_cgroups "$BOX" /usr/bin/setpriv --reuid=65534 --regid=65534 --clear-groups "$SPIN-a" 0
	wait_until was_throttled "$BOX" 1
	freeze "$BOX"
	read -r used _ < <(times_of "$BOX")
	spawn as_nobody nsdump record --source=procfs -o "$public/capture" -- \
		/run/busybox sh -c "until [ -e $public/stop ]; do sleep 0.5; done"
	recorder=$!
	work_when_watched "$public/capture"
	touch "$public/stop"
	wait "$recorder"
	read_stat -i "$public/capture"
	rm -r "$public"
	assert_usage_is_right
}

@test "stat: a recorder in a cgroup namespace reads those below it, and no other" {
	local outside

	outside=/sys/fs/cgroup/$(scope 2)
	mkdir "$outside"
	echo -cpu >"$TOP/cgroup.subtree_control"
	spawn in_cgroups "$outside" /run/busybox sleep 1000
	spawn in_cgroups "$BOX" /run/busybox sleep 1000
	wait_until grep -q . "$BOX/cgroup.procs"
	wait_until grep -q . "$outside/cgroup.procs"
	(
		echo 0 >"$TOP/cgroup.procs"
		exec unshare --cgroup --mount sh -c 'umount /sys/fs/cgroup &&
			mount -t cgroup2 none /sys/fs/cgroup &&
			exec nsdump record --source=module -F 19 -o capture -- sh -c "
				echo 0 >/sys/fs/cgroup/$0/cgroup.procs; $1 200; sleep 1"' "$(scope 1)" "$SPIN-a"
	)
	remove_cgroups "$outside"
	read_stat
	assert_equal "$(shown 1 '.cpu_time > 0') $(shown 2 .cores)" 'true '
}

@test "stat: each of many brief containers has its last reading, or is counted as missed" {
	start_recording -F 19
	"$WORKLOADS/ids-brief" cgroup 40
	stop_recording
	read_stat
	assert_equal "$(jq '[.containers[] | select(.cpu_time > 0 or .missed_ends == 1)] | length' stat)" 40
}

@test "stat: a thousand containers are read with few descriptors" {
	local i reader descriptors

	mkfifo never
	rmdir "$BOX"
	for ((i = 1000; i < 2000; i++)); do
		printf '%s/docker-%d%060d.scope\n' "$TOP" "$i" 0
	done >folders
	xargs mkdir <folders
	spawn /run/busybox sh -c 'while read -r dir; do
		{ echo 0 >"$dir/cgroup.procs"; read -r _ <never; } & done <folders; wait'
	wait_until grep -q . "$(tail -n 1 folders)/cgroup.procs"
	start_recording -F 19
	wait_until is_watched 1999
	reader=$(pgrep -P "$recorder" -x nsdump-cgroups)
	descriptors=("/proc/$reader/fd"/*)
	stop_recording
	((${#descriptors[@]} < 32))
	read_stat
	assert_equal "$(jq '[.containers[] | select(.duration > 0)] | length' stat)" 1000
}
