#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# nsdump diff, on seeded workloads whose true cores are known.

load ../lib/common
load ../lib/symbols
load ../lib/workload

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	workload old 1 100 30
	workload same 2 100 30
	workload brief 3 250 2
	workload new 4 100 30:parse=0.8,vacuum=0,retry=0.1,small_4=0.02,small_9=0.03,small_14=0.002
	workload spike 5 100 20 10:retry=1.5 10
}

setup() {
	begin
	cp "$BATS_FILE_TMPDIR"/{old,same,brief,new,spike} .
	export TZ=UTC
}

# changed OPTION...: the functions that changed, with the change to the nearest tenth.
changed() {
	nsdump diff --json "$@" | jq -r '[.rows[] | select(.self.significant) |
		"\(.namespace):\(.function)=\(.self.change * 10 | round | . / 10 + 0)"] | join(" ")'
}

@test "equal workloads show no change, across a restart, a new build, lengths and frequencies" {
	assert_equal "$(changed old same)$(changed old brief)$(changed brief same)" ""
	run -0 nsdump diff old same
	assert_matches "$output" 'Change: [-+]0.0.. cores, within sampling noise'
	assert_contains "$output" 'No change: 65 functions within sampling noise.'
	assert_matches "$(nsdump diff old same --all)" '~[-+]0.0.. +0.0.. +0.[12].. +0.[12].. web +escape'$'\n'
}

@test "real changes are found, in cores, and the rest stays as it was" {
	assert_matches "$(changed old new)" '^web:parse=0.4 db:vacuum=-0.[23] web:retry=0.1( db:small_(4|9|14)=-?0)*$'
	nsdump diff old new --json | "$CHECK" noise
	on_terminal 'nsdump diff old new' >screen
	assert_fits screen 22
	assert_matches "$(<screen)" 'CHANGE NOISE BEFORE AFTER NAMESPACE.\+0.[45].. .* web.-0.2.. .* db'
	assert_matches "$(<screen)" '-0.2.. +0.0.. +0.2.. 0.000 db +vacuum'
	assert_matches "$(nsdump diff old new --sort function,total -n 1)" 'FUNCTION.\+0.[45].. .* serve.\(. more changed'
	assert_matches "$(changed old new --ns db)" '^db:vacuum=-0.[23]( db:small_(4|9|14)=-?0)*$'
	assert_equal "$(nsdump diff old new --json | jq '.after.samples - .after.idle_samples - .total.after_samples')" 0
}

@test "two windows of one input" {
	assert_equal "$(changed -i spike --before 100..120 --after 2026-01-01T03:00:21..+30)" web:retry=1.5
	assert_equal "$(changed spike --before +21..+30 --after +31..)" web:retry=-1.5
	mv spike nsdump.data
	assert_equal "$(changed --before ..+20 --after +31..)" ""
	assert_equal "$(nsdump diff --before +1..+3 --after +5..+9 --json | jq -c '[.before, .after | .duration]')" \
		'[2000000000,4000000000]'
	run -1 nsdump diff --before ..+20 --after +100..+200
	assert_contains "$output" --after
	run -1 nsdump diff -i - --before ..+20 --after +20.. <nsdump.data
	assert_contains "$output" "only once"
}

@test "what has no name is matched by its file, and unnamed namespaces as one" {
	for side in 1 2; do
		begin "boot_id=$side"
		rec task "pid=$((side + 6))" vpid=1
		rec frame frame_id=1 "address=$((side * 4096))" "path=/v$side/libz.so.1.$side"
		rec frame frame_id=2 "function=f.part.$side.constprop.0" path=/app
		sample $((side + 6)) 1,2 flags=1
		finish
		mv nsdump.data "$side"
	done
	assert_equal "$(nsdump diff 1 2 --json --sort ns,file,function | jq -c '[.rows[] |
		select(.function != "[truncated]") | [.namespace, .file, .function, .total.change]] | sort')" \
		'[["[unnamed]","app","f",0],["[unnamed]","libz.so","[unknown in libz.so]",0]]'
}

# text EVENT PERIOD COUNT FUNCTION
text() {
	yes "app 5 1.0: $2 $1: 1 $4 (/x)" | head -n "$3"
}

@test "without known CPU time it compares shares, and says so" {
	{ text cycles 1000 300 f && text cycles 1000 100 g; } >a.txt
	{ text cycles:P 10 200 f && text cycles:P 10 600 g; } >b.txt
	run -0 nsdump diff a.txt b.txt
	assert_matches "$output" 'CPU time is not known.*\+50.00% .* 25.00% 75.00% host +g'
	refute_contains "$output" cores
	assert_equal "$(nsdump diff a.txt b.txt --json | jq -c '[.unit, .rows[0].self.change]')" '["percent",50]'
	# One heavy sample is still one sample.
	{ cat a.txt && text cycles 400000 1 h; } >heavy.txt
	assert_equal "$(changed a.txt heavy.txt)" ""
	text cpu-clock 1000000 10 f >timeless.txt
	assert_equal "$(nsdump diff old timeless.txt --json | jq -r .unit)" percent
	run -1 nsdump diff old a.txt
	assert_contains "$output" "old has samples of cpu-clock, and a.txt of cycles"
	text sched:sched_switch 1 5 f >switch.txt
	text sched:sched_wakeup 1 5 f >wakeup.txt
	run -1 nsdump diff switch.txt wakeup.txt
	run -1 nsdump diff old "$NSDUMP_TOP/tests/fixtures/v1-snapshot.nsdump"
	assert_contains "$output" "v1-snapshot.nsdump has no samples"
}

@test "losses are shown for their side, and names stay text" {
	rec sample_event name=cpu-clock
	rec task pid=7
	rec frame frame_id=1 function=$'a\e[2J' path=/x
	rec pause ms=10
	sample 7 1 flags=1 period=10000000
	rec lost kind=2 count=7
	finish
	run -0 nsdump diff old nsdump.data --all
	assert_matches "$output" 'a\\x1b\[2J.*After:  Lost 7 samples'
}

@test "the page is no more widely readable than its inputs, and never replaces one" {
	umask 022
	chmod 644 old new
	nsdump diff old new -o open.html
	for private in old new; do
		chmod 644 old new
		chmod 600 "$private"
		nsdump diff old new -o "$private.html"
	done
	assert_equal "$(stat -c %a open.html old.html new.html | xargs)" "644 600 600"
	ln -s new link.html
	run -1 nsdump diff old new -o link.html
	cmp new "$BATS_FILE_TMPDIR/new"
	run -1 nsdump diff old missing -o none.html
	[[ ! -e none.html ]]
}

@test "wrong usage" {
	for words in '' old 'old new same' '-i old new same' '- -' 'old --before ..+1' 'old new -s pid' \
		'old new -o out.txt' 'old new -o x.html --json' 'old new --samples same' \
		'old --before +1 --after +2..' 'old new --before ..+1 --since +1'; do
		read -ra words <<<"$words"
		run -2 nsdump diff "${words[@]}"
	done
}
