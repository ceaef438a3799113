# SPDX-License-Identifier: GPL-2.0-or-later
# Every reader on a journal with a gap, a suspend, a reboot and a step of the clock.
# tests/programs/scenes/journal.c has its history.

load ../lib/common
load ../lib/events

PROGRAMS=$NSDUMP_BUILD/tests/programs
BOOT_A=aaaaaaaa-0000-4000-8000-000000000001
BOOT_B=bbbbbbbb-0000-4000-8000-000000000002
EPOCH=1767225600
export TZ=UTC

# make_journal DIR SEGMENT RUN...
make_journal() {
	local run

	for run in "${@:3}"; do
		"$PROGRAMS/scenes/journal" "$run" | "$PROGRAMS/journal/feed" - "$1" "$2" 36500d
	done
}

setup_file() {
	make_journal "$BATS_FILE_TMPDIR/j" 30s 1 2 3
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	J=$BATS_FILE_TMPDIR/j
}

# query FILTER COMMAND ARGUMENT...: of the journal's JSON. Warnings go to the file "warnings".
query() {
	nsdump "$2" -i "$J" --json "${@:3}" 2>warnings |
		jq -r "def s: if . then . / 1e9 else . end; def boot: .boot_id[:1];
			def row: map(tostring) | join(\" \"); $1"
}

# opened COMMAND...: the numbers of the segments that it opens.
opened() {
	ASAN_OPTIONS=detect_leaks=0 strace -o calls -e trace=openat "$@" >answer 2>&1 || fail "$(<answer)"
	sed -n 's/.*"0*\([0-9]*\)_.*\.segment".*/\1/p' calls | sort -nu | xargs
}

# as_default DIR COMMAND...: with DIR as /var/lib/nsdump.
as_default() {
	# shellcheck disable=SC2016
	unshare --map-root-user --mount sh -ec 'mount -t tmpfs none /var/lib
		[ -z "$0" ] || cp -r "$0" /var/lib/nsdump; exec "$@"' "$@"
}

@test "who, report and log answer about yesterday and the last hour with --journal" {
	SCENE_EPOCH=$(date -d 'yesterday 02:58' +%s) make_journal old 30s 1 2 3
	run -0 as_default old nsdump who --journal --at 'yesterday 03:12' 3
	assert_matches "$output" 'server 3/1.*container  web'
	refute_contains "$output" postgres
	# 00:02:00 to 00:03:40 and 00:05:00 to 00:06:00 of the scene.
	run -0 as_default old nsdump report --journal --since 03:00 --until 03:05 --ns web
	assert_matches "$output" '100.00% +1601 web +3 +1 server +\[kernel\] first_boot_work'

	SCENE_EPOCH=$(date -d '193 minutes ago' +%s) make_journal new 30s 1 2 3
	run -0 --separate-stderr as_default new nsdump log --journal --failed --since -1h
	assert_matches "$output" '^[-0-9 :.]+  exit   host +4 +cron  -> killed by SIGSEGV after 1 min 40 s$'
	run -1 as_default '' nsdump log --journal
	assert_contains "$output" 'there is no journal in /var/lib/nsdump'
}

@test "a monotonic time is its own boot's, with the boot's id beside it" {
	local times='[.name, boot, (.start_time, .end_time | s)] | row'
	local both=$'backup a 110 170\ncron b 30 130'

	assert_equal "$(query ".tasks[] | $times" who 4)" "$both"
	assert_equal "$(query ".tasks[] | select(.pid == 4) | $times" list)" "$both"
	assert_equal "$(query ".tasks[] | $times" list --name backup,cron -o name,start_time,end_time)" "$both"
	assert_equal "$(query ".processes[] | recurse(.children[]) | select(.pid == 4) | $times" tree)" "$both"
	assert_equal "$(query 'select(.pid == 4) | [.event, boot, (.time | s), .wall_time[11:19]] | row' log)" \
		$'start a 110 00:01:50\nexit a 170 00:02:50\nstart b 30 03:00:10\nexit b 130 03:11:50'
	assert_equal "$(query '.namespaces[1:][] | [.container, boot, (.start_time | s)] | row' namespaces)" \
		$'web a 10\ndb b 10'
	assert_equal "$(query '[.boot_id, .end_boot_id, (.start_time, .end_time | s)] | row' info)" \
		"$BOOT_A $BOOT_B 100 140"
	assert_matches "$(nsdump list "$J" --name cron -o +start_time)" "cron +30.000000 $BOOT_B"
	run -4 nsdump translate -i "$J" --from host 4
	assert_contains "$output" "from 30.000000 of boot $BOOT_B to 130.000000 of boot $BOOT_B  cron"
}

@test "a typed monotonic time means the last boot" {
	assert_equal "$(query '.tasks[].name' who --at 120 4)" cron
	assert_equal "$(query '[.samples, .rows[0].function] | row' report --since 100.1 --until 120)" \
		'100 second_boot_work'
	assert_equal "$(nsdump translate -i "$J" --from db --at 120 1)" 3
	run -1 nsdump tree -i "$J" --at 5
	assert_contains "$output" 'nothing was recorded at that time'
	nsdump export -i "$J" -o both.nsdump
	run -1 nsdump who -i both.nsdump --at 120 4
	assert_contains "$output" 'several boots'
}

@test "ids, cgroups and kernel addresses that a boot reuses keep their own meanings" {
	assert_equal "$(query '.rows[] | [.self, .container, .name, .function] | row' report)" \
		$'2400 web server first_boot_work\n600 db postgres second_boot_work'
}

@test "an end that was not seen is neither dated nor denied, whatever part is read" {
	local end='.tasks[0] | [.name, .end_guessed, (.end_after | s), .end_after_wall_time[11:19],
		.end_wall_time[11:19], .exit_status] | row'
	local at

	for at in --since=start --at=00:03; do
		assert_equal "$(query "$end" who "$at" 5)" 'vanishes true 220 00:03:40 00:05:00 null'
		assert_equal "$(query "$end" who "$at" 3)" 'server true 420 01:07:00 03:00:00 null'
		assert_contains "$(nsdump who -i "$J" "$at" 5)" \
			'unseen: nothing was recorded from 2026-01-01 00:03:40.000 to 2026-01-01 00:05:00.000'
	done
	assert_equal "$(query '.processes[] | recurse(.children[]) | select(.pid == 3) |
		[.ended, .end_guessed, (.end_after | s)] | row' tree)" $'true true 420\nfalse false null'
	assert_equal "$(query '.namespaces[1] | [.ended, .end_guessed, (.end_after | s)] | row' namespaces)" \
		'true true 420'
	assert_equal "$(nsdump list "$J" --name vanishes -no state,end_time,end_after | xargs)" 'X ? 220.000000'
	# The first segment after the gap is what would have told.
	cp -r "$J" damaged
	truncate -s 5 damaged/0000000006_*
	assert_equal "$(J=damaged query "$end" who 5)" 'vanishes true 220 00:03:40 00:05:30 null'
}

