#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.1 6.12
# shellcheck disable=SC2154
# Time off the CPU and other events, on two CPUs, in each way that the recorder can run.

load ../../lib/guest
load ../../lib/record
load ../../lib/record-journal
load ../../lib/waits

CPU1=/sys/devices/system/cpu/cpu1/online

setup_file() {
	prepare_to_record
	make_slow_disk
}

setup() {
	work=$BATS_TEST_TMPDIR journal=$BATS_TEST_TMPDIR/journal
	cd "$work" || return
	cp "$LOCAL_PROGRAMS/waits" .
}

cleanup() {
	[[ ! -d $work/disk ]] || /run/busybox fsfreeze --unfreeze "$work/disk" 2>/dev/null || true
	kill_spawned
	echo 1 >"$CPU1"
	[[ ! -d $work/disk ]] || /run/busybox umount -l "$work/disk"
}

# has_folded EXTENDED-REGEX MICROSECONDS: for waiting until the capture has so much.
has_folded() {
	fold_capture --event off-cpu && (($(sum_folded "$1") >= $2))
}

@test "off-cpu: without the module, in a PID namespace, a sleep has its length and its inner id" {
	unshare --pid --fork --mount-proc nsdump record --source=procfs --off-cpu -F 199 \
		--only-command -o capture -- sleep 1.5 2>messages || fail "$(<messages)"
	fold_capture --event off-cpu
	assert_near "$(sum_folded '^host;sleep;.*;__libc_start_main;.*nanosleep;.*\[sleeping\] ')" 1500000 3
	assert_equal "$(grep -cvE '^host;(sleep|nsdump);' folded)" 0
}

@test "off-cpu: frame pointers and saved stacks are unwound too" {
	spawn ./waits naps 1 20000
	napper=$!
	nsdump record --off-cpu -F 199 --call-graph dwarf -p "$napper" -d 0.5 -o capture 2>messages
	has_folded ';start_thread;nap;usleep;.*\[sleeping\] ' 200000 || fail "$(cat messages folded)"
	nsdump record --off-cpu -F 199 --call-graph fp -p "$napper" -d 0.5 -o capture 2>messages
	has_folded ';clock_nanosleep;.*\[sleeping\] ' 200000 || fail "$(cat messages folded)"
}

@test "off-cpu: a kernel's lock is told from its disk, and from a frozen file system" {
	load_stock_module lib/crc16 crypto/crc32c_generic fs/mbcache fs/jbd2/jbd2 fs/ext4/ext4
	mkdir disk
	mke2fs -q -F -t ext4 -b 4096 -E nodiscard -O ^has_journal "$SLOW_DISK" 16M
	/run/busybox mount "$SLOW_DISK" disk
	start_recording --off-cpu -F 199
	spawn ./waits queue disk/file
	wait_until has_folded ';append;.*\[disk\] ' 1000000
	lock=$(sum_folded ';append;.*\[lock\] ') disk=$(sum_folded ';append;.*\[disk\] ')
	# Two wait for the one that is writing.
	((lock > disk)) || fail "$lock and $disk: $(grep append folded)"
	kill $!
	/run/busybox fsfreeze --freeze disk
	spawn /run/busybox touch disk/other
	wait_until has_folded '^host;busybox;.*\[disk\] ' 1000000
	stop_recording
}

@test "off-cpu: waits and events on a CPU that comes online are recorded" {
	echo 0 >"$CPU1"
	start_recording --off-cpu -F 199 -e cpu-clock,context-switches
	echo 1 >"$CPU1"
	spawn taskset 2 ./waits naps 1 20000
	wait_until has_folded ';start_thread;nap;usleep;.*\[sleeping\] ' 1000000
	stop_recording
	fold_capture --event context-switches
	(($(sum_folded ';start_thread;nap;usleep;') > 0)) || fail "$(cat messages folded)"
}

@test "off-cpu: thousands of threads are all counted, and none is lost" {
	spawn ./waits naps 3000 900000000
	napper=$!
	wait_until grep -q 'Threads:.3001' "/proc/$napper/status"
	nsdump record --off-cpu -F 19 -p "$napper" -d 1 -o capture 2>messages || fail "$(<messages)"
	assert_contains "$(<messages)" ' 0 lost'
	fold_capture --event off-cpu
	assert_near "$(sum_folded ';start_thread;nap;usleep;')" $((3000 * $(sum_folded ';main;pause;'))) 25
}

@test "off-cpu: each window of a journal has its part of a long wait" {
	spawn ./waits park lock
	start_journal --off-cpu --segment 2s
	journal_has_waited() {
		fold_journal --wait lock && (($(sum_folded ';in_mutex;') >= 9000000))
	}
	wait_until journal_has_waited
	stop_journal
	fold_journal --wait lock --since end-6s --until end-5s
	assert_equal "$(sum_folded ';start_thread;in_mutex;')" 1000000
}

@test "off-cpu: top shows threads on locks in every interval, and other events as a rate" {
	spawn boxed parked --ro-bind / / --tmpfs /mnt "$work/waits" park /mnt/lock
	wait_until is_parked
	run -0 nsdump top --batch --wait lock --ns parked -n 3 -d 2
	(($(grep -cE '^ +(29[0-9]|30[0-9])\.[0-9] +lock .* parked$' <<<"$output") >= 2)) || fail "$output"
	spawn ./waits naps 1 50000
	run -0 nsdump top --batch -e syscalls:sys_enter_clock_nanosleep --pid $! -n 2 -d 2
	assert_matches "$output" $'RATE/S .*\n +(1[0-9]|2[01]) .* waits'
}

@test "off-cpu: a sweeper that dies or hangs is replaced, and no time is lost" {
	spawn ./waits park lock
	wait_until is_parked
	start_recording --off-cpu -F 199
	has_other_sweeper() {
		[[ $(pgrep -P "$recorder" -x nsdump-waits -r R,S) != @(|"$1") ]]
	}
	for signal in KILL STOP; do
		sweeper=$(pgrep -P "$recorder" -x nsdump-waits -r R,S)
		kill "-$signal" "$sweeper"
		wait_until has_other_sweeper "$sweeper"
	done
	stop_recording
	assert_contains "$(<messages)" 'counted late, because the process nsdump-waits died'
	fold_capture --wait lock
	[[ $(nsdump report -i capture --event off-cpu --json 2>/dev/null) =~ \"duration\":\ ([0-9]+) ]]
	assert_near "$(sum_folded ';start_thread;in_mutex;')" $((BASH_REMATCH[1] / 1000)) 5
}

@test "off-cpu: a user is told what is lacking" {
	run -1 as_nobody nsdump record --off-cpu -o - -- true
	assert_contains "$output" 'cannot record time off the CPU: this user may not load BPF programs'
}
