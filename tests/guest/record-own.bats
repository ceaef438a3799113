#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# soak: 6.1 debug
# shellcheck disable=SC2154,SC2016
# The recorder's own processes are one row in views, and no other process joins them.

load ../lib/guest
load ../lib/record

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	prepare_to_record
	cp "$SPIN-a" nsdump-mimic
	# The command has a name like a helper's, and `sleep` is a child from before the recorder.
	sh -c 'sleep 600 >/dev/null 2>&1 3>&- & echo $! >sleeper; echo $$ >recorder
		exec nsdump record --source=module -F 999 -o capture -- ./nsdump-mimic 300'
	kill "$(<sleeper)"
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# Prints the samples of the recorder and its helpers, from the view that keeps tasks apart.
own_samples() {
	nsdump report -i capture --sort tid,name |
		awk '$6 ~ /^nsdump/ && $6 != "nsdump-mimic" { sum += $3 } END { print sum }'
}

@test "own processes: list and a report by thread show each of them" {
	assert_contains "$(nsdump list -i capture)" nsdump-writer
	assert_matches "$(nsdump report -i capture --sort tid,name)" 'nsdump-(helper|parser)'
}

@test "own processes: report and tree have one row with all their samples" {
	local own

	own=$(own_samples)
	for view in "report --sort pid,name" tree; do
		# shellcheck disable=SC2086
		nsdump $view -i capture >"${view%% *}"
		assert_equal "$(grep -oE 'nsdump-(helper|parser|writer|names|mimic)' "${view%% *}" | sort -u)" nsdump-mimic
	done
	assert_contains "$(<tree)" "sleep $(<sleeper)"
	# Until its exec, the command has the recorder's name.
	own=$((own - $(awk -v "pid=$(<recorder)" '$6 == "nsdump" && $4 != pid { n += $3 } END { print n + 0 }' report)))
	assert_equal "$(awk -v "pid=$(<recorder)" '$4 == pid { print $3 }' report)" "$own"
	assert_equal "$(awk -v "pid=$(<recorder)" '$NF == pid { print $1 }' tree)" "$own"
}

@test "own processes: folded stacks have one task with all their samples" {
	nsdump export -i capture --format folded >stacks
	assert_equal "$(cut -d ';' -f 2 stacks | grep ^nsdump | sort -u | xargs)" "nsdump nsdump-mimic"
	assert_equal "$(awk '/^host;nsdump;/ { sum += $NF } END { print sum }' stacks)" "$(own_samples)"
}

@test "own processes: their user stacks are one frame, and none of their files is saved" {
	nsdump export -i capture --format folded >stacks
	assert_matches "$(<stacks)" 'host;nsdump;\[recorder\][; ]'
	assert_matches "$(<stacks)" 'host;nsdump-mimic;.*spin_a'
	refute_contains "$(grep nsdump-mimic stacks)" '[recorder]'
	refute_contains "$(nsdump-read -i capture --text | grep '^[^"]*nsdump_file:')" /bin/nsdump
}

@test "own processes: --own-stacks names their functions" {
	nsdump record --source=module -F 999 --own-stacks -o own -- ./nsdump-mimic 100
	nsdump export -i own --format folded >stacks
	assert_matches "$(<stacks)" 'host;nsdump;.*;recorder_step;'
	refute_contains "$(<stacks)" '[recorder]'
}
