# SPDX-License-Identifier: GPL-2.0-or-later
# Reading LTTng's traces. The truth is /proc as it was; see tests/fixtures/lttng/README.md.

load ../lib/common
load ../lib/events

FIXTURES=$NSDUMP_TOP/tests/fixtures/lttng

setup_file() {
	bt_json "$FIXTURES/plain" | jq -c 'del(.context)' >"$BATS_FILE_TMPDIR/plain.json"
	bt_json "$FIXTURES/contexts" >"$BATS_FILE_TMPDIR/contexts.json"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# tasks_of TRACE: the truth's columns tid, name, ppid, NStgid, NSpid and pid_ns.
tasks_of() {
	nsdump list -i "$1" --json | jq -r '.tasks | group_by(.tid)[] | sort_by(.level) |
		[.[0].tid, .[0].name, .[0].ppid, (map(.vpid) | join(",")), (map(.vtid) | join(",")),
		 .[-1].ns] | @tsv' | sort
}

# /proc gives a kernel thread its long name, and adds its job to a worker's.
truth_of() {
	awk -F '\t' -v OFS='\t' 'NR > 1 && $2 != "truth" {
		if ($2 ~ /^kworker/) sub(/[-+].*/, "", $2)
		print $1, substr($2, 1, 15), $4, $5, $6, $7
	}' "$FIXTURES/$1/truth.tsv" | sort
}

# assert_has_truth: the input has every line of the file "truth", which has over 100.
assert_has_truth() {
	(($(wc -l <truth) > 100)) || fail "the truth has only $(wc -l <truth) lines"
	assert_equal "$(sort | comm -13 - <(sort truth))" ''
}

# assert_truth TRACE FIXTURE [COLUMNS]
assert_truth() {
	truth_of "$2" | cut -f "${3:-1-}" >truth
	(($(wc -l <truth) > 150))
	tasks_of "$1" | cut -f "${3:-1-}" | assert_has_truth
	assert_equal "$(nsdump namespaces -i "$1" --json | jq '.namespaces | length')" 39
}

# The plain trace as LTTng before 2.12 would have written it, and then through a jq expression.
old_layout() {
	jq -cs "foreach .[] as \$e ({}; if \$e.event == \"lttng_statedump_process_state\" then \$e else . end;
		if \$e.event == \"lttng_statedump_process_pid_ns\" then . + \$e + {event: .event}
		elif \$e.event | test(\"_(start|end)$|^sched_process\") then \$e else empty end) |
		del(.file_table_address) | $1" "$BATS_FILE_TMPDIR/plain.json"
}

@test "the tasks of LTTng 2.13's traces equal /proc's" {
	local name ids

	for name in plain contexts; do
		assert_truth "$FIXTURES/$name" $name
		ids=$(awk '/^NSpid/ { print $2 "," $3 "," $4 }' "$FIXTURES/$name/shortlived.txt")
		assert_contains "$(tasks_of "$FIXTURES/$name")" "$(printf '%s\t' "${ids%%,*}" grep \
			"$(awk '/^PPid/ { print $2 }' "$FIXTURES/$name/shortlived.txt")" "$ids" "$ids")$(
			sed -n 's/^pid:\[\(.*\)\]/\1/p' "$FIXTURES/$name/shortlived.txt")"
	done
}

@test "the tree nests as the truth does, and a zombie is no kernel thread" {
	run --separate-stderr nsdump tree -i "$FIXTURES/plain/kernel" --json
	assert_equal "$stderr" ''
	truth_of plain | awk -F '\t' '$4 == $5 && $3 { print $4, $3 }' >truth
	jq -r '.. | objects | select(.children) | .pid as $parent | .children[] |
		"\(.ids | join(",")) \($parent)"' <<<"$output" | assert_has_truth
	assert_equal "$(nsdump list -i "$FIXTURES/plain" --json |
		jq -c '[.tasks[] | select(.level == 0 and (.tid == 2 or .tid == 167)) | [.tid, .type]] | sort')" \
		'[[2,"kernel"],[167,"user"]]'
}

@test "the layout of LTTng 2.8 gives the same tasks" {
	old_layout . | make_trace trace
	assert_truth trace plain
}

@test "the layout of LTTng 2.1, without inodes, gives the same ids" {
	old_layout 'del(.ns_inum, .parent_ns_inum, .child_ns_inum) |
		select(.name != "setns-inner")' | make_trace trace
	truth_of plain | grep -v setns-inner | cut -f 1-5 >truth
	tasks_of trace | cut -f 1-5 | assert_has_truth
	assert_equal "$(nsdump namespaces -i trace --json | jq '.namespaces | length')" 39

	old_layout 'del(.ns_inum, .parent_ns_inum, .child_ns_inum)' | make_trace entered
	run -0 --separate-stderr tasks_of entered
	assert_contains "$output" $'196\tsetns-inner\t164\t196,18,15,12\t'
	assert_contains "$stderr" 'are shown in one of their own: 1'
}