@test "wall times outside the part that is read allow for a suspend and a step" {
	local life='.tasks[] | [.start_wall_time[11:19], .end_wall_time[11:19]] | row'

	assert_equal "$(query "$life" who --at 00:05:15 6)" '00:05:10 01:06:50'
	assert_equal "$(query "$life" who --at 01:06:45 6)" '00:05:10 01:06:50'
	assert_equal "$(query "$life" who --at 03:00:15 4)" '03:00:10 03:11:50'
	assert_equal "$(query "$life" who --at 03:11:45 4)" '03:00:10 03:11:50'
}

@test "cores are over the recorded time, and the overview shows the rest as a gap" {
	local window=(--since 00:03:00.05 --until 00:05:30.05)

	assert_equal "$(query '[(.duration, .recorded_duration | s), .rows[0].self_cores, .gaps[].kind] | row' \
		report "${window[@]}")" '150 70 1 stop'
	run -0 env LC_ALL=C script -qec "nsdump report -i '$J' ${window[*]}" /dev/null
	assert_contains "$output" 'in 70.0 s of recording: 1.00 cores busy'
	assert_matches "$output" '1\.000  1\.0 [0-9:]+ web +[#*]{7,9}\?{15,18}[#*]{6,8}'
	assert_contains "$output" 'Nothing was recorded for 1 min 20 s, in 1 gap.'
	run -1 nsdump report -i "$J" --since 00:04 --until 00:04:30
	assert_contains "$output" 'nothing was recorded at that time'
	run -1 nsdump report -i "$J" --since 00:10 --until 00:20
	assert_contains "$output" 'the machine was suspended'
}

