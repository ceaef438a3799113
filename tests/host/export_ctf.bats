# SPDX-License-Identifier: GPL-2.0-or-later
# nsdump export --format ctf, read back by a stock babeltrace2.

load ../lib/common
load ../lib/events

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	"$STORY" whole >capture
	unset BABELTRACE_PLUGIN_PATH
}

@test "the trace has every event of the capture in order, and samples know their tasks" {
	nsdump export -i capture --format ctf -o trace
	bt_json trace >actual
	nsdump-read -i capture --json | as_json >expected
	grep -q sched_process_fork expected
	diff <(jq -c '[.event, .timestamp]' expected) <(jq -c '[.event, .timestamp]' actual)
	diff <(grep -v nsdump_sample expected) <(grep -v nsdump_sample actual)
	assert_equal "$(pick actual nsdump_sample '[.tid, .name, .vtids, .vpids, .pid_ns, .container, .nr_kernel]')" \
		'[30,"tool",[30,1030,2030],[30,1030,2030],4026532002,"web",1]
[11,"worker",[11,1011,2011],[10,1010,2010],4026532002,"web",1]
[999,"[unknown task]",[999],[999],0,"",1]'
	assert_equal "$(ls -A trace)" $'metadata\nstream'
}

@test "--ns selects samples, and a cut capture gets no end event" {
	head -c -8 capture >short
	nsdump export -i short --ns web --format ctf -o trace
	bt_json trace >actual
	assert_equal "$(pick actual nsdump_sample .tid | xargs)" '30 11'
	assert_contains "$(tail -1 actual)" 'incomplete: cut short'
}

@test "the frames are those of the folded export" {
	"$NSDUMP_BUILD/tests/programs/export/scene" >capture
	nsdump export -i capture --format ctf -o trace
	bt_json trace | jq -r 'select(.event == "nsdump_sample") | .functions | reverse |
		map(gsub(";"; ":") | gsub("[[:cntrl:]]"; "?")) | join(";")' | sort | uniq -c >ours
	nsdump export -i capture --format folded -o folded
	grep -qv unknown ours
	while read -r count stack; do
		assert_equal "$(STACK=";$stack" awk '{ n = $NF; sub(/ [0-9]+$/, "") }
			substr($0, length($0) - length(ENVIRON["STACK"]) + 1) == ENVIRON["STACK"] { sum += n }
			END { print sum }' folded)" "$count"
	done <ours
}

@test "a real recording keeps its samples, each with its container and function" {
	nsdump export -i "$NSDUMP_TOP/tests/fixtures/v1-profile.nsdump" --format ctf -o trace
	bt_json trace 2>&1 | pick - nsdump_sample '[.name, .container, .functions[0]]' >samples
	assert_equal "$(wc -l <samples)" \
		"$(nsdump info -i "$NSDUMP_TOP/tests/fixtures/v1-profile.nsdump" --json | jq .samples)"
	assert_contains "$(<samples)" '["nginx","web","parse_request"]'
}

@test "samples that perf converted to CTF have the ids and times that perf script prints" {
	zstd -dq -o perf.data "$NSDUMP_TOP/tests/fixtures/perf/ns.data.zst"
	perf data convert --force --all --to-ctf converted
	nsdump export -i converted --format ctf -o trace
	perf script --force --ns -F pid,tid,time -G | tr -d .: | awk '{ print $1, $2 }' | sort >expected
	(($(wc -l <expected) > 300))
	bt_json trace | pick - nsdump_sample '"\(.pid)/\(.tid) \(.timestamp)"' | tr -d '"' | sort |
		diff expected -
}

@test "a failed export leaves no folder" {
	echo nonsense >capture
	run -1 nsdump export -i capture --format ctf -o trace
	[[ ! -e trace ]]
}
