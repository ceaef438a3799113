#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# full: 6.1
# soak: debug
# boot: counted --icount
# shellcheck disable=SC2154,SC2016
# nsdump record as a process that scripts drive: its start, its stop, its file and its counts.

load ../lib/guest
load ../lib/record

setup_file() {
	prepare_to_record
}

setup() {
	work=$BATS_TEST_TMPDIR
	cd "$work" || return
}

cleanup() {
	[[ -z ${paranoid:-} ]] || echo "$paranoid" >/proc/sys/kernel/perf_event_paranoid
	[[ -z ${mounted:-} ]] || /run/busybox umount -l "$mounted"
	rm -rf /tmp/nobody
}

# info FIELD: from the capture.
info() {
	[[ info.json -nt capture ]] || nsdump info -i capture --json >info.json 2>/dev/null
	[[ $(<info.json) =~ \"$1\":\ ?\"?([a-z0-9]+) ]] && echo "${BASH_REMATCH[1]}"
}

@test "a recording belongs to sudo's caller, keeps the last, and ends with its true counts" {
	echo earlier >capture
	SUDO_UID=1234 SUDO_GID=99 run -0 nsdump record --source=module -o capture -F 500 \
		--ready-fd 7 -- unshare --pid --fork "$SPIN-a" 40 7>ready
	assert_equal "$(stat -c '%a %u %g' capture) $(<capture.old) $(<ready)" '600 1234 99 earlier ready'
	assert_equal "$(info source) $(info complete)" 'module true'
	assert_matches "${lines[-1]}" \
		"^nsdump record: $(info samples) samples, $(info tasks) tasks, 0 lost, [0-9.]+ KiB in capture$"
	run -0 nsdump-read -i capture --text
	assert_contains "$output" 'frequency=500'
	run -0 nsdump list -i capture -o name,vpid,level,cmdline
	assert_matches "$output" "spin-a +1 +1 +$SPIN-a 40"
}

@test "only the recorder has a raised priority, and not if the user chose one" {
	local niceness='read -r -a mine </proc/$$/stat; read -r -a its </proc/$PPID/stat
		echo "${its[18]} ${mine[18]}"'

	assert_equal "$(nsdump record -F 9 -o capture -- bash -c "$niceness")" '-10 0'
	assert_equal "$(nice -n 3 nsdump record -F 9 -o capture -- bash -c "$niceness")" '3 3'
}

@test "a failed start says why, leaves no file, and leaves an earlier capture as it was" {
	echo earlier >capture
	run -1 nsdump record -o capture --ready-file ready -- ./missing
	assert_contains "$output" 'cannot run ./missing: No such file'
	run -1 nsdump record -o capture --ready-file ready --ns nobody-here -d 1
	assert_contains "$output" nobody-here
	assert_equal "$(echo capture* ready*) $(<capture)" 'capture ready* earlier'
}

@test "SIGINT, SIGTERM and SIGHUP finish the file, even when nobody reads stderr" {
	local signal

	mkfifo full
	exec 7<>full
	dd if=/dev/zero of=full oflag=nonblock bs=4096 2>/dev/null || true
	for signal in INT TERM HUP; do
		rm -f ready
		case $signal in
		INT) spawn nsdump record --source=module -o capture --ready-file ready 2>full ;;
		TERM) spawn nsdump record --source=module -o capture --ready-file ready >&- 2>&- ;;
		HUP) spawn nsdump record --source=module -o capture --ready-file ready 2> >(:) ;;
		esac
		recorder=$!
		wait_until is_ready
		kill "-$signal" -- "-$recorder"
		wait "$recorder"
		assert_equal "$signal $(info complete)" "$signal true"
	done
}

@test "after SIGKILL the capture is readable, with names" {
	start_recording -F 199
	"$SPIN-b" 40
	wait_until is_named spin-b spin_b
	kill -KILL "$recorder"
	wait "$recorder" || true
	assert_equal "$(info complete)" false
	is_named spin-b spin_b
}

@test "a full disk is an error, and what was written is readable" {
	mkdir disk
	mount -t tmpfs -o size=256k tmpfs disk
	mounted=$work/disk
	run -1 nsdump record --source=module -o disk/capture --call-graph dwarf -- "$SPIN-a" 0
	assert_contains "$output" 'cannot write disk/capture: No space left on device'
	cp disk/capture .
	assert_equal "$(info complete)" false
	(($(info tasks) > 10))
}

@test "--max-size stops the recording and bounds the file" {
	run -0 nsdump record --source=module -o capture --max-size 200K --call-graph dwarf -- "$SPIN-a" 0
	assert_contains "$output" 'reached --max-size'
	(($(stat -c %s capture) <= 200 * 1024))
	assert_equal "$(info complete)" true
}

@test "samples that did not fit while the recorder was stopped are counted" {
	# A stack at the very end of the address space would make the samples small.
	randomize_addresses
	start_recording --call-graph dwarf,61440
	kill -STOP "$recorder"
	"$SPIN-a" 130
	kill -CONT "$recorder"
	stop_recording
	(($(info lost_samples) > 0)) || fail "$(<messages)"
	assert_contains "$(<messages)" "$(info lost_samples) samples lost"
}

