#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# boot: many --cpus 16 --append maxcpus=1
# shellcheck disable=SC2154
# What is sampled, what is not, and whether the cures that messages name work. The guest starts with
# one of its 16 CPUs online.

load ../lib/guest
load ../lib/record

KERNEL=/proc/sys/kernel

setup_file() {
	prepare_to_record
}

setup() {
	work=/tmp/sampling
	mkdir -m 777 "$work"
	cd "$work" || return
	restore=()
	ulimit -l 8192
}

cleanup() {
	local i

	for ((i = ${#restore[@]} - 2; i >= 0; i -= 2)); do
		echo "${restore[i + 1]}" >"${restore[i]}"
	done
	cd / && rm -rf "$work"
}

# change FILE VALUE: until the test ends.
change() {
	restore+=("$1" "$(<"$1")")
	echo "$2" >"$1"
}

switch_cpu() {
	change "/sys/devices/system/cpu/cpu$1/online" "$2"
}

# field COMMAND NAME: from that command's JSON about the capture.
field() {
	[[ $(nsdump "$1" -i capture --json 2>/dev/null) =~ \"$2\":\ \"?([-a-z0-9]+) ]] &&
		echo "${BASH_REMATCH[1]}"
}

says() {
	[[ $(<messages) == *"$1"* ]]
}

@test "a CPU that comes online, or leaves and returns, is sampled, and the gap is counted" {
	start_recording -F 199 --no-hold
	switch_cpu 1 1
	spawn taskset 2 "$SPIN-a" 0
	spinner=$!
	wait_until is_named spin-a spin_a
	kill "$spinner"
	# Unseen, so that only the state of its events can tell.
	kill -STOP "$recorder"
	switch_cpu 1 0
	switch_cpu 1 1
	spawn taskset 2 "$SPIN-b" 0
	spinner=$!
	kill -CONT "$recorder"
	wait_until is_named spin-b spin_b
	kill "$spinner"
	stop_recording
	assert_equal "$(field report event)" cpu-clock
	assert_contains "$(<messages)" 'CPU 1 came online'
	assert_contains "$(<messages)" " $(field info lost_samples) samples lost"
	(($(nsdump-read -i capture --text | grep -c 'nsdump_lost .*kind="\?samples.* cpu=1') >= 2))
}

@test "a user's rings fit what may be locked, for all CPUs and for own tasks" {
	change $KERNEL/perf_event_mlock_kb 516
	switch_cpu 1 1
	for paranoid in 2 0; do
		change $KERNEL/perf_event_paranoid $paranoid
		as_nobody prlimit --memlock=65536 nsdump record -F 199 -o capture -- \
			taskset 2 "$SPIN-a" 40 2>messages || fail "$(<messages)"
		fold_capture
		assert_named spin-a spin_a
		change $KERNEL/perf_event_mlock_kb 132
	done
	change $KERNEL/perf_event_mlock_kb 0
	run -1 as_nobody prlimit --memlock=0 nsdump record -o capture -- true
	assert_contains "$output" "raise 'ulimit -l'"
	run -0 as_nobody prlimit --memlock=1000000 nsdump record -o capture -- true
}

@test "a user's own tasks are followed onto a new CPU, if there is memory for its rings" {
	change $KERNEL/perf_event_paranoid 2
	run -0 as_nobody prlimit --memlock=65536 nsdump record -o capture -- true
	assert_contains "$output" "offline now will not be sampled; raise 'ulimit -l'"
	mkfifo -m 666 go
	spawn as_nobody nsdump record -F 199 -o capture --ready-file ready \
		-- sh -c "read _ <go; taskset -c 9 $SPIN-a 40" 2>messages
	recorder=$!
	wait_until test -e ready
	switch_cpu 9 1
	echo >go
	wait "$recorder" || fail "$(<messages)"
	fold_capture
	assert_named spin-a spin_a
}

@test "a chain at the kernel's limit is marked as cut, until the limit is raised" {
	nsdump record -F 199 --call-graph fp -o capture -- "$PROGRAMS/deep" 300 2>messages
	fold_capture
	assert_contains "$(<folded)" 'host;deep;[truncated];descend;'
	assert_contains "$(<fold-messages)" 'raise kernel.perf_event_max_stack'
	(($(field report cut_samples) > 0))
	change $KERNEL/perf_event_max_stack 400
	nsdump record -F 199 --call-graph fp -o capture -- "$PROGRAMS/deep" 300 2>messages
	fold_capture
	assert_matches "$(<folded)" ';main(;descend){301} '
	refute_contains "$(<fold-messages)" 'raise kernel.perf_event_max_stack'
}

@test "a stall is not blamed on the frequency" {
	randomize_addresses
	start_recording -F 131 --call-graph dwarf,61440
	kill -STOP "$recorder"
	run -124 timeout 2 "$SPIN-a" 0
	kill -CONT "$recorder"
	wait_until says 'while the recorder was held up'
	stop_recording
	assert_matches "$(<messages)" '[0-9]+ samples lost'
	refute_contains "$(<messages)" 'lower -F'
}

@test "near the kernel's highest rate, throttling is named, with a frequency that avoids it" {
	change $KERNEL/perf_event_max_sample_rate 1000
	start_recording -F 1000
	spawn "$SPIN-a" 0
	wait_until says 'lower -F to 250'
	stop_recording
	nsdump record -F 250 -o capture -- "$SPIN-b" 40 2>messages
	refute_contains "$(<messages)" 'paused'
}

has_paused_idle() {
	fold_capture && [[ $(<folded) == *'[idle];[idle];[no tick] '* ]]
}

@test "the time in which the kernel throttles an idle CPU counts as idle, without advice" {
	switch_cpu 1 1
	change $KERNEL/perf_event_max_sample_rate 1000
	start_recording -F 199
	wait_until has_paused_idle
	stop_recording
	refute_contains "$(<messages)" 'lower -F'
}

@test "an event that takes no samples is noticed" {
	LD_PRELOAD=$PROGRAMS/mute.so ASAN_OPTIONS=verify_asan_link_order=0 start_recording
	wait_until says 'takes no samples'
	stop_recording
}

@test "a switch that silences the module's probe during a recording is named" {
	start_recording -F 99
	change $KERNEL/ftrace_enabled 0
	wait_until says "run 'echo 1 >$KERNEL/ftrace_enabled'"
	stop_recording
}

@test "a low limit of descriptors is named, and the limit that is advised is enough" {
	run -1 prlimit --nofile=10 nsdump record -o capture -- true
	assert_contains "${lines[-1]}" "Too many open files; raise 'ulimit -n' above 10"
	[[ $output =~ "raise 'ulimit -n' to "([0-9]+) ]] || fail "$output"
	run -0 prlimit --nofile="${BASH_REMATCH[1]}" nsdump record -F 199 -o capture -- "$SPIN-a" 40
	refute_contains "$output" ulimit
	refute_contains "$output" missed
	fold_capture
	assert_named spin-a spin_a
}

@test "check's cures for sampling and kernel symbols work, and root is not told to be root" {
	local nsdump=$NSDUMP_BUILD/bin/nsdump

	show_kernel_names
	change $KERNEL/perf_event_paranoid 2
	run -0 as_nobody env PATH=/none "$nsdump" check --json
	assert_matches "$output" "only your own processes[^}]*'sysctl kernel.perf_event_paranoid=0'"
	run -0 setpriv --bounding-set=-all env PATH=/none "$nsdump" check --json
	assert_matches "$output" "only your own processes[^}]*all of root's capabilities"
	change $KERNEL/perf_event_paranoid 0
	run -0 as_nobody env PATH=/none "$nsdump" check --json
	assert_contains "$output" 'all CPUs can be sampled'
	change $KERNEL/kptr_restrict 2
	run -0 env PATH=/none "$nsdump" check --json
	assert_contains "$output" "\"cure\": \"run 'sysctl kernel.kptr_restrict=1'\""
	change $KERNEL/kptr_restrict 1
	run -0 env PATH=/none "$nsdump" check --json
	refute_contains "$output" kallsyms
	hide_kernel_names
}