@test "diff compares two windows of a journal, and two journals" {
	assert_equal "$(query '[.total.before, .total.after, (.before.gaps, .after.gaps | length)] | row' \
		diff --before 00:03:00.05..00:05:30.05 --after 03:00..03:12)" '1 0.5 1 0'
	make_journal a 1m 1 2
	make_journal b 1m 3
	assert_equal "$(nsdump diff a b --json | jq -c '[.rows[] | [.function, .self.change]]')" \
		'[["first_boot_work",-1],["second_boot_work",0.5]]'
}

@test "log and info name each gap, and a step of the clock is none" {
	local gap='[.kind, .start_wall_time[11:19], .end_wall_time[11:19], (.duration, .end_time | s)] | row'
	local gaps=$'stop 00:03:40 00:05:00 80 300\nsuspend 00:06:00 01:06:00 3600 360\nreboot 01:07:00 03:00:00 6780 20'

	assert_equal "$(query "select(.event == \"gap\") | $gap" log)" "$gaps"
	assert_equal "$(query "select(.event == \"gap\") | $gap" log --follow)" "$gaps"
	assert_equal "$(query ".gaps[] | $gap" info)" "$gaps"
	assert_equal "$(query ".gaps[] | $gap" info --since 00:05:30 --until 01:06:30)" "$(grep suspend <<<"$gaps")"
	assert_equal "$(nsdump log "$J" | awk '{ print $3 }' | xargs)" 'start exit start gap start gap exit gap start exit'
	assert_equal "$(query .name log --failed)" $'backup\ncron'
	assert_equal "$(grep -c 'nothing was recorded' warnings)" 3
}

@test "a window opens only its own segments, and the last for the journal's end" {
	make_journal long 5m long
	assert_equal "$(find long -name '*.segment' | wc -l)" 25
	assert_equal "$(opened nsdump report -i long --since 01:01 --until 01:04)" '13 25'
	assert_equal "$(opened nsdump log -i long --since 01:01 --until 01:07)" '13 14 25'
	assert_equal "$(opened nsdump translate -i long --from web --at 01:02 1)" '13 25'
	echo $'id\n1' >rows
	assert_equal "$(opened nsdump annotate -i long --from web --id id --at 01:02 rows)" '13 25'
	assert_equal "$(opened "$PROGRAMS/journal/ask" long 3 3700 $((EPOCH + 3660)) $((EPOCH + 3840)))" '13 25'
	assert_equal "$(opened nsdump info -i long --json)" 25
	assert_equal "$(jq -c '[.samples, .hostname, .journal.segments]' answer)" '[null,"scene",25]'
	assert_equal "$(nsdump info -i long --since start --json | jq .samples)" 720
}