@test "--ns keeps the samples of one container and of the namespaces inside it" {
	mkfifo go
	spawn unshare --pid --fork --uts sh -c \
		"hostname chosen; : >named; read _ <go; unshare --pid --fork $SPIN-a 40"
	local container=$!
	wait_until test -e named
	start_recording --ns chosen
	echo >go
	"$SPIN-b" 40
	wait "$container"
	stop_recording
	fold_capture
	assert_equal "$(grep -vc '^host;chosen;' folded)" 0
	assert_matches "$(<folded)" 'host;chosen;pid:\[[0-9]+\];spin-a;[^0-9]*;spin_a '
}

@test "--ns leaves out all of other tasks but the names and ids of ancestors, and follows a restart" {
	local run=(unshare --pid --fork --uts sh -c)

	mkfifo go never
	spawn sh -c 'read _ <never' bystander-secret
	spawn sh -c '"$@"; true' ancestor-secret "${run[@]}" 'hostname chosen; : >named; read _ <go'
	wait_until test -e named
	start_recording --ns chosen
	echo >go
	wait "${spawned[1]}"
	"$SPIN-b" 10
	sh -c '"$@"; true' ancestor-secret "${run[@]}" "hostname chosen; $SPIN-a 40; true"
	"${run[@]}" 'hostname other; /bin/true other-secret'
	stop_recording
	run -0 nsdump-read -i capture --text
	assert_contains "$output" 'hostname chosen; : >named'
	assert_equal "$(grep -aE 'secret|spin-b|"other"|kthreadd' <<<"$output")" ''
	assert_matches "$(nsdump tree -i capture)" 'sh [0-9]+.*unshare [0-9]+.*chosen.*spin-a'
	fold_capture
	assert_named 'chosen;spin-a' spin_a
}

@test "-p keeps a process and its descendants, orphans too, and stops when it ends" {
	mkfifo go never orphan-done
	spawn sh -c 'read _ <never' bystander-secret
	spawn sh -c "read _ <go; ( ($SPIN-a 40; : >orphan-done) & ); : <orphan-done"
	spawn nsdump record --source=module -o capture --ready-file ready -p $! 2>messages
	wait_until test -e ready
	"$SPIN-b" 20
	echo >go
	wait "${spawned[2]}"
	assert_equal "$(nsdump-read -i capture --text | grep -aE 'secret|spin-b|kthreadd')" ''
	fold_capture
	assert_named spin-a spin_a
	assert_equal "$(grep -vcE '^host;(sh|spin-a);' folded)" 0
}

@test "--only-command keeps the command and its descendants, and --exit-status passes its status on" {
	spawn sh -c "while :; do $SPIN-b 5; done"
	run -3 nsdump record --source=module -o capture --only-command --exit-status \
		-- sh -c "unshare --pid --fork $SPIN-a 40; exit 3"
	assert_equal "$(nsdump-read -i capture --text | grep -aE 'spin-b|nsdump-helper')" ''
	fold_capture
	assert_matches "$(<folded)" 'host;pid:\[[0-9]+\];spin-a;[^0-9]*;spin_a '
	run -139 nsdump record -F 9 -o capture --exit-status -- sh -c 'kill -SEGV $$'
}

@test "a file system that never answers stalls neither other files nor the end" {
	load_stock_module fs/fuse/fuse
	mkdir stall
	spawn "$WORKLOADS/record-fuse" stall "$SPIN-a" >stalls
	mounted=$work/stall
	wait_until test -e stall/stuck
	start_recording -F 199
	stall/stuck 100
	wait_until test -s stalls
	"$SPIN-b" 40
	wait_until is_named spin-b spin_b
	stop_recording
	assert_equal "$(info complete)" true
	assert_missed "$work/stall/stuck" "$MISS_TIMEOUT"
	# Its samples waited in vain for an unwind table, and were kept.
	assert_matches "$(<messages)" "[0-9]+ samples have only frame pointers' callers"
	fold_capture
	assert_contains "$(<folded)" 'host;stuck;[truncated];'
}

@test "without the module or privilege, a user's own programs are sampled, and it says so once" {
	paranoid=$(</proc/sys/kernel/perf_event_paranoid)
	mkdir -m 777 /tmp/nobody
	cd /tmp/nobody
	work=$PWD
	echo 3 >/proc/sys/kernel/perf_event_paranoid
	run -1 as_nobody nsdump record -F 99 -d 1
	assert_contains "$output" 'kernel.perf_event_paranoid is 3'
	echo 2 >/proc/sys/kernel/perf_event_paranoid
	as_nobody nsdump record -o capture -- sh -c "$SPIN-a 40; true" 2>messages
	assert_equal "$(grep -c 'using /proc' messages) $(grep -c 'only your own' messages)" '1 1'
	fold_capture
	assert_named spin-a spin_a
}