@test "a trace that lacks the inner ids says so, and invents none" {
	jq -c 'select(.event | test("process_state|_start|_end")) | del(.file_table_address)' \
		"$BATS_FILE_TMPDIR/plain.json" | make_trace trace
	run -0 --separate-stderr tasks_of trace
	assert_contains "$output" $'167\td3-zombie\t161\t167\t167\t'
	assert_contains "$stderr" 'tasks whose inner ids the trace does not tell'
}

@test "without a statedump, forks and contexts tell the tasks" {
	jq -c 'select(.event | test("^sched_"))' "$BATS_FILE_TMPDIR/contexts.json" | make_trace trace
	run -0 --separate-stderr tasks_of trace
	assert_contains "$stderr" 'has no statedump'
	assert_contains "$output" $'331\tgrep\t330\t331,3,2\t331,3,2\t4026532197'
	assert_contains "$output" $'116\tbash\t0\t116\t116\t4026531836'

	make_trace lone <<<'{"event": "e", "timestamp": 5, "context": {"tid": 51, "pid": 50, "vtid": 2,'`
		`'"vpid": 1, "pid_ns": 4026532500, "procname": "app"}}'
	run -0 --separate-stderr tasks_of lone
	assert_contains "$output" $'51\tapp\t0\t50,1\t51,2\t4026532500'
	assert_contains "$stderr" 'shown directly below the host but may lie deeper: 1'
}

@test "threads, exec from a thread, and a fork between a task's levels" {
	jq -c '.[]' <<-END | jq -c '. + {timestamp: input_line_number}' | make_trace trace
		[{"event": "lttng_statedump_process_state", "tid": 50, "vtid": 1, "pid": 50, "vpid": 1,
		  "ppid": 7, "vppid": 0, "name": "a", "ns_level": 1, "ns_inum": 4026532500},
		 {"event": "sched_process_fork", "parent_tid": 50, "parent_pid": 50, "child_comm": "a",
		  "child_tid": 51, "vtids": [51, 2], "child_pid": 50, "child_ns_inum": 4026532500},
		 {"event": "lttng_statedump_process_state", "tid": 50, "vtid": 50, "pid": 50, "vpid": 50,
		  "ppid": 7, "vppid": 7, "name": "a", "ns_level": 0, "ns_inum": 4026531836},
		 {"event": "lttng_statedump_end"},
		 {"event": "sched_process_exit", "comm": "a", "tid": 50},
		 {"event": "sched_process_exec", "filename": "/bin/b", "tid": 50, "old_tid": 51},
		 {"event": "sched_switch", "prev_comm": "renamed", "prev_tid": 50}]
	END
	assert_equal "$(tasks_of trace)" $'50\trenamed\t7\t50,1\t50,1\t4026532500\n51\ta\t7\t50,1\t51,2\t4026532500'
	assert_equal "$(nsdump list -i trace --json | jq -c '[.tasks[] | select(.level == 0) | .ended]')" '[false,true]'
}

@test "our own CTF reads back as the same tasks, with its losses" {
	"$STORY" whole >capture
	nsdump-read -i capture --ctf trace
	[[ -n $(tasks_of capture) ]]
	diff <(tasks_of capture) <(tasks_of trace)
	assert_equal "$(nsdump info -i trace --json | jq -c '[.lost_events, .boot_id, .date]')" \
		'[10,"01234567-89ab-cdef-0123-456789abcdef","2023-11-14T22:15:00.123456789Z"]'
}

@test "CTF 2 gives the same tasks, or with babeltrace2 2.0 is refused by name" {
	if [[ $(babeltrace2 --version) == 'Babeltrace 2.0.'* ]]; then
		mkdir trace
		printf '\036{"type": "preamble", "version": 2}' >trace/metadata
		run -1 nsdump tree -i trace
		assert_contains "$output" 'reading CTF 2 needs babeltrace2 2.1'
	else
		babeltrace2 "$FIXTURES/plain" -c sink.ctf.fs -p 'path="trace",ctf-version="2"'
		grep -rq '"preamble"' trace
		assert_truth trace plain
	fi
}

