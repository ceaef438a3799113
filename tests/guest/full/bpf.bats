# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# bpf: 5.10 6.1 6.12 newest arm64
# shellcheck disable=SC2154,SC2016
# The BPF source beside the module, and the choice between them.

load ../../lib/guest
load ../../lib/ids

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	life=$WORKLOADS/ids-life
}

mark() {
	echo -n "$1" >/proc/self/comm
}

# Every kind of event, with every field that can be empty both empty and not.
play_story() {
	local group=/sys/fs/cgroup/story/inner

	mkdir -p $group
	mark story-begins
	unshare --pid --uts --net --ipc --mount --time --monotonic 1000 --fork /run/busybox sh -c '
		echo box >/proc/sys/kernel/hostname; echo 0 >$1/cgroup.procs; exec "$0" 2 threads 3' \
		"$life" $group >/dev/null
	as_nobody /run/busybox sh -c 'exit 7' || true
	start_workload log ids-life 1 thread-execs
	echo "$workload" >$group/cgroup.procs
	end_workload
	mark story-ends
	wait_until rmdir $group ${group%/*}
}

# story_in FILE: the user tasks' events between the marks, without times and sequence numbers.
# The followers start helpers on the other CPU, whose events have no order among these.
story_in() {
	sed -En '/name="story-begins"/,/name="story-ends"/ {
		/ (sched_process_|nsdump_(rename|pid_ns|cgroup_move))/ ! d
		/ type=1 | name="nsdump-/ d
		s/^[0-9.]+ //; s/ (seq|cpu_time)=[0-9]+//g; p
	}' "$1"
}

# field NAME FILE REGEX: of the first line that matches.
field() {
	sed -En "/$3/ { s/.* $1=(-?[0-9]+).*/\1/p; q }" "$2"
}

@test "bpf: its events and its statedump equal the module's, but for times and sequence numbers" {
	local source event followers=() difference

	load_module
	start_workload ready ids-family 3
	family=$workload
	wait_until read_family truth.json
	family_rows truth.json | awk '{ print " lttng_statedump_process_state tid=" $1 " " }' >tids
	for source in module bpf; do
		spawn taskset 2 nsdump-read --source=$source --follow --text >$source
		followers+=($!)
		wait_until grep -q lttng_statedump_end $source
	done
	# The two look one after the other. With a CPU and a priority, no other task runs in between.
	taskset -p 1 $BASHPID >/dev/null
	chrt --fifo -p 1 $BASHPID
	play_story
	chrt --other -p 0 $BASHPID
	kill -TERM "${followers[@]}"
	wait "${followers[@]}"
	workload=$family end_workload

	for event in sched_process_{fork,exec,exit} nsdump_{rename,pid_ns,cgroup_move} \
		'hostname="box" cgroup="/story/inner"' exit_code=1792 monotonic_offset=1000000000000; do
		story_in bpf | grep "$event" >/dev/null || fail "no $event"
	done
	diff <(story_in module) <(story_in bpf)
	(($(grep -cFf tids bpf) > 20))
	diff <(grep -Ff tids module | cut -d ' ' -f 2-) <(grep -Ff tids bpf | cut -d ' ' -f 2-)

	difference=$(($(field local_offset module stream_start) - $(field local_offset bpf stream_start)))
	((${difference#-} < 2000000)) || fail "the scheduler's clock is $difference ns off"
}

# has_dumped PID: into the file "events", unless it has failed.
has_dumped() {
	grep -q lttng_statedump_end events || ! kill -0 "$1"
}

@test "bpf: with the module, nsdump-read loads no library for it" {
	load_module
	LD_DEBUG=files nsdump-read 2>loaded >/dev/null
	grep -q libzstd loaded
	run -1 grep -E 'libbpf|libelf|libz\.' loaded
}

@test "bpf: without the module auto takes it, says so once, and needs only two capabilities" {
	unload_module
	spawn prlimit --memlock=8388608 setpriv --bounding-set=-all,+bpf,+perfmon \
		nsdump-read --follow --text >events 2>warnings
	wait_until has_dumped $!
	grep -q lttng_statedump_end events || fail "$(<warnings)"
	mark seen
	wait_until grep -q 'nsdump_rename .*name="seen"' events
	grep -q 'nsdump_stream_start .*source="bpf"' events
	assert_matches "$(<warnings)" $'^nsdump-read: using BPF[^\n]*not loaded[^\n]*modprobe[^\n]*$'
	run env PATH=/none "$NSDUMP_BUILD/bin/nsdump" check
	assert_contains "$output" 'BPF stands in for it'
}

@test "bpf: what stands in its way is named, beside what stands in the module's" {
	unload_module
	run -1 as_nobody nsdump-read --follow
	assert_matches "$output" 'needs the module or BPF: .*not loaded.*may not load BPF.*run as root'
	run -0 --separate-stderr unshare --mount sh -c \
		'mount -t tmpfs none /sys/kernel/btf && nsdump-read --text'
	assert_matches "$stderr" 'using /proc.*not loaded.*CONFIG_DEBUG_INFO_BTF'
	run -1 unshare --mount sh -c 'mount --bind /dev/null /usr/lib/*/libbpf.so.1 &&
		nsdump-read --source=bpf'
	assert_matches "$output" 'libbpf.so.1.*install libbpf1'
}
