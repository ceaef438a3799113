# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 5.10 6.1 6.12 newest debug
# soak: cloud
# bpf: 5.10 6.1 6.12 newest
# How processes end. The truth is what wait4(), the cgroup and the kernel's log say.

load ../lib/guest

LIMITED=/sys/fs/cgroup/endings

play_endings() {
	rm -f capture warnings
	mkdir "$LIMITED"
	echo 8M >"$LIMITED/memory.max"
	spawn nsdump-read --source="$SOURCE" --follow >capture
	follower=$!
	spawn nsdump log --source="$SOURCE" --follow --json >followed 2>warnings
	logger=$!
	wait_until test -s capture
	wait_until grep -q following warnings
	"$WORKLOADS/ids-endings" "$LIMITED" >truth
	kill -TERM "$follower" "$logger"
	wait "$follower"
	wait "$logger"
	cp "$LIMITED/memory.events" .
	rmdir "$LIMITED"
	/run/busybox dmesg -c >kernel.log
}

# The newest kernels can preempt a BPF program and skip its next run, which the tools count.
has_counted_loss() {
	[[ $SOURCE == bpf ]] &&
		{ grep -q 'were lost' warnings || (($(nsdump info capture --json | jq .lost_events))); }
}

setup_file() {
	prepare_source
	cd "$BATS_FILE_TMPDIR" || return
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	for _ in 1 2 3; do
		play_endings
		has_counted_loss || break
	done
	# For each process, what wait4() said and the last record of its end.
	nsdump-read --json -i capture | grep sched_process_exit >exits
	jq -n --slurpfile exits exits '[inputs | .pid as $pid |
		{truth: ., ours: ($exits | map(select(.pid == $pid and .flags % 2 == 1)) | last)}]' \
		truth >pairs
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# refute_pairs CONDITION
refute_pairs() {
	assert_equal "$(jq -c "length, (.[] | select($1))" pairs)" 28
}

@test "the status is the one that the parent gets, with the bit for a core dump" {
	refute_pairs '.ours.exit_code != .truth.status'
	assert_equal "$(jq -c '.[:5] | map(.ours.exit_code)' pairs)" '[768,11,134,9,9]'
}

@test "an OOM kill is told from another SIGKILL" {
	assert_equal "$(jq '.[].ours | select(.flags == 3) | .pid' pairs)" \
		"$(sed -n 's/.*out of memory: Killed process \([0-9]*\).*/\1/p' kernel.log | uniq)"
	assert_contains "$(<memory.events)" 'oom_kill 2'
	assert_equal "$(jq -c '.[3:6] | map(.ours.flags)' pairs)" '[5,3,3]'
}

@test "a process's end has its peak memory, and the CPU time of all its threads" {
	refute_pairs '.ours.peak_memory != .truth.peak_memory'
	# The parent's figure also has the rest of the exit. Ours may be off by a tick.
	refute_pairs '.ours.cpu_time > .truth.cpu_time + 1e7'
	# Without CONFIG_SCHED_INFO, the time before a process's first tick cannot be known.
	[[ ! -e /proc/self/schedstat ]] || refute_pairs '.ours.cpu_time == 0'
	refute_pairs '.truth.name == "works" and (.ours.cpu_time < 3e8 or .ours.peak_memory < 16e6)'
}

@test "log has one exit for each process, as wait4() saw it, live and from a capture" {
	local file

	nsdump log --json -i capture >logged
	for file in followed logged; do
		assert_equal "$(jq -c 'select(.event == "exit" and .ancestors[0].name == "ids-endings") |
			[.pid, .name, (.signal // .exit_status * 256) + (if .core_dumped then 128 else 0 end),
			 .peak_memory // .peak_memory_bound, .oom_killed]' "$file")" \
			"$(jq -c '[.pid, .name, .status, .peak_memory, (.name | test("runs?-out"))]' truth)"
	done
	assert_equal "$(jq -r 'select(.name == "fails") | .cmdline' followed)" \
		"$WORKLOADS/ids-endings $LIMITED"
}

@test "a peak from before an exec is only a bound" {
	assert_equal "$(jq -c 'select(.event == "exit" and .ancestors[0].name == "ids-endings" and
		.peak_memory == null) | [.name, .peak_memory_bound > 7e6]' followed)" '["stays-small",true]'
}

@test "log --follow prints while it runs, and waits for a container that is still to come" {
	local logger

	spawn nsdump log --source="$SOURCE" --follow --failed --ns late >lines 2>warnings
	logger=$!
	wait_until grep -q following warnings
	/run/busybox false || true
	unshare --pid --fork --uts /run/busybox sh -c \
		'echo late >/proc/sys/kernel/hostname; exec /run/busybox sh -c "exit 7" "$0"' $'\e[2J' || true
	wait_until test -s lines
	assert_matches "$(<lines)" '^[-0-9]+ [0-9:.]+  exit   late +[0-9]+/1 +/run/busybox sh -c exit 7 \\x1b\[2J  -> exit 7 after [^/]*$'
	kill -INT "$logger"
	wait "$logger"
}

@test "who and tree -a show what /proc does" {
	local pid ids

	spawn unshare --pid --fork setpriv --reuid=65534 sleep 1000 1
	wait_until pgrep -xf 'sleep 1000 1' >pid
	pid=$(<pid)
	ids=$(awk '$1 == "NSpid:" { print $2 "," $3 }' "/proc/$pid/status")
	assert_equal "$(nsdump who --source="$SOURCE" --json "$pid" | jq -c '.tasks[] |
		[.ids, .cmdline, .uid, .ancestors[0].name, .ancestors[-1].pid, .end_time]')" \
		"[[$ids],\"sleep 1000 1\",65534,\"unshare\",1,null]"
	assert_contains "$(nsdump tree --source="$SOURCE" -a --no-kernel)" "sleep $pid/1 sleep 1000 1"
}
