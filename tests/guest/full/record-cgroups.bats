# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# shellcheck disable=SC2154
# The recorder and containers that are known by their cgroups.

load ../../lib/guest
load ../../lib/record

setup_file() {
	prepare_to_record
}

setup() {
	work=$BATS_TEST_TMPDIR
	cd "$work" || return
}

@test "a machine that came and went while the recorder was stopped has its root as its image" {
	mkdir root
	cp "$WORKLOADS/ids-brief" root
	start_recording -F 19
	kill -STOP "$recorder"
	"$WORKLOADS/ids-brief" lxc 2
	kill -CONT "$recorder"
	stop_recording
	assert_equal "$(nsdump namespaces -i capture -n -o runtime,container,image | grep lxc | xargs)" \
		"lxc box-1 $work/root lxc box-2 $work/root"
}

@test "record --ns has a process from when it is moved into the container" {
	local id group first moved

	id=$(printf '6%.0s' {1..64})
	group=/sys/fs/cgroup/docker-$id.scope
	mkdir "$group"
	spawn /run/busybox sleep 9999
	first=$!
	echo $first >"$group/cgroup.procs"
	spawn "$SPIN-a" 0
	moved=$!
	spawn "$SPIN-b" 0
	start_recording -F 99 --ns "$id"
	pause 2
	echo $moved >"$group/cgroup.procs"
	wait_until is_named "${id::12};spin-a" spin_a
	stop_recording
	kill $first $moved
	wait_until rmdir "$group"

	assert_equal "$(nsdump list -i capture -n -o pid,container_id | grep "$id" | xargs)" \
		"$first $id $moved $id"
	nsdump-read -i capture --text >events
	assert_matches "$(grep ' nsdump_cgroup_move ' events)" " tid=$moved "
	run -1 grep -a spin-b events
	# The filter looks a fifth of a second ahead.
	awk '$2 == "nsdump_sample" && !first { first = $1 }
		$2 == "nsdump_cgroup_move" { exit first && $1 - first > 1 }' events
}
