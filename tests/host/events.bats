# SPDX-License-Identifier: GPL-2.0-or-later
# A capture as text, JSON Lines and CTF. The values are those that tests/programs/events/story.c writes.

load ../lib/common
load ../lib/events

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	"$STORY" whole >capture
	nsdump-read -i capture --json >events.json 2>/dev/null
}

@test "a task gives one event per level, innermost first, with LTTng's fields first" {
	local state=lttng_statedump_process_state

	assert_equal "$(pick events.json $state 'select(.tid == 1) | keys_unsorted[:16] | join(" ")')" \
		'"event timestamp tid vtid pid vpid ppid vppid level name type mode submode status ns_level ns_inum"'
	assert_equal "$(pick events.json $state 'select(.tid == 11) | [.[]][2:16]')" \
		'[11,2011,10,2010,1,0,2,"worker",0,5,0,5,2,4026532002]
[11,1011,10,1010,1,0,1,"worker",0,5,0,5,1,4026532001]
[11,11,10,10,1,1,0,"worker",0,5,0,5,0,4026531836]'
	assert_equal "$(pick events.json $state 'select(.tid == 12) | .vtid')" "$(seq 32012 -1000 12)"
	assert_equal "$(pick events.json $state 'select(.level == 0 and .tid <= 20) | [.state, .status]' | xargs)" \
		'[S,5] [R,2] [D,5] [Z,4] [T,0]'
	assert_equal "$(pick events.json $state 'select(.vtid == 2010) | [.monotonic_offset, .parent_ns_inum, .uid]')" \
		'[-5,4026532001,1000]'
}

@test "fork, exec and exit open with the fields of a real LTTng trace" {
	local event theirs

	bt_json "$NSDUMP_TOP/tests/fixtures/lttng/plain" >lttng.json
	for event in sched_process_{fork,exec,exit}; do
		theirs=$(pick lttng.json "$event" 'del(.context) | keys_unsorted | join(" ")' | head -1)
		assert_contains "$(pick events.json "$event" 'keys_unsorted | join(" ")')" "${theirs%\"} "
		assert_equal "$(pick events.json "$event" '[.vtids, .vpids, .vppids, .ns_inums]')" \
			'[[30,1030,2030],[30,1030,2030],[10,1010,2010],[4026531836,4026532001,4026532002]]'
	done
	assert_equal "$(pick events.json sched_process_fork '[.[]][2:11]')" \
		'["worker",11,10,4026532002,"worker",30,[30,1030,2030],30,4026532002]'
	assert_equal "$(pick events.json sched_process_exec '[.[]][2:5]')" '["/bin/tool",30,30]'
	assert_equal "$(pick events.json sched_process_exit '[.[]][2:5] + [.exit_code]')" '["tool",30,20,256]'
}

@test "odd names stay text" {
	assert_equal "$(jq -ac 'select(.tid >= 20 and .tid < 30) | .name' events.json)" '"a b 1"
"x;y"
"<b>&"
"new\nline"
"\u001b[31mred"
"bad\ufffd\ufffd"
""
"q\"\\, }"'
	nsdump-read -i capture --text >events.txt
	assert_equal "$(wc -l <events.txt)" "$(wc -l <events.json)"
	assert_equal "$(sed -n 's/.* tid=2[3-7] .* name=\(.*\) type=.*/\1/p' events.txt)" '"new\x0aline"
"\x1b[31mred"
"bad\xff\xc3"
""
"q\"\\, }"'
}

@test "text shows bulk bytes by size only, and JSON in full" {
	run nsdump-read -i capture --text
	assert_contains "$output" '100.018000 nsdump_sample tid=30 pid=30 period=5 cpu=1 '
	assert_contains "$output" ' chain=[0xffffffff81000010,0x401000] regs=[] stack_size=2 stack="dead"'
	assert_contains "$output" ' stack_size=9000'
	refute_contains "$output" 'dead00'
	assert_equal "$(pick events.json nsdump_sample '.stack | length' | xargs)" '4 18000 0'
}

@test "a command line is a list, and in a trace one string" {
	"$STORY" cmdline >capture
	assert_equal "$(nsdump-read -i capture --json | pick - nsdump_cmdline .args)" '["tool","a b","","cut"]'
	assert_contains "$(nsdump-read -i capture --text)" ' args=["tool","a b","","cut"]'
	nsdump-read -i capture --ctf trace
	assert_equal "$(bt_json trace | pick - nsdump_cmdline .args)" '"tool a b  cut"'
}

@test "babeltrace2 reads from CTF the values that JSON has" {
	nsdump-read -i capture --ctf trace
	sed -E 's/"stack":"[0-9a-f]{200,}"/"stack":""/' events.json | as_json >expected
	BABELTRACE_PLUGIN_PATH='' bt_json trace >actual
	diff expected actual
	assert_equal "$(pick actual nsdump_unknown .record_id)" 4000
}

