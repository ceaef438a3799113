#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# A journal as the queue of nsdump push. scenes/journal.c has the history: 2,400 samples of web in
# four minutes, a reboot, and 600 of db in two.

load ../../lib/common
load ../../lib/journal
load ../../lib/stores
load ../../lib/symbols

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	start_store --any-age
}

cleanup() {
	clear_store
}

# add_runs RUN...: to the journal "j".
add_runs() {
	local run

	for run; do
		"$NSDUMP_BUILD/tests/programs/scenes/journal" "$run" | feed - j 30s 36500d
	done
}

push() {
	nsdump push -i j --otlp "$URL" "$@"
}

# state FILTER
state() {
	jq -c "$1" state/nsdump/push-*.json
}

# pose: as the recorder of "j", whose pid is then $recorder.
pose() {
	spawn "$NSDUMP_TOP/tests/programs/journal/pose.py" j
	recorder=$!
	wait_until test -e posing
}

# Of a folded line, only the frames have a "_" or a "[" after a ";".
by_frames() {
	awk '{ count = $NF; sub(/ [0-9]+$/, ""); sub(/;(f[0-9]+_|jit|kernel|\[)/, "|&"); sub(/.*\|;/, "")
		sum[$0] += count } END { for (stack in sum) print stack, sum[stack] }' | sort
}

@test "push: a journal's samples arrive once each, with the names that its capture has" {
	make_history 1 100 100 >history
	feed history j 45s
	stacks history | by_frames >expected
	(($(wc -l <expected) > 1000))
	push --interval 7s
	rows '.[] | ";\(.stack | join(";")) \(.samples)"' | by_frames | diff - expected
	clear_store
	nsdump push -i j --pyroscope "$URL" --max-age 0
	rows '.[] | ";\(.stack[1:] | join(";")) \(.samples)"' | by_frames | diff - expected
	clear_store
	rm -r j
	add_runs long
	push --interval 10m
	assert_equal "$(rows total) $(requests length)" "720 $(rows 'map(.time / 1e9 | floor) | unique | length')"
}