@test "a trace that babeltrace2 gives up on is read that far" {
	old_layout . | make_trace trace
	echo 'an event of no known class' >>trace/stream
	run -0 --separate-stderr nsdump info -i trace --json
	assert_contains "$stderr" 'incomplete: read as far as babeltrace2 can'
	assert_equal "$(jq -c '[.complete, .dumps]' <<<"$output")" '[false,1]'
}

@test "a trace that makes babeltrace2 2.0 crash is an error like any other" {
	make_trace trace <<<'{"event": "e", "timestamp": 1}'
	sed -i 's/freq = 1000000000;/freq = 0;/' trace/metadata
	run -1 nsdump tree -i trace
	assert_matches "$output" '^nsdump tree: trace: babeltrace2 (crashed|cannot read)'
}

@test "what cannot be read is refused with its cause" {
	mkdir -p bad two
	echo nonsense >bad/metadata
	run -1 nsdump tree -i bad
	assert_matches "$output" '^nsdump tree: bad: babeltrace2 cannot read it: [^'$'\n'']*$'
	make_trace session/ust ust <<<'{"event": "e", "timestamp": 1}'
	run -1 nsdump tree -i session
	assert_contains "$output" 'an LTTng-UST trace does not describe tasks'
	cp -r "$FIXTURES/plain/kernel" session
	assert_truth session plain
	cp -r "$FIXTURES"/{plain,contexts} two
	run -1 nsdump tree -i two
	assert_contains "$output" 'it holds several traces, so name one'
}

@test "nsdump starts without libbabeltrace2" {
	run -0 ldd "$NSDUMP_BUILD/bin/nsdump"
	refute_contains "$output" babeltrace
}

@test "an installed nsdump finds its converter, and one without it says so" {
	make -s -C "$NSDUMP_TOP" --assume-old=tools O="$NSDUMP_BUILD" install DESTDIR="$PWD/stage" \
		PREFIX=/usr
	ln -s stage/usr/bin/nsdump linked
	assert_equal "$(./linked namespaces -i "$FIXTURES/plain" --json | jq '.namespaces | length')" 39
	rm -r stage/usr/libexec
	run -1 ./linked tree -i "$FIXTURES/plain"
	assert_matches "$output" 'cannot read CTF traces.*nsdump-lttng.*install libbabeltrace2-dev'
}

@test "perf's samples in CTF keep their tasks and frames" {
	make_trace trace kernel 'name = perf_clock;' <<-END
		{"event": "perf_fork", "timestamp": 0, "pid": 9, "ppid": 1, "tid": 9, "ptid": 1}
		{"event": "perf_comm", "timestamp": 0, "pid": 9, "tid": 9, "comm": "spin"}
		{"event": "cpu-clock", "timestamp": 70, "perf_ip": 16, "perf_tid": 9, "perf_pid": 9, "perf_period": 4, "perf_callchain": [-128, 16, -512, 32, 48]}
		{"event": "cpu-clock", "timestamp": 80, "perf_ip": 32, "perf_tid": 9, "perf_pid": 9, "perf_period": 4, "perf_callchain": []}
	END
	assert_equal "$(nsdump list -i trace --json | jq -c '.tasks[] | [.tid, .ppid, .name, .samples]')" '[9,1,"spin",2]'
	nsdump export -i trace --format ctf -o back
	assert_equal "$(bt_json back | pick - nsdump_sample '[.timestamp, .period, .chain, .nr_kernel]' | xargs)" \
		'[70,4,[16,32,48,0],1] [80,4,[32,0],0]' # 0 is [truncated]
}

@test "third-party traces give the tasks and samples that babeltrace2 shows" {
	local name

	need_public_data tracecompass
	for name in bug446190 many-threads synctraces/scp_dest; do
		babeltrace2 "$PUBLIC_DATA/tracecompass/$name" 2>/dev/null | sed -nE \
			-e 's/.*process_state: .* tid = ([0-9]+), .* pid = ([0-9]+), .*/\1 \2/p' \
			-e 's/.*process_fork: .* child_tid = ([0-9]+), .*child_pid = ([0-9]+).*/\1 \2/p' |
			sort -u >expected
		[[ -s expected ]]
		nsdump list -i "$PUBLIC_DATA/tracecompass/$name" --json |
			jq -r '.tasks[] | "\(.tid) \(.pid)"' | sort -u | diff expected -
	done
	babeltrace2 "$PUBLIC_DATA/tracecompass/perf-taskset2" |
		awk '{ n[$3]++ } END { for (name in n) print n[name], name }' | sort >expected
	[[ -s expected ]]
	nsdump info -i "$PUBLIC_DATA/tracecompass/perf-taskset2" --json |
		jq -r '.events[] | "\(.samples) \(.name):"' | sort | diff expected -
}
