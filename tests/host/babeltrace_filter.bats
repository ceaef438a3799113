# SPDX-License-Identifier: GPL-2.0-or-later
# The plugin's filter, against the capture that tests/programs/events/story.c writes: thread 11 is 2011 in
# the container "web", and task 30 lives there from 100.016 s to 100.019 s.

load ../lib/common
load ../lib/events

INNER=4026532002

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	"$STORY" whole >capture
}

# trace CONTEXT-EXPRESSION [DOMAIN [CLOCK]] <"MILLISECONDS ID" lines
trace() {
	rm -rf trace
	jq -cR "split(\" \") | map(tonumber) | . as [\$ms, \$id] |
		{event: \"e\", timestamp: (\$ms * 1000000), n: 1, context: $1}" | make_trace trace "${@:2}"
}

# joined [PARAMETERS]: a line for each event; warnings go to the file "warnings".
joined() {
	bt_json trace -c filter.nsstatedump.ids -p "capture=\"capture\"${1:+,$1}" 2>warnings |
		jq -r '.context | "\(.nsdump_match) \(.nsdump_tid) \(.nsdump_vtid) \(.nsdump_name)"'
}

@test "a host tid gets its ids at every level and its container" {
	trace '{tid: $id}' <<<'100020 11'
	assert_equal "$(bt_json trace -c filter.nsstatedump.ids -p 'capture="capture"' | jq -c '[.context[]]')" \
		"[11,\"exact\",11,10,2011,2010,3,[11,1011,2011],[10,1010,2010],$INNER,3,\"worker\",\"web\"]"
}

@test "a vtid with its namespace is joined by time, and misses are counted" {
	trace "{vtid: \$id, pid_ns: $INNER}" ust <<-END
		100001 2030
		100016.5 2030
		100018 2030
		100020 11
		100020 2011
		100500 2030
		200000 2011
	END
	assert_equal "$(joined)" 'no-task 0 0 -
exact 30 2030 worker
exact 30 2030 tool
no-task 0 0 -
exact 11 2011 worker
no-task 0 0 -
assumed 11 2011 worker'
	assert_contains "$(<warnings)" '3 of 7 events match no task'
	assert_contains "$(<warnings)" '1 of 7 events lie outside what the capture covers'
	assert_contains "$(<warnings)" 'the capture lost 7 events'
}

@test "a vtid without its namespace is not guessed" {
	trace '{vtid: $id}' ust <<<$'100020 1011\n100020 2011'
	assert_equal "$(joined | xargs)" 'no-namespace 0 0 - no-namespace 0 0 -'
	assert_contains "$(<warnings)" 'add the context pid_ns'
	assert_equal "$(joined 'ns="4026532001"' | xargs)" 'exact 11 2011 worker no-task 0 0 -'
	assert_equal "$(joined 'ns="web"' | xargs)" 'no-task 0 0 - exact 11 2011 worker'
}

@test "another field can hold the id" {
	trace '{thread: $id}' <<<$'100020 11\n100020 0'
	assert_equal "$(joined | xargs)" 'no-id 0 0 - no-id 0 0 -'
	assert_equal "$(joined 'id="thread"' | xargs)" 'exact 11 2011 worker idle 0 0 -'
}

@test "a wall clock is mapped, and a clock that cannot be is refused" {
	trace '{tid: $id}' kernel 'name = wall; absolute = true; offset_s = 1700000100;' <<<$'124 30\n141 30'
	assert_equal "$(joined | xargs)" 'no-task 0 0 - exact 30 2030 tool'

	trace '{tid: $id}' kernel 'name = cycles;' <<<'100018 30'
	assert_equal "$(joined)" ''
	assert_contains "$(unwrapped "$(<warnings)")" "the trace's clock is not known"
	assert_equal "$(joined 'clock="monotonic"')" 'exact 30 2030 tool'
	assert_equal "$(joined 'clock="local"')" ''
	assert_contains "$(unwrapped "$(<warnings)")" "cannot map the trace's local clock"
}

@test "a trace of another boot, bad parameters and a second pass are refused" {
	local parameters cause

	run -1 babeltrace2 "$NSDUMP_TOP/tests/fixtures/lttng/plain" -c filter.nsstatedump.ids -p 'capture="capture"'
	assert_contains "$(unwrapped "$output")" 'from different boots'
	trace '{tid: $id}' <<<'100020 11'
	while read -r parameters cause; do
		run -1 babeltrace2 trace -c filter.nsstatedump.ids -p "$parameters"
		assert_contains "$(unwrapped "$output")" "$cause"
	done <<-END
		ns="host" no capture is named
		capture="trace/stream" not a capture
		capture=3 must be a string
		capture="capture",ns="nowhere" no such namespace
		capture="capture",clock="tai" say monotonic
		capture="capture",colour="red" unknown parameter 'colour'
	END
	babeltrace2 trace -c filter.nsstatedump.ids -p 'capture="capture"' --output-format=ctf --output=saved
	assert_equal "$(bt_json saved | jq -c .context.nsdump_vtids)" '[11,1011,2011]'
	run -1 babeltrace2 saved -c filter.nsstatedump.ids -p 'capture="capture"'
	assert_contains "$(unwrapped "$output")" 'already has the field nsdump_match'
}

@test "a real LTTng trace keeps every value" {
	local trace=$NSDUMP_TOP/tests/fixtures/lttng/contexts

	bt_json "$trace" -c filter.nsstatedump.ids -p 'capture="capture",clock="monotonic"' >filtered
	diff <(bt_json "$trace") <(sed -E 's/,"nsdump_match".*\}\}$/}}/' filtered)
	assert_equal "$(jq -r 'select(.context.tid == 0).context.nsdump_match' filtered | sort -u)" idle
}

@test "every kind of field class and message is copied faithfully" {
	local events=$NSDUMP_TOP/tests/host/events mip versions=(0 1)

	[[ $(babeltrace2 --version) != 'Babeltrace 2.0.'* ]] || versions=(0)
	for mip in "${versions[@]}"; do
		"$events/with-plugin" "$events/every_class.py" "$mip" >before
		"$events/with-plugin" "$events/every_class.py" "$mip" capture >after
		assert_contains "$(<before)" 'Selector is reversed: Yes'
		assert_contains "$(<after)" 'nsdump_vtid: 2011'
		# Only additions, but for the number of the common context's members.
		assert_equal "$(diff before after | grep '^<')" \
			'<     Event common context field class: Structure (1 member):'
		assert_equal "$(diff before after | grep '^>' |
			grep -vcE 'nsdump_|Element|Length field|\[[0-9]\]: ')" 1
	done
}