@test "info and check say what a journal covers and what it takes" {
	local bytes

	bytes=$(du -cB1 "$J"/*.segment | awk 'END { print $1 }')
	assert_equal "$(query '.samples as $samples | .journal | [.recording, .from[11:19], .to[11:19],
		(.recorded | s), .gaps, .segments, .segment_bytes, .bytes_per_day, .memory, $samples,
		(.boots[] | boot, (.start_time, .end_time | s))] | row' info)" \
		"false 00:01:40 03:12:00 360 3 17 $bytes $((bytes * 240)) null 3000 a 100 420 b 20 140"
	assert_matches "$(as_default "$J" nsdump info --journal)" "recording +no.*boot +$BOOT_B from 2026-01-01 03:00:00"
	assert_matches "$(as_default "$J" nsdump check --json | jq -r '.checks[-1] | .verdict + " " + .finding')" \
		'^limited /var/lib/nsdump is not being recorded, covers 2026-01-01 00:01:40.000 to .* with 3 gaps, and takes'
	assert_matches "$(as_default '' nsdump check --json | jq -r '.checks[-1] | .verdict + " " + .finding')" \
		'^ok there is none in /var/lib/nsdump'
	mkdir -m 0 private
	assert_matches "$(unshare --user nsdump check -i private)" 'limited journal +private: you may not read'
	rmdir private
}

@test "info tells the cost of a running recorder with its descendants" {
	local pid

	make_journal live 1m 1
	spawn "$NSDUMP_TOP/tests/programs/journal/pose.py" live
	pid=$!
	wait_until test -e posing
	# That pid is of another boot.
	assert_equal "$(nsdump info live --json | jq -c '.journal | [.recording, .recorder_pid]')" '[true,null]'
	SCENE_RECORDER=$pid make_journal live 1m 3
	assert_equal "$(nsdump info live --json | jq -c --argjson cpus "$(getconf _NPROCESSORS_ONLN)" '.journal |
		[.recorder_pid, (.memory / 1048576 | . > 64 and . < 100), .cores > 0.001 and .cores < 1.2,
		(.cpu_percent - 100 * .cores / $cpus | fabs < 0.01)]')" "[$pid,true,true,true]"
	assert_matches "$(nsdump check -i live --json | jq -r '.checks[-1] | .verdict + " " + .finding')" \
		'^ok live is being recorded, .*% of the CPUs and [0-9.]+ MiB of memory$'
}

@test "log --follow goes on as the journal grows, prints each line once, and ends with the recorder" {
	local recorder follower

	cp -r "$J" live
	mkdir later
	mv live/000000001[3-7]_* later
	spawn "$NSDUMP_TOP/tests/programs/journal/pose.py" live
	recorder=$!
	wait_until test -e posing
	spawn nsdump log -i live --follow --json >followed
	follower=$!
	wait_until grep -q cron followed
	mv later/* live
	wait_until grep -q '"signal": 11' followed
	kill -- "-$recorder"
	wait "$follower"
	diff <(jq -c '[.time, .boot_id, .wall_time, .event, .name]' followed) \
		<(query '[.time, .boot_id, .wall_time, .event, .name] | tojson' log)
}

@test "exports keep one timeline with the wall clock's times" {
	local exits='00:02:50 01:06:50 03:11:50' trace

	nsdump export -i "$J" -o exported.ctf
	nsdump-read -i "$J" --ctf read.ctf
	for trace in exported.ctf read.ctf; do
		assert_equal "$(babeltrace2 "$trace" | awk '/sched_process_exit/ { print substr($1, 2, 8) }' | xargs)" "$exits"
	done
	# From 00:01:40 to 03:12:00.
	nsdump export -i "$J" -o out.syscap
	assert_equal "$("$PROGRAMS/export/read-sysprof" out.syscap | awk '/^times/ { print $2, ($4 - $3) / 1e9 }')" \
		'2026-01-01T00:01:40Z 11420'
	nsdump export -i "$J" -o out.pftrace
	PYTHONPATH=$NSDUMP_TOP/tests/host/export /usr/bin/python3 -B - <<-'END'
		from readers import fields
		packets = [fields(each) for each in fields(open("out.pftrace", "rb").read())[1]]
		clocks = {c[1][0]: c[2][0] for p in packets for s in p[6] for c in map(fields, fields(s)[1])}
		times = [p[8][0] - clocks[6] + clocks[1] - 1767225600 * 10**9 for p in packets if p[66]]
		assert len(times) == 3000 and times == sorted(times)
		assert [times[i] / 1e9 for i in (0, 2399, 2400, 2999)] == [100.1, 4020, 10800.2, 11520], times
	END
}

@test "the page has the gaps, and draws a task only while it is known to have lived" {
	nsdump export -i "$J" --until 01:06:30 -o page.html
	sed -n '/"application\/json">/,/<\/script>/p' page.html | sed 's/.*"application\/json">//; s/<\/script>.*//' >data
	assert_equal "$(jq -c '[.title, (.unrecorded[] | .from, .to | . / 1e6),
		(.tasks[] | select(.name == "vanishes") | .to / 1e6, .guessed)]' data)" '["j (journal)",120,200,260,260,120,1]'
}

@test "an output is named after the folder, and never lands in the journal" {
	local before

	cp -r "$J" web.data
	nsdump export -i web.data/. --format ctf
	[[ -s web.data.ctf/metadata ]]
	before=$(ls -R web.data)
	for command in 'export -o web.data/new.html' 'export -o web.data/nsdump-symbols/new.ctf' 'symfs web.data'; do
		# shellcheck disable=SC2086
		run -1 nsdump $command -i web.data
		assert_contains "$output" 'is inside the journal'
	done
	run -1 nsdump-read -i web.data --ctf web.data/trace
	assert_equal "$(ls -R web.data)" "$before"
}

