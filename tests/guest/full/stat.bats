#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# soak: 6.1
# shellcheck disable=SC2154
# nsdump stat against the cgroups' own files. One recording has all the containers, and each is
# frozen or has ended before the files are read, so the figures must be equal.

load ../../lib/guest
load ../../lib/record
load ../../lib/cgroups

work=$BATS_FILE_TMPDIR
TOP=/sys/fs/cgroup/stat
OLD=$TOP/$(scope 1) POD=$TOP/pod NESTED=$TOP/$(scope 4) LEAKY=$TOP/$(scope 5) LOST=$TOP/$(scope 6)
WORKER=$POD/$(scope 2) SLEEPER=$POD/$(scope 3)

make_cgroups() {
	echo '+cpu +memory' >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p "$OLD" "$POD" "$TOP/shared"
	echo '+cpu +memory' >"$TOP/cgroup.subtree_control"
	echo '10000 100000' >"$OLD/cpu.max"
	echo '15000 100000' >"$POD/cpu.max"
}

run_until_throttled() {
	spawn in_cgroups "$1" "$SPIN-a" 0
	wait_until was_throttled "${2:-$1}" 10
	freeze "$1"
}

run_podman() {
	install -D "$SPIN-a" image/spin
	podman run --rm --name brief --rootfs "$work/image" /spin 50
	podman run --rm -d --name web --cpus 0.2 --cidfile web.id --rootfs "$work/image" /spin 0
	ln -s /sys/fs/cgroup/libpod_parent/libpod-"$(<web.id)" web
	cat /proc/uptime >web.since
	wait_until was_throttled web $(($(counter web/cpu.stat nr_throttled) + 10))
	cat /proc/uptime >web.until
	freeze web
}

run_others() {
	mkdir -p "$WORKER" "$SLEEPER" "$NESTED/container" "$LEAKY" "$TOP/job"
	spawn in_cgroups "$SLEEPER" /run/busybox sleep 1000
	wait_until is_watched 3
	run_until_throttled "$WORKER" "$POD"
	echo +cpu >"$NESTED/cgroup.subtree_control"
	echo '30000 200000' >"$NESTED/container/cpu.max"
	run_until_throttled "$NESTED/container"
	echo 4M >"$LEAKY/memory.max"
	in_cgroups "$LEAKY" "$WORKLOADS/demo-leak" leaky || true
	for _ in 1 2; do
		named job "$TOP/job" "$SPIN-a" 100
	done
	spawn /run/busybox sh -c "echo 0 >$TOP/shared/cgroup.procs; exec sleep 1000"
	wait_until grep -q . "$TOP/shared/cgroup.procs"
	named lodger "$TOP/shared" "$SPIN-a" 100
}

has_mark() {
	nsdump log -i capture 2>/dev/null | grep -q mark-while-stuck
}

# The recording goes on while its reader of cgroups is stuck, and a cgroup goes in that time.
run_while_stuck() {
	local reader

	mkdir "$LOST"
	spawn in_cgroups "$LOST" /run/busybox sleep 1000
	wait_until is_watched 6
	reader=$(pgrep -P "$recorder" -x nsdump-cgroups)
	kill -STOP "$reader"
	remove_cgroups "$LOST"
	/run/busybox true mark-while-stuck
	wait_until has_mark
	kill -CONT "$reader"
}

setup_file() {
	cd "$work" || return
	prepare_to_record
	make_cgroups
	run_until_throttled "$OLD"
	echo "$(times_of "$OLD") $(throttling_of "$OLD")" >at-start
	start_recording -F 19
	wait_until is_watched 1
	echo 0 >"$OLD/cgroup.freeze"
	wait_until was_throttled "$OLD" 20
	freeze "$OLD"
	run_podman
	run_others
	run_while_stuck
	stop_recording
	read_stat
}

setup() {
	cd "$work" || return
}

teardown_file() {
	[[ ! -e $work/web ]] || echo 1 >"$work/web/cgroup.kill"
	remove_cgroups "$TOP"
	podman rm --force --ignore web
	kill_spawned
	show_kernel_names
}

@test "stat: a podman container with --cpus has its cgroup's counters, and leads the report" {
	local since until

	# Over all the time in which it is frozen, its throttling would not be worth a line.
	read -r since _ <web.since
	read -r until _ <web.until
	assert_equal "$(shown web "$TIMES, $THROTTLING")" "$(times_of web) $(throttling_of web)"
	assert_equal "$(shown web '.cpu_limit, .limit_inherited, .runs, .missed_ends')" '0.2 false 1 0'
	assert_matches "$(nsdump report -i capture --ns web --since "$since" --until "$until" | head -n 1)" \
		'^web was throttled for .* periods, by its limit of 0.2 cores'
}

@test "stat: a podman container that was removed at its end has its last reading" {
	local used

	used=$(nsdump log -i capture --json --ns brief | jq -s 'map(.cpu_time // 0) | max')
	((used > 0))
	assert_equal "$(shown brief ".cpu_time / $used > 0.8, .missed_ends")" 'true 0'
}

@test "stat: an older container has only what it gained in the recording" {
	local before now i

	read -ra before <at-start
	read -ra now <<<"$(times_of "$OLD") $(throttling_of "$OLD")"
	for i in "${!now[@]}"; do
		now[i]=$((now[i] - before[i]))
	done
	assert_equal "$(shown 1 "$TIMES, $THROTTLING")" "${now[*]}"
}

@test "stat: a pod's limit is inherited, and throttles only the container that works" {
	assert_equal "$(shown 2 "$TIMES")" "$(times_of "$WORKER")"
	assert_equal "$(shown 2 '.cpu_limit, .limit_inherited, .throttled_periods >= 5')" '0.15 true true'
	assert_equal "$(shown 3 '.cpu_limit, .limit_inherited, .throttled_periods < 5')" '0.15 true true'
	(($(shown 2 .throttled_periods) <= $(counter "$POD/cpu.stat" nr_throttled)))
}

@test "stat: the limit of a container's only child is its own" {
	assert_equal "$(shown 4 "$TIMES, $THROTTLING, .cpu_limit, .limit_inherited")" \
		"$(times_of "$NESTED") $(throttling_of "$NESTED/container") 0.15 false"
}

@test "stat: a container that the OOM killer ended has its last counts" {
	assert_equal "$(shown 5 "$TIMES, (.memory_events | .max, .oom_kill)")" \
		"$(times_of "$LEAKY") $(counter "$LEAKY/memory.events" max) 1"
}

@test "stat: a host name's runs in one cgroup add up, and a shared cgroup is nobody's" {
	assert_equal "$(shown job "$TIMES, .runs")" "$(times_of "$TOP/job") 2"
	assert_equal "$(shown lodger .cores)" ''
	assert_contains "$(<warnings)" 'no readings of lodger:'
}

@test "stat: a cgroup that went before its last reading is counted" {
	assert_equal "$(shown 6 .missed_ends) $(jq '[.containers[].missed_ends] | add' stat)" '1 1'
	assert_contains "$(<warnings)" 'removed before its last reading: 1;'
}

@test "stat: a recording with --ns has no reading of another container" {
	nsdump record --source=module -o narrow --ns web -F 19 -d 1.2
	nsdump-read -i narrow --text | grep -ao 'id_hash=[0-9a-fx]*' | sort -u >ids
	assert_equal "$(wc -l <ids) $(nsdump stat -i narrow -n -o container)" '1 web'
}
