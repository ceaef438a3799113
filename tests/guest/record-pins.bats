#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# full: 6.1
# boot: counted --icount
# shellcheck disable=SC2154
# A recording keeps no mount that it does not need, and no file system can hold it up.

load ../lib/guest
load ../lib/record

setup_file() {
	prepare_to_record
	load_stock_module drivers/block/loop crypto/crc32c_generic lib/crc16 fs/{mbcache,jbd2/jbd2,ext4/ext4}
	truncate -s 16M "$BATS_FILE_TMPDIR/disk"
	mkdir "$BATS_FILE_TMPDIR/content"
	cp "$SPIN-a" "$SPIN-b.so" "$BATS_FILE_TMPDIR/content"
	mkfs.ext4 -q -d "$BATS_FILE_TMPDIR/content" "$BATS_FILE_TMPDIR/disk"
}

setup() {
	work=$BATS_TEST_TMPDIR
	cd "$work" || return
	cp "$BATS_FILE_TMPDIR/disk" .
	mkdir volume image
	loop=$(losetup --find --show disk)
	mount_volume
}

cleanup() {
	fsfreeze --unfreeze "$work/volume" 2>/dev/null || true
	kill_spawned
	/run/busybox umount -l "$work/volume" 2>/dev/null || true
	losetup -d "$loop"
}

mount_volume() {
	/run/busybox mount -t ext4 "$loop" volume
}

volume_is_gone() {
	[[ ! -d /sys/fs/ext4/${loop##*/} ]]
}

# With the recorder stopped, its holds last 5 seconds: a name shows that this took less.
@test "a volume that a container never used goes with its umount, while its program is held" {
	cp "$SPIN-b" image/spin
	start_recording
	kill -STOP "$recorder"
	unshare --mount --pid --fork /run/busybox chroot image /spin 20
	rm image/spin
	/run/busybox umount volume
	wait_until volume_is_gone
	kill -CONT "$recorder"
	e2fsck -n "$loop"
	stop_recording
	fold_capture
	sed -i 's/^host;pid:[^;]*;/host;/' folded
	assert_named spin spin_b
}

@test "a library that was loaded before the recording keeps nothing busy once it is unloaded" {
	mkfifo orders
	exec 7<>orders
	spawn "$PROGRAMS/plugin" volume/spin-b.so <orders >said
	wait_until test -s said
	start_recording
	echo >&7
	wait_until grep -q unloaded said
	/run/busybox umount volume
	volume_is_gone
	stop_recording
}

@test "a chroot whose program is saved can be unmounted at once, each time" {
	start_recording
	/run/busybox chroot volume /spin-a 40
	wait_until is_named spin-a spin_a
	for _ in {1..8}; do
		/run/busybox sh -ec 'chroot volume /spin-a 20; umount volume'
		mount_volume
	done
	stop_recording
}

@test "the recorder and its idle helpers have no descriptor of any container" {
	local links

	cp "$JIT" image/jit
	start_recording
	for _ in {1..5}; do
		boxed brief --bind image / --tmpfs /tmp /jit 10 jit_one
	done
	spawn boxed lasting --bind image / --tmpfs /tmp /jit 1000000 jit_two
	wait_until is_named 'lasting;jit' jit_two
	links=$(find "/proc/$recorder/fd" -type l -printf '%l\n')
	assert_contains "$links" /dev/nsstatedump
	assert_equal "$(grep -vE '^(/dev/|/memfd:|/proc|/sys/|socket:|pipe:|anon_inode:)|/messages$' \
		<<<"$links" | grep -v "^$(readlink "/proc/$recorder/fd/1")$")" ''
	stop_recording
	fold_capture
	assert_named 'brief;jit' jit_one
}

@test "a container that was idle until its last moment is named, and so is its JIT's code" {
	cp "$SPIN-b" image/spin
	cp "$JIT" image/jit
	spawn boxed sleeper --bind image / /spin 0
	wait_until pgrep -x spin >pid
	kill -STOP "$(<pid)"
	start_recording
	kill -STOP "$recorder"
	kill -CONT "$(<pid)"
	boxed jit --bind image / --tmpfs /tmp /jit 40 jit_one
	kill -KILL "$(<pid)"
	wait "${spawned[0]}" || true
	rm image/spin image/jit
	kill -CONT "$recorder"
	stop_recording
	fold_capture
	assert_named 'sleeper;spin' spin_b
	assert_named 'jit;jit' jit_one
}

@test "a deleted program that ends on a frozen file system costs no sample, and no stop waits" {
	start_recording
	kill -STOP "$recorder"
	spawn volume/spin-a 0
	wait_until pgrep -x spin-a >pid
	rm volume/spin-a
	fsfreeze --freeze volume
	kill -KILL "$(<pid)"
	wait "$(<pid)" || true
	kill -CONT "$recorder"
	"$SPIN-b" 40
	wait_until is_named spin-b spin_b
	kill "$recorder"
	wait "$recorder"
	assert_contains "$(<messages)" ' 0 lost'
	assert_named spin-a spin_a
}

@test "an output that takes nothing costs no sample and holds up no stop, and is whole later" {
	spawn nsdump record --source=module -o volume/capture --ready-file ready 2>messages
	recorder=$!
	wait_until is_ready
	fsfreeze --freeze volume
	"$SPIN-b" 100
	kill "$recorder"
	wait "$recorder"
	fsfreeze --unfreeze volume
	assert_matches "$(<messages)" ' 0 lost.*nsdump-writer stays'
	wait_until flock -n volume/capture true
	cp volume/capture .
	assert_equal "$(nsdump info -i capture --json | jq .complete)" true
	is_named spin-b spin_b
}
