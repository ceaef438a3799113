#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The two boots of ../power-cut.bats. $NSDUMP_SHARE/count has each mark's number and uptime.

load ../../../lib/guest
load ../../../lib/record
load ../../../lib/record-journal

setup() {
	work=$BATS_TEST_TMPDIR journal=/mnt/journal
	cd "$work" || return
	prepare_to_record
	load_ext4
	load_stock_module drivers/block/virtio_blk
	wait_until test -b /dev/vda
	mount /dev/vda /mnt
}

@test "before: it records until the power goes" {
	cp /proc/sys/kernel/random/boot_id "$NSDUMP_SHARE/"
	start_journal -F 99 --segment 7s
	mkdir image
	cp "$SPIN-a" image/spin
	boxed old --bind image / /spin 200
	for ((count = 1; ; count++)); do
		mark "$count."
		read -r uptime _ </proc/uptime
		echo "$count ${uptime/./}" >>"$NSDUMP_SHARE/count"
		pause 0.2
	done
}

@test "after: all but the last seconds is there, and the boots are told apart" {
	local -a times

	while read -r count uptime; do
		times[count]=$uptime
	done <"$NSDUMP_SHARE/count"
	assert_marks 1.
	grep -o 'mark-[0-9]*' log | uniq | cut -c 6- >kept
	kept=$(wc -l <kept)
	assert_equal "$(<kept)" "$(seq "$kept")"
	lost=$((times[-1] - ${times[kept]:-${times[-1]}}))
	echo "# the cut cost $((lost * 10)) ms; $kept of ${#times[@]} marks were kept" >&3
	((lost <= 1000))

	start_journal -F 99
	mkdir image
	cp "$SPIN-b" image/spin
	boxed new --bind image / /spin 200
	mark rebooted
	wait_until journal_names 'new;spin' spin_b
	stop_journal
	assert_marks 1. "$kept." rebooted
	assert_matches "$(<warnings)" 'nothing was recorded from .* booted again'
	fold_journal
	assert_named 'old;spin' spin_a
	assert_named 'new;spin' spin_b
	nsdump who -i "$journal" --from host --json 1 >inits
	assert_equal "$(jq '.tasks | length' inits)" 2
	assert_equal "$(jq -r '.tasks[].boot_id' inits | sort)" \
		"$(sort "$NSDUMP_SHARE/boot_id" /proc/sys/kernel/random/boot_id)"
}
