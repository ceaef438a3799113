# SPDX-License-Identifier: GPL-2.0-or-later
# nsdump stat, and the lines that a report takes from it. tests/programs/scenes/cgroups.c has the story.

load ../lib/common

PROGRAMS=$NSDUMP_BUILD/tests/programs
export TZ=UTC

setup_file() {
	local run

	cd "$BATS_FILE_TMPDIR" || return
	"$PROGRAMS/scenes/cgroups" 1 >nsdump.data
	for run in 1 2 3; do
		"$PROGRAMS/scenes/cgroups" "$run" | "$PROGRAMS/journal/feed" - journal 15s 36500d
	done
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# rows COLUMNS [OPTION...]: the table on one line, with a semicolon after each row.
rows() {
	nsdump stat -n -o "$@" 2>warnings | awk '{ $1 = $1; printf "%s;", $0 }'
}

@test "stat: runs add up, quiet time counts, and what is missing is said" {
	assert_equal "$(rows container,runs,duration,cores,cpu_limit,throttled,io_pressure,memory_events)" \
		"web 2 1 min 50 s 0.386 0.500 95.0% 0.0% max=7,oom_kill=1;db 1 2 min 0 s 0.025 none 0.0% 12.5% none;\
lost 1 20.00 s 0.100 none 0.0% - none;<b>\x1b 1 2 min 0 s 0.005 none 0.0% 0.0% high=18;"
	assert_contains "$(<warnings)" 'no readings of plain:'
	assert_contains "$(<warnings)" 'removed before its last reading: 1; up to 20 s'
	assert_equal "$(nsdump stat --json 2>/dev/null | jq -c '.containers[0, 2] | [.container, .container_id,
		.cores, .throttled_time, .cpu_limit, .cpu_pressure, .memory_events.oom_kill, .missed_ends]')" \
		'["web",null,0.386364,24000000000,0.5,19.090909,1,0]'$'\n''["lost","lost-1",0.1,0,null,null,0,1]'
}

@test "stat: intervals add up to the whole, with each memory event in one of them" {
	assert_equal "$(rows time,cores,runs,memory_events --ns web --interval 40)" \
		"2026-01-01 00:01:40.000 0.500 1 none;2026-01-01 00:02:20.000 0.417 2 max=7,oom_kill=1;\
2026-01-01 00:03:00.000 0.250 1 none;"
	assert_equal "$(nsdump stat --ns web --interval 0.7 --json 2>warnings | jq -c '.containers |
		[map(.cpu_time), map(.throttled_periods), map(.memory_events.oom_kill) | add]')" '[42500000000,570,1]'
	assert_contains "$(<warnings)" 'read every 20 s, so these figures are estimates'
}

@test "stat: a window between two readings is their part, in a capture, a journal and a cut" {
	local window=(--since '2026-01-01 00:03:01' --until '2026-01-01 00:03:03') input

	nsdump export -i journal "${window[@]}" -o cut.nsdump 2>/dev/null
	for input in nsdump.data journal cut.nsdump; do
		[[ $input != cut* ]] || window=()
		assert_equal "$(rows container,duration,cpu_time,io_pressure,estimated -i $input "${window[@]}")" \
			'web 2.00 s 500.0 ms 0.0% yes;db 2.00 s 300.0 ms 75.0% yes;<b>\x1b 2.00 s 10.0 ms 0.0% yes;'
		assert_contains "$(<warnings)" estimates
	done
}

@test "stat: a sleeping container is known in any window, and a cut has no other's readings" {
	local window=(--ns db --since '2026-01-01 00:02:45' --until '2026-01-01 00:02:55')

	nsdump export "${window[@]}" -o db.nsdump 2>/dev/null
	assert_equal "$(rows container,duration,cores,estimated -i journal "${window[@]}")" 'db 10.00 s 0.000 no;'
	assert_equal "$(rows container,duration,cores,estimated -i db.nsdump)" 'db 10.00 s 0.000 no;'
	assert_equal "$(nsdump-read -i db.nsdump --text | grep -c nsdump_cgroup_stat)" 1
	assert_equal "$(rows container --name postgres)" 'db;'
}

@test "stat: a journal's gaps and reboots are not counted as time" {
	assert_equal "$(rows container,duration,cpu_time -i journal --name nginx,postgres)" \
		'web 3 min 10 s 50.50 s;db 3 min 20 s 3.00 s;'
	assert_equal "$(rows time,start_time,cores,runs -i journal --ns web --since '2026-01-01 00:05' --interval 600)" \
		'2026-01-01 00:05:00.000 300.000000 0.100 1;2026-01-01 00:17:00.000 20.000000 0.100 1;'
}

@test "stat: every form of a report starts with those that were held back in its window" {
	local web="web was throttled for 24.00 s, in 570 of 600 periods, by its limit of 0.5 cores. \
It was under pressure: it waited for a CPU 19% of the time."

	for form in --full --overview -g; do
		assert_equal "$(nsdump report $form | head -n 4)" \
			"<b>\\x1b was under pressure: it waited for memory 50% of the time.
$web
db was under pressure: it waited for I/O 12% of the time."
	done
	assert_equal "$(nsdump report --json --ns web | jq -r '.slowed_containers[] | .text, .throttled_time')" \
		"$web"$'\n'24000000000
	assert_equal "$(nsdump report --json --ns web --since +70 | jq -c .slowed_containers)" '[]'
	assert_equal "$(nsdump report --json | jq -c '[.slowed_containers[1:][] | [.container, .image]]')" \
		'[["web",null],["db","postgres:16"]]'
}

@test "stat: an input without statistics, no input and a wrong interval are refused" {
	run -1 nsdump stat -i "$NSDUMP_TOP/tests/fixtures/v1-profile.nsdump"
	assert_contains "$output" 'has no cgroup statistics'
	run -1 env -C "$BATS_TEST_TMPDIR" nsdump stat
	assert_contains "$output" 'there is no nsdump.data here'
	for interval in 0 -1 1x ''; do
		run -2 nsdump stat --interval "$interval"
		assert_contains "$output" '--interval takes seconds'
	done
}
