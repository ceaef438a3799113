# SPDX-License-Identifier: GPL-2.0-or-later
# What the exports hold, according to other people's readers. tests/programs/export/scene.c has the values.

load ../lib/common
load ../lib/symbols

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	"$NSDUMP_BUILD/tests/programs/export/scene" >nsdump.data
	RECORDED=$NSDUMP_TOP/tests/fixtures/v1-profile.nsdump
}

# read_back FORMAT [OPTION...]
read_back() {
	nsdump export --format "$1" -o "out.$1" "${@:2}" 2>/dev/null
	/usr/bin/python3 -B "$NSDUMP_TOP/tests/host/export/readers.py" "$1" "out.$1"
}

total() {
	awk '{ sum += $NF } END { print sum + 0 }'
}

without_places() {
	awk '{ sub(/^[^|]*\|/, ""); sum[$1] += $2 } END { for (s in sum) print s, sum[s] }' | sort
}

# assert_all_agree SAMPLES [OPTION...]: leaves the stacks in $stacks.
assert_all_agree() {
	stacks=$(read_back pprof "${@:2}")
	assert_equal "$(total <<<"$stacks")" "$1"
	diff <(echo "$stacks") <(read_back html "${@:2}")
	for format in perfetto sysprof; do
		diff <("${comparing:-cat}" <<<"$stacks") <(read_back "$format" "${@:2}" | "${comparing:-cat}")
	done
	assert_equal "$(nsdump export --format folded "${@:2}" | total)" "$1"
	nsdump export --format ctf -o out.ctf "${@:2}"
	assert_equal "$(babeltrace2 out.ctf | grep -c ' nsdump_sample: ')" "$1"
}

pprof() {
	go tool pprof -sample_index=samples "$@"
}

@test "export: every format has the same samples, stacks and namespaces" {
	assert_all_agree 200
	assert_equal "$stacks" '[idle]|sys_idle 15
[unknown]|stray 4
host/first|main|early 3
host/second|main|late 4
host/sidecar|? 10
host/sidecar|main|watch 30
host/web/pid:[4026532002]|main|crunch|crunch 20
host/web|main|serve|parse 60
host/web|start_thread|reply|sys_write 40
host|main|? 14'
}

@test "export: every format agrees on a namespace" {
	assert_all_agree 120 --ns web
	refute_contains "$stacks" sidecar
}

@test "export: every format agrees on a container without a namespace" {
	assert_all_agree 40 --ns sidecar
	run -1 grep -E 'crunch|host/web|pid:.4026532002' out.html out.perfetto out.sysprof
}

@test "export: every format agrees on a recorded capture" {
	local samples

	samples=$(nsdump info -i "$RECORDED" --json | jq .samples)
	((samples > 0))
	# Its processes move between containers, and two formats have only their last.
	comparing=without_places assert_all_agree "$samples" -i "$RECORDED"
}

@test "export: every format agrees on perf.data, which has no inner ids" {
	zstd -dq "$NSDUMP_TOP/tests/fixtures/perf/ns.data.zst" -o perf.data
	assert_all_agree "$(nsdump info -i perf.data --json | jq .samples)" -i perf.data
	run -0 pprof -tags out.pprof
	assert_contains "$output" 'pid_ns: '
	refute_contains "$output" 'vpid: '
}

@test "export: every format agrees on inlined frames, which share an address" {
	local at

	begin
	rec task pid=7
	map_code 7 "$ONE" file_id=1
	rec save file_id=1 "from=$ONE" path=/app/x flags=2
	at=$(address "$ONE" one_hidden)
	for offset in {0..40}; do
		sample 7 $((at + offset))
	done
	finish
	assert_all_agree 41
	assert_contains "$stacks" 'host|one_hidden|one_outer|one_inner '
	run -0 pprof -top -lines out.pprof
	assert_matches "$output" 'one_inner [^ ]*program.c:[0-9]+ \(inline\)'
}

@test "export: pprof finds labels, mappings, build ids and times" {
	nsdump export -o out.pb.gz
	for focus in container=web:120 vtid=7:40 tid=101:40 pids=200/2/1:20 ns_id=5:4 \
		pid_ns=4026532003:7 container_id=c0ffee000077:40 image=shop:1:120; do
		run -0 pprof -top -tagfocus "${focus%:*}" out.pb.gz
		assert_contains "$output" "accounting for ${focus##*:},"
	done
	TZ=UTC run -0 pprof -raw out.pb.gz
	assert_contains "$output" 'samples/count cpu/nanoseconds'
	assert_contains "$output" 'Time: 2023-11-14 22:15:00'
	assert_contains "$output" 'Comment: Lost samples: 9'
	assert_contains "$output" \
		'0x7000000/0x7002000/0x1000 /app/gone.so 303132333435363738396162636465666768696a [FN]'
	run -0 go tool pprof -top out.pb.gz
	assert_contains "$output" 'Total samples = 200ms'
}

