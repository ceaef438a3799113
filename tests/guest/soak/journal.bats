#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# boot: journal
# The real recorder through many rotations, on a small disk, and through a suspend's freezer.

load ../../lib/guest
load ../../lib/record
load ../../lib/record-journal

ROTATIONS=1000

setup_file() {
	prepare_to_record
	cp "$WORKLOADS/journal-churn" "$LOCAL_PROGRAMS"
}

setup() {
	work=$BATS_TEST_TMPDIR journal=$BATS_TEST_TMPDIR/journal
	cd "$work" || return
}

cleanup() {
	kill_spawned
	[[ ! -d $work/disk ]] || /run/busybox umount -l "$work/disk"
}

start_churn() {
	spawn "$LOCAL_PROGRAMS/journal-churn" stop >truth
	churn=$!
}

stop_churn() {
	touch stop
	wait "$churn"
}

@test "journal: samples and lifetimes add up across 1,000 seams, under container churn" {
	start_journal -F 99 --segment 0.1s
	start_churn
	find_newest
	last=$((newest + ROTATIONS))
	until has_segment "$last"; do
		kill -0 "$recorder"
		pause 2
	done
	stop_churn
	stop_journal
	assert_contains "$(<messages)" ' 0 lost'
	assert_whole
	/usr/bin/python3 "$BATS_TEST_DIRNAME/journal-seams.py" "$journal" truth "$recorded" >&3
}

# Prints the objects that have this name in them.
objects_with() {
	local file

	for file in "$journal"/nsdump-symbols/*; do
		! zstd -dcq "$file" | grep -aq "$1" || echo "$file"
	done
}

@test "journal: a forgotten program's symbols leave the disk, and it is named when it comes back" {
	mkdir image
	cp "$SPIN-b" image/spin
	spawn "$WORKLOADS/demo-busy" clock 5
	start_journal -F 199 --segment 0.5s --keep 8s
	for name in first second third; do
		boxed $name --bind image / /spin 40
		[[ $name != third ]] || rm image/spin
		wait_until journal_names "$name;spin" spin_b
		assert_named "$name;spin" spin_b
		object=$(objects_with spin_b)
		[[ -f $object ]] || fail "not one object: $object"
		wait_until test ! -e "$object"
	done
	stop_journal
}

# Keeps the least that was ever free in $least, in blocks.
has_turned_over() {
	local free

	free=$(stat -f -c %a disk)
	least=$((free < least ? free : least))
	has_segment "$1" && ! compgen -G "$journal/$(printf %010d "$1")_*" >/dev/null
}

@test "journal: a disk that is smaller than --max-size is never filled, and has the newest" {
	load_stock_module drivers/block/loop
	load_ext4
	mkdir disk
	truncate -s 5M image
	mkfs.ext4 -q -b 4096 -N 1024 -O ^has_journal -m 0 image
	mount -o loop image disk
	head -c 3M /dev/zero >disk/other
	journal=$work/disk/journal least=1000000
	start_journal -F 499 --segment 0.2s
	start_churn
	wait_until has_turned_over 50
	mark last
	stop_churn
	stop_journal
	# It stops growing at a twentieth.
	((least * 40 >= $(stat -f -c %b disk))) || fail "only $least blocks were left"
	refute_contains "$(<messages)" pauses
	assert_marks last
	fold_journal
	assert_equal "$(grep ';churn-' folded | grep -v 'in kernel' | grep -c 'unknown in')" 0
	grep -q ';work_odd ' folded
}

# The guest does not wake from a real suspend. This is its first stage, in which the clocks run on.
@test "journal: the recorder lets a suspend freeze it, and goes on afterwards" {
	start_journal -F 199
	mark awake
	echo freezer >/sys/power/pm_test
	echo freeze >/sys/power/state
	echo none >/sys/power/pm_test
	"$SPIN-a" 100
	mark again
	wait_until journal_names spin-a spin_a
	stop_journal
	assert_marks awake again
	# The kernel spins for five seconds meanwhile, which is more samples than a buffer holds.
	read_info
	assert_equal "${info[samples]} ${info[lost_events]}" "$recorded 0"
	assert_contains "$(<messages)" " ${info[lost_samples]} samples lost"
}
