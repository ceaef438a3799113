#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 5.10 6.1 6.12 newest
# soak: debug
# shellcheck disable=SC2154
# Following identifies every container, however brief, and a runtime's storage cannot stall it.

load ../lib/guest
load ../lib/record

COUNT=${BRIEF_CONTAINERS:-10}

setup_file() {
	load_module
	hide_kernel_names
}

setup() {
	work=$BATS_TEST_TMPDIR
	cd "$work" || return
	mkdir -p /etc/docker data
}

cleanup() {
	/run/busybox umount -l "$work/data" 2>/dev/null || true
	rm -f /etc/docker/daemon.json
}

has_dumped() {
	nsdump-read -i capture --text 2>/dev/null | grep -q lttng_statedump_end
}

start_following() {
	spawn nsdump-read --source=module --follow >capture 2>messages
	follower=$!
	wait_until has_dumped
}

stop_following() {
	kill "$follower"
	kill -CONT "$follower"
	wait "$follower"
}

# containers COLUMN: those of the capture's namespaces, each once.
containers() {
	nsdump namespaces -i capture --noheadings -o "$1" 2>/dev/null | tr -d ' ' | grep -vx -e - -e '' |
		sort -u
}

use_docker_data() {
	echo "{\"data-root\": \"$work/data\"}" >/etc/docker/daemon.json
}

@test "containers that came and went while the reader was stopped are all identified" {
	start_following
	kill -STOP "$follower"
	for kind in cgroup early late; do
		"$WORKLOADS/ids-brief" $kind "$COUNT"
	done
	stop_following
	assert_equal "$(<messages)" ''
	assert_equal "$(containers container)" \
		"$(for kind in %064g early-%g late-%g; do seq -f $kind "$COUNT"; done | sort)"
}

@test "a host name that is set long after the exec names a container that goes on running" {
	mkfifo input
	exec 7<>input
	start_following
	spawn sh -c 'exec "$0" stay 1 <input' "$WORKLOADS/ids-brief" >said 7>&-
	stayer=$!
	wait_until grep -q running said
	wait_until sh -c 'nsdump list -i capture -o filename 2>&1 | grep -q /proc/self/exe'
	echo >&7
	wait_until grep -q named said
	stop_following
	assert_equal "$(containers container)" stay-1
	exec 7>&-
}

@test "a container that cannot be identified is counted" {
	local deep=/sys/fs/cgroup/deep part

	# Too long a path for an event to carry.
	part=$(printf %0200d 0)
	mkdir -p "$deep/$part/$part/$part"
	start_following
	kill -STOP "$follower"
	sh -c 'echo 0 >"$0/cgroup.procs" && exec /run/busybox true' "$deep/$part/$part/$part"
	rmdir "$deep/$part/$part/$part" "$deep/$part/$part" "$deep/$part" "$deep"
	stop_following
	assert_matches "$(<messages)" 'may be containers.*: 1$'
}

@test "names come from the runtime's files, also for the last container before a stop" {
	local id

	id=$(printf %064d 1)
	use_docker_data
	mkdir -p "data/containers/$id"
	echo '{"Name":"/web"}' >"data/containers/$id/config.v2.json"
	start_following
	"$WORKLOADS/ids-brief" cgroup 1
	stop_following
	assert_equal "$(containers container)" web
}

hang_docker_data() {
	use_docker_data
	load_stock_module fs/fuse/fuse
	spawn "$WORKLOADS/record-fuse" data /etc/passwd >stalls
	server=$!
	wait_until grep -q " $work/data " /proc/mounts
}

# After the first container's name has hung, the rest must still be seen.
assert_only_ids() {
	assert_equal "$(containers container)" "$(seq -f %064g 3)"
	assert_contains "$(<messages)" 'could not be read in time: 3;'
	assert_equal "$(nsdump info -i capture --json 2>/dev/null | jq .complete)" true
}

@test "the follower goes on and stops while the runtime's storage hangs" {
	hang_docker_data
	kill -STOP "$server"
	start_following
	"$WORKLOADS/ids-brief" cgroup 3
	stop_following
	kill -KILL "$server"
	assert_only_ids
}

@test "the recorder goes on and stops while the runtime's storage hangs" {
	hang_docker_data
	start_recording -F 19
	"$WORKLOADS/ids-brief" cgroup 3
	wait_until grep -q stalled stalls
	stop_recording
	kill -KILL "$server"
	assert_only_ids
}