@test "a large trace opens with no warning, and an empty name is not an earlier one" {
	"$STORY" many 3000 >capture
	nsdump-read -i capture --ctf trace
	nsdump-read -i capture --json | as_json >expected
	bt_json trace >actual 2>warnings
	diff expected actual
	assert_equal "$(wc -l <actual)" 6002
	assert_equal "$(<warnings)" ''

	{ seq 100 && echo && echo last; } | "$STORY" live | nsdump-read -i - --ctf notes 2>/dev/null
	assert_equal "$(bt_json notes | pick - nsdump_note .text | tail -3 | paste -s -d ' ')" '"100" "" "last"'
}

@test "losses are discarded events, and damage a discarded packet" {
	nsdump-read -i capture --ctf trace
	run --separate-stderr babeltrace2 --clock-seconds trace
	assert_contains "$stderr" 'discarded 7 events between [1700000100.144456789] and [1700000100.145456789]'
	assert_contains "$stderr" 'discarded 3 events between [1700000100.146456789] and [1700000100.147456789]'

	seq 3 | "$STORY" live | LC_ALL=C sed 's/2\x00\x00\x00\x00\x00\x00\x00\xc5/X\x00\x00\x00\x00\x00\x00\x00\xc5/' >damaged
	nsdump-read -i damaged --ctf damaged.ctf || true
	run --separate-stderr babeltrace2 damaged.ctf
	assert_contains "$stderr" 'discarded 1 packet'
	assert_contains "$output" 'text = "3"'
}

@test "the clock's offset gives the wall time, whatever its sign" {
	local offset expected

	while read -r offset expected; do
		"$STORY" clock "$offset" 200000000007 >capture
		nsdump-read -i capture --ctf "trace$offset"
		assert_contains "$(babeltrace2 --clock-seconds "trace$offset")" "[$expected]"
		assert_contains "$(babeltrace2 --clock-seconds capture)" "[$expected]"
	done <<-END
		1700000000999999999 1700000201.000000006
		-1500000000 198.500000007
		none 200.000000007
	END
}

@test "a trace that is cut at any page, as SIGKILL cuts a write, still reads" {
	local page count before=0

	"$STORY" many 100 | nsdump-read -i - --ctf trace
	cp trace/stream whole
	for page in 1 2 3 4 5 6; do
		head -c $((page * 4096)) whole >trace/stream
		count=$(bt_json trace | wc -l)
		((count > before))
		before=$count
	done
}

has_note() {
	babeltrace2 trace 2>/dev/null | grep -q "text = \"$1\""
}

@test "a trace reads while it is followed, and after its writer is killed" {
	local feed

	mkfifo lines records
	spawn nsdump-read -i records --ctf trace 2>/dev/null
	spawn sh -c '"$0" live <lines >records' "$STORY"
	exec {feed}>lines
	echo one >&"$feed"
	wait_until has_note one
	echo two >&"$feed"
	wait_until has_note two
	kill_spawned
	assert_equal "$(bt_json trace 2>&1 | jq -r '.text // .event' | xargs)" 'nsdump_stream_start one two'
}

@test "a followed trace that runs out of room keeps what it had" {
	local feed writer status=0

	mkfifo lines records
	spawn bash -c 'trap "" XFSZ; ulimit -f 9; exec nsdump-read -i records --ctf trace' 2>/dev/null
	writer=$!
	spawn sh -c '"$0" live <lines >records' "$STORY"
	exec {feed}>lines
	echo one >&"$feed"
	wait_until has_note one
	# The trace may fill up, and the pipe close, before the last line is written.
	seq 2000 >&"$feed" || (($? == 141))
	wait "$writer" || status=$?
	assert_equal "$status" 1
	babeltrace2 trace >events
	assert_contains "$(<events)" 'text = "one"'
}

@test "nothing of the user's is overwritten" {
	mkdir full empty
	echo mine >full/metadata
	echo mine >file
	for path in full file; do
		run -1 nsdump-read -i capture --ctf $path
		assert_contains "$output" "$path: already exists and is not an empty folder"
	done
	assert_equal "$(cat full/* file | xargs)" 'mine mine'
	nsdump-read -i capture --ctf empty
	assert_equal "$(ls -A empty)" $'metadata\nstream'
}

@test "a trace that cannot be written leaves no folder" {
	"$STORY" many 3000 >capture
	run -1 bash -c 'trap "" XFSZ; ulimit -f 64; nsdump-read -i capture --ctf trace'
	assert_contains "$output" 'cannot write trace/stream: File too large'
	[[ ! -e trace ]]
	run -1 nsdump-read -i capture --ctf missing/trace
	assert_contains "$output" 'cannot create missing/trace'
}
