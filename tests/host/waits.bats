#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Time off the CPU and several events in the views and exports. scenes/waits.c has the truth.

load ../lib/common
load ../lib/journal

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	"$NSDUMP_BUILD/tests/programs/scenes/waits" >nsdump.data
}

@test "waits: each event is folded by itself, and wall time adds up to each thread's life" {
	assert_equal "$(stacks nsdump.data)" 'host;shop;worker;app_0;app_1 100'
	assert_contains "$(<told)" 'showing the samples of cpu-clock; --event picks among'
	assert_equal "$(stacks nsdump.data --event page-faults)" 'host;shop;worker;app_0;app_1 100'
	assert_equal "$(stacks nsdump.data --event wall)" "$(printf 'host;shop;%s\n' \
		'idler;app_0;app_4;kernel_0;[idle sleep] 1000000000' \
		'reader;app_0;pthread_rwlock_0;kernel_0;[lock] 20000000' \
		'worker;app_0;app_1 10000000' \
		'worker;app_0;app_2;kernel_0;[disk] 5000000' \
		'worker;app_0;app_3;kernel_0;[lock] 5000000')"
	assert_equal "$(stacks nsdump.data --wait disk)" 'host;shop;worker;app_0;app_2;kernel_0;[disk] 5000000'
	assert_equal "$(nsdump tree -i nsdump.data --json --event page-faults | jq .total_period)" 2000
	assert_equal "$(nsdump info -i nsdump.data | grep -cE '^samples|^event .*: [0-9]+ samples')" 3
}

@test "waits: a window has its part of each, also in a journal and in a capture cut from that" {
	window=(--since +5.7 --until +6.9)
	expected=$(printf 'host;shop;%s\n' 'reader;app_0;pthread_rwlock_0;kernel_0;[lock] 1200000' \
		'worker;app_0;app_2;kernel_0;[disk] 700000')
	feed - journal 2s 36500d <nsdump.data
	for input in nsdump.data journal; do
		assert_equal "$(stacks "$input" --wait lock,disk "${window[@]}")" "$expected"
		nsdump export -i "$input" -o cut.nsdump "${window[@]}"
		assert_equal "$(stacks cut.nsdump --wait lock,disk)" "$expected"
		assert_equal "$(stacks cut.nsdump)" 'host;shop;worker;app_0;app_1 5'
	done
}

@test "waits: the events of a journal's recorders are matched by name" {
	feed - journal 1m 36500d <nsdump.data
	"$NSDUMP_BUILD/tests/programs/scenes/waits" later | feed - journal 1m 36500d
	for pair in cpu-clock:20000000000 page-faults:4000; do
		assert_equal "$(nsdump report -i journal --event "${pair%:*}" -s function --json 2>/dev/null |
			jq -c '[.event, .period, (.rows | length)]')" "[\"${pair%:*}\",${pair#*:},2]"
	done
}

@test "waits: idle workers are left out of the overview and of a diff, and come last in the table" {
	run -0 nsdump report --event wall --overview
	assert_matches "${lines[0]}" 'samples of wall in 20.0 s: 2.00 threads busy$'
	assert_matches "${lines[1]}" '^THREADS RUNNING +LOCK +DISK THROTTLED RUNNABLE SLEEPING NAMESPACE$'
	assert_matches "${lines[2]}" '^ +2.000 +0.500 1.250 0.250 +- +- +- shop$'
	assert_matches "${lines[4]}" '^1.000 1.000 lock +shop +reader +app_0$'
	assert_contains "$output" 'Left out: 1000.0 s of threads that had no work'
	assert_equal "$(nsdump report --event off-cpu --json -n 4 |
		jq -c '[.rows[] | [.wait, .function, .self_threads, .self_cores]]')" \
		'[["lock","app_0",1,null],["disk","app_2",0.25,null],["lock","app_3",0.25,null],["idle","app_4",50,null]]'
	assert_equal "$(nsdump diff --event off-cpu --before ..+10 --after +10.. --json |
		jq -c '[.unit, (.rows[] | select(.self.significant) | [.function, .self.change])]')" \
		'["threads",["app_3",0.5],["app_2",-0.5]]'
}

@test "waits: other formats weigh them by their length" {
	for format in perfetto sysprof; do
		nsdump export --event off-cpu --format "$format" -o out 2>/dev/null
		/usr/bin/python3 -B "$NSDUMP_TOP/tests/host/export/readers.py" "$format" out >stacks
		assert_matches "$(grep -F '|app_2|kernel_0|' stacks)" ' 166[67]$'
		refute_contains "$(<stacks)" app_4
	done
	nsdump export --event off-cpu -o out.pb.gz 2>/dev/null
	run -0 go tool pprof -top -tagfocus wait=disk out.pb.gz
	assert_matches "$output" 'Type: off-cpu.*accounting for 5s, '
}

@test "waits: wrong options are refused" {
	run -2 nsdump report --wait lock,nap
	assert_contains "$output" "not 'nap'"
	run -2 nsdump report --wait lock --event page-faults
	run -1 nsdump report --event wall -i "$FIXTURES/v1-profile.nsdump"
	assert_contains "$output" 'nsdump record --off-cpu'
	for options in '-e nothing' '-e cs,context-switches' '-e cs,' '-c 5' '-e cs -c 5 -F 9' \
		'-e cpu-clock -c 5' '--off-cpu --no-samples'; do
		# shellcheck disable=SC2086
		run -2 nsdump record -o - $options -- true
	done
}