@test "symfs takes a journal's symbols" {
	local capture=$NSDUMP_TOP/tests/fixtures/v1-profile.nsdump

	"$PROGRAMS/journal/feed" "$capture" journal 1s 36500d
	nsdump symfs -i "$capture" all
	nsdump symfs -i journal sampled
	assert_matches "$(cat sampled/.build-id/*/*/* | grep -ac render_reply)" '^[1-9]'
	assert_equal "$(diff -r all sampled | grep -v '^Only in all')" ''
	assert_equal "$(nsdump info journal --json | jq .journal.symbol_bytes)" \
		"$(du -cB1 journal/nsdump-symbols/* | awk 'END { print $1 }')"
}

@test "nsdump-read gives the whole journal as one stream" {
	as_default "$J" nsdump-read --journal --json >events
	assert_equal "$(pick events nsdump_resume '[.boot_id[:1], .boot_time / 1e9]' | xargs)" '[a,0] [b,7780]'
	assert_equal "$(nsdump-read -i "$J" | nsdump info -i - --json | jq -c '[.complete, .samples, .tasks, (.gaps | length)]')" \
		'[true,3000,10,3]'
}

@test "annotate joins wall times in every boot, and monotonic ones in the last" {
	joined() {
		nsdump annotate -i "$J" --from host --id id "$@" | jq -r '"\(.nsdump_name) \(.nsdump_status)"' | xargs
	}

	assert_equal "$(printf '{"id": %s, "t": "2026-01-01T%sZ"}\n' 4 00:02:00 6 01:06:30 3 02:00:00 4 03:11:30 |
		joined --time t)" 'backup ok sleeper ok server presumed cron ok'
	assert_equal "$(printf '{"id": %s, "t": %s}\n' 4 120.5 3 120.5 4 135.5 | joined --time t)" \
		'cron ok postgres ok null unknown'
	assert_equal "$(joined --at 120 <<<'{"id": 4}')" 'cron ok'
	assert_equal "$(joined --at 00:02 <<<'{"id": 4}')" 'backup ok'
}

@test "the babeltrace2 filter joins a trace to its own boot, or else to the last" {
	local uuid name

	while read -r name uuid; do
		make_trace "$name$uuid" kernel "name = monotonic; ${uuid:+uuid = \"$uuid\";}" \
			<<<'{"event": "e", "timestamp": 120000000000, "n": 1, "context": {"tid": 4}}'
		assert_equal "$(bt_json "$name$uuid" -c filter.nsstatedump.ids -p "capture=\"$J\"" |
			jq -r '.context | .nsdump_match + " " + .nsdump_name')" "exact $name"
	done <<-END
		backup $BOOT_A
		cron $BOOT_B
		cron
	END
}

@test "libnsdump reads the last boot, or a window in its own boot's times" {
	local ask=$PROGRAMS/journal/ask

	run -0 "$ask" "$J" 4 120
	assert_equal "${lines[0]}" "cron started 30, boot bbbbbbbb, offset $((EPOCH + 11380)), unrecorded 0"
	assert_contains "${lines[1]}" 'an earlier boot is left out'
	assert_equal "$("$ask" "$J" 4 120 $((EPOCH + 115)) $((EPOCH + 310)))" \
		"backup started 110, boot aaaaaaaa, offset $EPOCH, unrecorded 80"
	assert_equal "$("$ask" "$J" 6 400 $((EPOCH + 4000)) $((EPOCH + 10790)))" \
		"sleeper started 310, boot aaaaaaaa, offset $((EPOCH + 3600)), unrecorded 0"
	run -1 "$ask" "$J" 4 120 $((EPOCH + 230)) $((EPOCH + 290))
	assert_contains "$output" '-61: '
	run -1 "$ask" . 4 120 0 1
	assert_contains "$output" 'is not a journal'
}

@test "--journal is in the help and the manual of each command that reads" {
	local command

	for command in tree list namespaces who log translate annotate report diff export push symfs info; do
		assert_contains "$(nsdump "$command" --help)" '  --journal  '
		grep -qF -- '\-\-journal' "$NSDUMP_TOP/man/nsdump-$command.1"
	done
	assert_contains "$(nsdump-read --help)" '  --journal  '
}
