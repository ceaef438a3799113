# SPDX-License-Identifier: GPL-2.0-or-later
# Times as people type them. GNU date says what each should mean.

load ../lib/common

# capture START: "days", which lasts 60 hours from then on. Its clock is set after 49 of them.
capture() {
	start=$(date -d "$1" +%s)
	"$NSDUMP_BUILD/tests/programs/scenes/select" "${2:-days}" "$start" >capture
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export TZ='CET-1CEST,M3.5.0,M10.5.0/3'
}

# window OPTION...: its ends, in seconds from the capture's start.
window() {
	nsdump info capture --json "$@" | jq -r '"\(.start_time / 1e9 - 100) \(.end_time / 1e9 - 100)"'
}

# means TEXT DATE [SLACK]: --since TEXT is what date makes of DATE.
means() {
	local ends expected

	expected=$(($(date -d "$2" +%s) - start))
	ends=$(window --since "$1")
	ends=${ends%%[. ]*}
	((${ends:--1} >= expected && ends <= expected + ${3:-0})) ||
		fail "'$1' is $ends s in, not $expected s"
}

@test "times: a date, in any zone" {
	local text

	capture '2026-07-01 00:00'
	for text in '2026-07-02 03:00' 2026-07-02T03:00:00 '2026-7-2 3:00' '2026/07/02 03:00' \
		'Thu 2026-07-02 03:00:00 CEST' '2026-07-02 02:00 CET' '2026-07-02 01:00 UTC' \
		2026-07-02T01:00Z '2026-07-02 06:30:00 +0530' '2026-07-01 21:00-04:00' 20260702T0300 \
		'Jul  2 03:00:00' '2 July 2026 03:00' 'Thu, 02 Jul 2026 01:00:00 GMT' \
		'2026-07-02 3 AM' $' 2026-07-02\xc2\xa003:00\r' @1782954000 +27h +1d3h '+26h 60min' 97300; do
		means "$text" '2026-07-02 03:00'
	done
	means 2026-07-02 '2026-07-02 00:00'
	means '2026-07-02 12:30am' '2026-07-02 00:30'
	[[ -e /usr/share/zoneinfo/Asia/Tokyo ]] || skip 'tzdata is not installed'
	means '2026-07-02 10:00 Asia/Tokyo' '2026-07-02 03:00'
}

@test "times: relative ones count from now, or from the input's end" {
	local text

	capture '48 hours ago'
	for text in -90m '90 min ago' '1 hour 30 minutes ago' -1.5h -5400 90m now-1h30m $'\xe2\x88\x9290m'; do
		means "$text" '90 minutes ago' 60
	done
	means now now 60
	assert_equal "$(window --since end-1h --until end)" '212400 216000'
}

@test "times: the names of days" {
	# Noon, so that the day does not change under the test.
	TZ=XXX$(($(date -u +%-H) - 12))
	capture '47 hours ago'
	means yesterday 'yesterday 00:00'
	means today 'today 00:00'
	means 'yesterday 15:30' 'yesterday 15:30'
}

@test "times: a time of day is the last in the input, or the nearest" {
	capture '2026-07-01 00:00'
	means 22:00 '2026-07-02 22:00'
	means '20:00 UTC' '2026-07-02 22:00'
	assert_equal "$(window --since 23:00 --until 00:30)" '169200 174600'
	# The last 13:00 is a day before the last 11:00, which is after the clock was set.
	assert_equal "$(window --since 11:00 --until 13:00)" '211800 216000'
	assert_equal "$(window --since 03:00 --until '2026-07-01 04:00')" '10800 14400'
	capture '2026-07-01 23:59:30' family
	assert_equal "$(window --since 23:00 --until 00:00:10 2>/dev/null)" '0 40'
	assert_equal "$(nsdump list - --at 00:00:10 -n -o tid <capture 2>/dev/null | xargs)" '1 2 4 6'
	run -1 nsdump info capture --since 00:00:10 --until 00:00:05
	assert_contains "$output" "would end ('00:00:05') before it begins"
}

@test "times: the wall clock is the one that was in force" {
	capture '2026-07-01 00:00'
	assert_equal "$(window --since '2026-07-03 00:00' --until '2026-07-03 02:10')" '172800 180000'
}

@test "times: a window that misses the input says what that covers, as it was asked" {
	local pair

	capture '2026-07-01 10:00' family
	for pair in '--since=11:00|2026-07-01 10:00:00.000 CEST to 2026-07-01 10:01:00.000 CEST' \
		'--until=2026-07-01T07:00Z|2026-07-01T08:00:00.000Z to 2026-07-01T08:01:00.000Z' \
		'--since=+5m|+0s to +1m' '--until=end-2m|end-1m to end' \
		'--since=500|100.000000 to 160.000000; for seconds from its start, put + in front' \
		'--until=@5|@1782892800.000000 to @1782892860.000000'; do
		run -1 nsdump report capture "${pair%|*}"
		assert_contains "$output" "the input, which covers ${pair#*|}"
	done
	run -0 nsdump tree capture --since 30
	assert_contains "$output" "--since '30' lies before the input, which covers 100.000000 to"
	run -0 nsdump list capture --at '09:00 UTC'
	assert_contains "$output" 'which runs from 2026-07-01 08:00:00.000 UTC to'
	capture '3 hours ago' family
	run -1 nsdump tree capture --since -10m
	assert_matches "$output" "'-10m' lies after .* covers -3h[0-9.s]* to -2h59m.*end-10m"
}

@test "times: what is unclear is refused, with the cause" {
	local pair

	capture '2026-10-24 12:00'
	for pair in '2026-10-25 02:30|twice' '2026-03-29 02:30|skipped' '2026-02-30|no such date' \
		'Mon 2026-10-25|another day' '03:00 XYZ|zone is not known' '10/11/2026|put the year first' \
		'Feb 30|no such date' '25:00|not a time' '-1h30|not a time' '-5 parsecs|not a time' '|not a time' \
		'+99999999999y|not a time' '9999-01-01|no such date'; do
		run -1 nsdump info capture --since "${pair%|*}"
		assert_matches "$output" "--since: .*${pair#*|}"
	done
	means '2026-10-25 02:30 CET' '2026-10-25 01:30 UTC'
	run -1 nsdump info - --since end-1s <capture
	assert_contains "$output" 'save it to a file'
	run -2 nsdump tree capture --at +1 --until +2
}

@test "times: the live system is the present" {
	assert_equal "$(nsdump list --source procfs --since now --pid $$ -n -o pid 2>/dev/null | head -1 | xargs)" $$
	run -1 nsdump tree --source procfs --until -10m
	assert_contains "$output" 'name a capture with -i'
}