@test "push: an interval waits for the symbols that the recorder is still extracting" {
	begin boot_id=aaaaaaaa-0000-4000-8000-000000000001
	rec task pid=7
	map_code 7 "$ONE" file_id=1
	sample 7 "$(address "$ONE" main)"
	rec pause ms=15000
	rec fork pid=8
	finish
	feed nsdump.data j 10m
	cp script begun
	rec save file_id=1 "from=$ONE" path=/app/x flags=2
	finish
	feed nsdump.data later 10m
	pose
	push --interval 1s
	assert_equal "$(requests length)" 0
	cp -r later/{*.segment,nsdump-symbols} j
	push --interval 1s
	assert_equal "$(rows '.[].stack[-1]')" main
	clear_store
	# They never come.
	mv begun script
	rec pause ms=110000
	rec fork pid=9
	finish
	feed nsdump.data never 10m
	cp never/*.segment j
	push --interval 1s --state other
	assert_equal "$(rows '.[].stack[-1]')" '[unknown in x]'
}

@test "push: remembers its place across gaps and a reboot, for each store and selection" {
	add_runs 1
	push
	assert_equal "$(rows 'sum(.time / 1e9 - 1767225600 | floor)' | xargs)" '100 199 120 600 180 401'
	push
	add_runs 2 3
	push
	assert_equal "$(rows 'sum(service)' | xargs) $(state .samples)" 'db 600 web 2400 3000'
	assert_equal "$(rows 'map(.time / 1e9 | strftime("%H:%M")) | unique | join(" ")')" \
		'00:01 00:02 00:03 00:05 01:06 01:07 03:00 03:11'
	clear_store
	push --ns db
	push --ns db
	assert_equal "$(rows total)" 600
	run -1 push --ns nothing
	clear_store
	for tenant in a b a; do
		push --ns db --headers <(echo "x-scope-orgid: $tenant")
	done
	assert_equal "$(rows total)" 1200
	clear_store
	TZ=UTC push --since 00:02 --until 00:02:30
	TZ=UTC push --since 00:02 --until 00:02:30
	assert_equal "$(rows total)" 602
}

@test "push: counts what expired from the journal, and begins anew with a new one" {
	add_runs 1
	mkdir later
	mv j/000000000[3-9]_* later
	push
	mv later/* j
	rm j/000000000[1-3]_*
	run -0 push
	assert_matches "$output" '^nsdump push: (29\.999|30)s of the recording aged out'
	assert_equal "$(state '[(.samples, .aged_out_time / 1e8) / 10 | round]')" '[90,30]'
	clear_store
	rm -r j
	add_runs 3
	push
	assert_equal "$(rows 'sum(service)')" 'db 600'
}

@test "push: sends nothing twice when the last segment has been removed" {
	local segments

	add_runs 1
	push
	clear_store
	segments=(j/*.segment)
	rm "${segments[-1]}"
	push
	assert_equal "$(rows total)" 0
	rm state/nsdump/*
	add_runs 2
	push
	segments=(j/*.segment)
	rm "${segments[-1]}"
	add_runs 3
	clear_store
	push
	assert_equal "$(rows 'sum(service)')" 'db 600'
}

@test "push: the state counts the samples that were lost, and those without a name" {
	begin boot_id=aaaaaaaa-0000-4000-8000-000000000001
	rec task pid=7
	for _ in 1 2 3; do
		sample 7 4096
		rec lost kind=2 count=5
		rec pause ms=700000
	done
	finish
	feed nsdump.data j 1h
	run -0 push
	assert_contains "$output" 'Named 0.0% of 1 sample'
	assert_equal "$(state '[.samples, .unnamed_samples, .lost_samples]')" '[3,3,15]'
}

@test "push: Pyroscope gets the last hour, and the rest is counted" {
	STORE=strict start_store
	SCENE_EPOCH=$((EPOCHSECONDS - 12000)) add_runs 1 2 3
	run -0 nsdump push -i j --pyroscope "$URL"
	assert_contains "$output" '4m of the recording aged out'
	assert_equal "$(rows 'sum(service)' strict/rows)$(<strict/violations)" 'db 600'
}

@test "push: an interval that ages out during an outage is counted, and not sent" {
	SCENE_EPOCH=$((EPOCHSECONDS - 220)) add_runs 1
	answer '503 always'
	run -1 push --max-age 48s --retry-for 30s --since end-40s --until end-39s
	assert_matches "$output" 'trying again.*1s of the recording aged out'
}

@test "push --follow: waits for its journal, and keeps behind the recorder and its margin" {
	local follower

	spawn push --follow --interval 1s 2>messages
	follower=$!
	wait_until grep -q 'waiting for a journal' messages
	mkdir staging
	(cd staging && add_runs 1 2 && mkdir later && mv j/000000000[3-9]_* j/00000000[1-9]?_* later && pose && echo "$recorder" >pid)
	recorder=$(<staging/pid)
	spawned+=("$recorder")
	mv staging/j j
	wait_until has_samples 490
	run -1 push --follow
	assert_contains "$output" 'another nsdump push'
	((500 >= $(rows total)))
	mv staging/later/* j
	wait_until has_samples 2290
	kill -- "-$recorder"
	wait_until has_samples 2400
	add_runs 3
	wait_until has_samples 3000
	kill -TERM -- "-$follower"
	wait_until grep -q 'sent 3000 samples' messages
	assert_equal "$(rows 'sum(service)' | xargs)" 'db 600 web 2400'
}

@test "push --follow: after an outage, a kill and a refusal of access, nothing is lost or doubled" {
	local follow=(nsdump push -i j --follow --pyroscope "$URL" --max-age 0) all

	make_history 2 100 200 >history
	feed history j 45s
	all=$(nsdump info history --json | jq .samples)
	answer ok ok '503 always'
	spawn "${follow[@]}" 2>messages
	wait_until grep -q 'trying again' messages
	kill -KILL $!
	wait $! || true
	(($(state .requests_done) > 0))
	answer ok 502 ok ok 401
	run -1 "${follow[@]}"
	answer ok hang
	spawn "${follow[@]}"
	wait_until grep -q hang store/requests
	kill -TERM $!
	wait $!
	spawn "${follow[@]}"
	wait_until has_samples "$all"
	kill -TERM $!
	wait $!
	assert_equal "$(rows total) $(state .samples)" "$all $all"
	assert_equal "$(requests 'map(select(.step == "ok") | .digest) | length == (unique | length)')" true
}

@test "push: a state that is damaged is refused, and a file that is none is left alone" {
	add_runs 1
	for text in '{"segment":1}' 'notes' "$(seq 1000)"; do
		echo "$text" >mine
		run -1 push --state mine
		assert_contains "$output" 'is not a state of nsdump push'
		assert_equal "$(<mine)" "$text"
	done
	run -1 push --state missing/file
	assert_equal "$(requests length)" 0
}
