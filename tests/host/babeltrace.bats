# SPDX-License-Identifier: GPL-2.0-or-later
# The plugin's source and the shell function, in the real babeltrace2.

load ../lib/common
load ../lib/events

FUNCTION=$NSDUMP_TOP/tools/babeltrace/babeltrace2.sh

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	"$STORY" whole >capture
	nsdump-read -i capture --json 2>/dev/null |
		sed -E 's/"stack":"[0-9a-f]{200,}"/"stack":""/' | as_json >expected
}

@test "a file, a pipe and a redirection are found, and give the values that JSON has" {
	assert_equal "$(wc -l <expected)" 63
	bt_json capture | diff expected -
	"$STORY" whole | bt_json /dev/stdin | diff expected -
	bt_json /dev/stdin <capture | diff expected -
	bt_json <("$STORY" whole) | diff expected -
}

@test "the module's own captures give the same values by every route" {
	local name

	for name in v1-snapshot v1-follow; do
		cp "$NSDUMP_TOP/tests/fixtures/$name.nsdump" capture
		nsdump-read -i capture --json | as_json >expected
		assert_contains "$(<expected)" '"level":1,'
		nsdump-read -i capture --ctf $name
		bt_json capture 2>&1 | diff expected -
		bt_json $name 2>&1 | diff expected -
	done
}

@test "babeltrace2 can save a capture as CTF" {
	babeltrace2 capture --output-format=ctf --output=saved
	# From this CTF, babeltrace2 2.0.4 misreads empty strings.
	grep -qv '""' expected
	diff <(grep -v '""' expected) <(bt_json saved 2>warnings | grep -Fx -f <(grep -v '""' expected))
	assert_contains "$(<warnings)" 'discarded 7 events'
}

@test "losses are discarded events" {
	run --separate-stderr babeltrace2 --clock-seconds capture
	assert_contains "$stderr" 'discarded 7 events between [1700000100.144456789] and [1700000100.145456789]'
	assert_contains "$stderr" 'discarded 3 events'
}

@test "captures and other traces are merged by time, and a folder's captures are not taken" {
	"$STORY" clock 1700000000123456789 100016500000 >other
	assert_equal "$(bt_json capture other | jq -r .event | grep -A2 sched_process_fork | xargs)" \
		'sched_process_fork nsdump_stream_end sched_process_exec'
	cp -r "$NSDUMP_TOP/tests/fixtures/lttng/plain" session
	cp capture session
	assert_equal "$(bt_json session | pick - nsdump_container .name)" ''
	assert_equal "$(bt_json session/kernel capture | pick - nsdump_container .name)" '"web"'
}

@test "--begin and --end select by time, in a file and in a pipe" {
	local range=(--begin=1700000100.139 --end=1700000100.141)

	assert_equal "$(bt_json capture "${range[@]}" | jq -r .event | xargs)" \
		'sched_process_fork sched_process_exec'
	assert_equal "$("$STORY" whole | bt_json /dev/stdin "${range[@]}" | jq -r .event | xargs)" \
		'sched_process_fork sched_process_exec'
	assert_equal "$(bt_json capture --clock-gmt --begin=22:15:00.149 | jq -r .event)" nsdump_stream_end
}

@test "a cut capture is read up to the cut, and says so" {
	head -c 2500 capture >short
	bt_json short >actual
	diff <(head -n -1 actual) <(head -n $(($(wc -l <actual) - 1)) expected)
	assert_equal "$(pick actual lttng_statedump_process_state 'select(.tid == 12)' | wc -l)" 33
	assert_contains "$(tail -1 actual)" 'incomplete: cut short at byte 2500'
}

@test "bad input and bad parameters are errors that name their cause" {
	run -1 babeltrace2 /dev/stdin < <(echo some text)
	assert_contains "$(unwrapped "$output")" 'standard input: not a capture'
	run -1 babeltrace2 /dev/stdin < <(true)
	assert_contains "$(unwrapped "$output")" 'standard input: is empty'
	run -1 babeltrace2 -c source.nsstatedump.capture -p 'inputs=["absent"]'
	assert_contains "$(unwrapped "$output")" 'absent: No such file'
	run -1 babeltrace2 -c source.nsstatedump.capture -p 'path="capture"'
	assert_contains "$(unwrapped "$output")" "unknown parameter 'path'"
	run -1 babeltrace2 <("$STORY" clock 5 18000000000000000000)
	assert_contains "$(unwrapped "$output")" "a time is beyond babeltrace2's range"
}

@test "an event of a live pipe comes out with no later one to push it" {
	local feed line pipeline

	mkfifo lines
	spawn sh -c '"$0" live <lines | babeltrace2 /dev/stdin | cat >out' "$STORY"
	pipeline=$!
	exec {feed}>lines
	for line in $(seq 17); do
		echo "$line" >&"$feed"
		wait_until grep -qs "text = \"$line\"" out
	done
	exec {feed}>&-
	wait "$pipeline"
	assert_contains "$(tail -1 out)" nsdump_stream_end
}

gone() {
	! kill -0 "$1" 2>/dev/null
}

@test "SIGINT stops babeltrace2 while the pipe is silent" {
	local feed reader

	mkfifo lines records
	spawn sh -c '"$0" live <lines >records' "$STORY"
	spawn babeltrace2 records >out
	reader=$!
	exec {feed}>lines
	wait_until grep -q nsdump_stream_start out
	kill -INT "$reader"
	wait_until gone "$reader"
}

@test "the shell function makes the bare command work, and changes nothing else" {
	local shell

	for shell in bash dash zsh; do
		run -0 --separate-stderr $shell -uc '. "$1"; nsdump-read -i capture | babeltrace2' sh "$FUNCTION"
		assert_equal "$output" "$(babeltrace2 capture 2>/dev/null)"
		run -0 $shell -uc '. "$1"; echo | babeltrace2 --version' sh "$FUNCTION"
		assert_equal "$output" "$(babeltrace2 --version)"
		run $shell -uc '. "$1"; babeltrace2 </dev/null' sh "$FUNCTION"
		assert_contains "$output" 'Usage: babeltrace2'
	done
}
