# SPDX-License-Identifier: GPL-2.0-or-later
# A selection leaves nothing of tasks outside but the names and ids of ancestors.
# shellcheck disable=SC2094 # it takes the name of a scene for that of an input

load ../lib/common
load ../lib/events

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	"$NSDUMP_BUILD/tests/programs/export/scene" private >nsdump.data
	unset BABELTRACE_PLUGIN_PATH
}

# exported FORMAT [OPTION]...: the export's strings, and its messages.
exported() {
	rm -rf out
	nsdump export -o out --format "$@" 2>&1
	find out -type f -exec gzip -dcf {} + | tr -c '[:graph:]' '\n'
}

@test "selection: no format holds anything of tasks outside" {
	local format ns text

	for format in html folded pprof perfetto sysprof ctf; do
		assert_contains "$(exported "$format")" secret-of-other
		for ns in web sidecar; do
			text=$(exported "$format" --ns "$ns")
			assert_equal "$format $(grep -oE '(secret|word-of)-[a-z-]+' <<<"$text" | sort -u)" \
				"$format word-of-$ns"
		done
	done
}

@test "selection: nor does one by pid, name or time" {
	local format choice

	for format in html folded pprof perfetto sysprof ctf; do
		for choice in '--name=server|word-of-web' '--pid=300|word-of-sidecar' \
			'--pid=100 --since=+150ms --until=+250ms|word-of-web'; do
			# shellcheck disable=SC2086
			assert_equal "$format $(exported "$format" ${choice%|*} |
				grep -oE '(secret|word-of)-[a-z-]+' | sort -u)" "$format ${choice#*|}"
		done
		# The ancestor lived in the window, and is part of it.
		assert_equal "$format $(exported "$format" --since +150ms --until +250ms |
			grep -oE '(secret|word-of)-[a-z-]+' | grep -v ancestor | sort -u)" "$format word-of-web"
	done
}

@test "selection: a trace ends with the window, and has no sample from before it" {
	"$NSDUMP_BUILD/tests/programs/scenes/select" family >family
	nsdump export family --since +35 --until +45 -o part.ctf
	bt_json part.ctf >actual
	assert_equal "$(pick actual nsdump_sample .tid | uniq -c | xargs)" '16 6 32 2 64 0'
	assert_contains "$(<actual)" grandchild
	refute_contains "$(<actual)" renamed
	refute_contains "$(<actual)" '"late"'
}

@test "selection: no view shows anything of tasks outside" {
	local ns view

	for ns in web sidecar; do
		for view in 'tree -a' 'tree --json' 'list --json' 'namespaces --json' report 'report --json'; do
			run -0 bash -c "nsdump $view -i nsdump.data --ns $ns"
			refute_contains "$view: $output" secret
		done
	done
}

@test "selection: a trace keeps all about the tasks inside, and names their ancestors" {
	nsdump export --ns web -o web.ctf
	bt_json web.ctf >actual
	assert_equal "$(jq -r .event actual | sed 's/^[a-z]*_//' | tail -n +7 | xargs)" \
		'process_exec file process_fork container process_exec cmdline process map sample process_exit sample stream_end'
	assert_equal "$(pick actual lttng_statedump_process_state '[.pid, .name]')" \
		$'[1,"init"]\n[50,"runtime"]'
	assert_equal "$(pick actual nsdump_file .path)" '"/word-of-web"'
	refute_contains "$(<actual)" 4242
}

@test "selection: a real recording's trace has the container's events, and no other's text" {
	local capture=$NSDUMP_TOP/tests/fixtures/v1-profile.nsdump inside

	nsdump export -i "$capture" -o all.ctf
	nsdump export -i "$capture" --ns web -o web.ctf
	inside=$(nsdump tree -i "$capture" --ns web --json |
		jq -c '[.. | objects | select(.outer_ids) | .outer_ids[0] // .pid]')
	bt_json all.ctf >all
	bt_json web.ctf >web
	for event in nsdump_cmdline nsdump_map nsdump_process; do
		pick all "$event" "select(.pid | IN(${inside}[]))" >expected
		[[ -s expected ]]
		pick web "$event" 'select(.pid > 0)' | diff expected -
		(($(pick all "$event" . | wc -l) > $(wc -l <expected)))
	done
}

@test "selection: a profile's time and length are the window's" {
	"$NSDUMP_BUILD/tests/programs/scenes/select" family >family
	nsdump export family --since +35 --until +45 -o part.pb.gz
	TZ=UTC run -0 go tool pprof -raw part.pb.gz
	assert_matches "$output" 'Time: 2026-01-01 00:02:15.*Duration: 10s'
}