@test "export: a Perfetto trace has the process tree and lifetimes, on the boot clock" {
	nsdump export -o out.pftrace
	run -0 protoc --decode_raw <out.pftrace
	output=$(tr -s ' \n' ' ' <<<"$output")
	assert_contains "$output" '1 { 1: 200 2: 100 3: "job" 5: 0 6: 2 6: 1 8: 0 }'
	assert_contains "$output" '2 { 1: 101 2: "worker" 3: 100 4: 7 }'
	assert_contains "$output" '3 { 1: 400 6: "second" 7: 105750000000 8: "host/second" }'
	assert_contains "$output" '8: 105751000000 10: 1 11 { 9: 2 '
	assert_contains "$output" '66 { 17: 9 }'
}

@test "export: a Perfetto trace fits Perfetto's own schema" {
	[[ -f ${PERFETTO_SCHEMA:-} ]] || skip 'set PERFETTO_SCHEMA to the path of perfetto_trace.proto'
	for input in "$RECORDED" nsdump.data; do
		nsdump export -i "$input" -o out.pftrace
		protoc --decode perfetto.protos.Trace -I "${PERFETTO_SCHEMA%/*}" "$PERFETTO_SCHEMA" \
			<out.pftrace >decoded
		# protoc shows a field that the schema lacks, or has with another type, by its number.
		run -1 grep -E '^ *[0-9]+[: ]' decoded
	done
	assert_equal "$(grep -c '^    callstack_iid: ' decoded)" 200
	output=$(tr -s ' \n' ' ' <decoded)
	assert_contains "$output" 'processes { pid: 200 ppid: 100 cmdline: "job" uid: 0 nspid: 2 nspid: 1 '
	assert_contains "$output" 'threads { tid: 101 name: "worker" tgid: 100 nstid: 7 }'
	assert_contains "$output" 'start_timestamp_ns: 105750000000 process_labels: "host/second"'
	assert_contains "$output" 'debug_annotations { string_value: "web" name: "container" }'
	assert_contains "$output" 'perf_sample_defaults { timebase { frequency: 1000 name: "cpu-clock" } }'
	assert_contains "$output" 'pid: 100 tid: 101 callstack_iid: '
	assert_contains "$output" 'kernel_records_lost: 9'
}

# Sysprof 48 leaves a sample with more than 1,024 entries out. One entry marks each context.
@test "export: a stack that is too deep for Sysprof keeps its innermost frames, and says so" {
	"$NSDUMP_BUILD/tests/programs/export/scene" deep >nsdump.data
	assert_equal "$(read_back sysprof | awk -F'|' '{ print $2, NF - 1, $NF }' | sort)" \
		$'? 1022 sys_leaf2000 1\n? 1023 leaf1024 1\nmain 1023 leaf1023 1'
	run -0 "$NSDUMP_BUILD/tests/programs/export/read-sysprof" out.sysprof
	assert_contains "$output" $'\t[truncated]\tagain'
	assert_contains "$output" 'Samples whose stack was too deep for Sysprof: 2'
}

@test "export: Sysprof finds processes, ids, lifetimes and maps" {
	nsdump export -o out.syscap
	run -0 "$NSDUMP_BUILD/tests/programs/export/read-sysprof" out.syscap
	output=${output//$'\t'/|}
	assert_contains "$output" 'times|2023-11-14T22:15:00Z|100000000000|101000000000'
	assert_contains "$output" 'process|200|job (host/web/pid:[4026532002], pid 200/2/1)'
	assert_contains "$output" 'process|400|first (host/first, pid 400/1)'
	assert_matches "$output" 'process\|1000000.\|second \(host/second, pid 400/1\)'
	assert_contains "$output" 'mark|400|1000000|first namespace=host/first container=first '
	assert_contains "$output" 'pid=100 tid=101 vpid=1 vtid=7 pids=100/1 tids=101/7'
	assert_contains "$output" 'mark|999|3000|[unknown task] namespace=[unknown] pid=999 tid=999'
	assert_contains "$output" 'map|300|7000000|7002000|/app/gone.so'
}

@test "export: Sysprof finds a recorded container's root as overlays" {
	local pid

	nsdump export -i "$RECORDED" -o out.syscap
	"$NSDUMP_BUILD/tests/programs/export/read-sysprof" out.syscap | tr '\t' '|' >records
	pid=$(sed -n 's/^process|\([0-9]*\)|nginx (host\/web, .*/\1/p' records)
	assert_equal "$(grep "^overlay|$pid|" records)" "overlay|$pid|0|/layer/upper/srv/image|/
overlay|$pid|1|/host/srv/image|/"
}
