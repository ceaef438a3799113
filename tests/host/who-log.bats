# SPDX-License-Identifier: GPL-2.0-or-later
# who, log and the endings in tree, on made-up captures whose every value is known.

load ../lib/common

SCENES=$NSDUMP_BUILD/tests/programs/scenes

setup_file() {
	"$SCENES/endings" >"$BATS_FILE_TMPDIR/endings"
	"$SCENES/scene" cycle 5 >"$BATS_FILE_TMPDIR/cycle"
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
	export LC_ALL=C.UTF-8 TZ=UTC COLUMNS=200
}

# who FILTER ARGUMENT...: each task through jq.
who() {
	nsdump who -i endings --json "${@:2}" 2>/dev/null | jq -c "[.tasks[] | $1]"
}

@test "who says all that is known of a process" {
	run -0 --separate-stderr nsdump who -i endings 3
	assert_equal "$output" 'server 3/1
  ids        3 in host
             1 in web pid:[4026532200] id:2
  container  web (docker 00000000000a)
  image      shop/web:1.2
  command    server --port 80
  program    server
  was named  shim
  user       0 (root)
  started    2026-01-01 00:01:41.000
  ended      2026-01-01 00:01:43.000, after 2.00 s
  outcome    killed by SIGSEGV, core dumped
  used       1.50 s of CPU, 3.0 MiB at peak
  ancestors  shim 2
             init 1'
	assert_equal "$(who '{tid, pid, ids, name, cmdline, container, start_time, end_time,
		ancestors: [.ancestors[].pid]}' 6)" \
		'[{"tid":6,"pid":5,"ids":[6,2],"name":"worker","cmdline":"server --port 80","container":"web","start_time":104000001000,"end_time":105000000000,"ancestors":[2,1]}]'
}

@test "who lists every holder of an id, the host's first, unless it is told where or when" {
	assert_equal "$(who .ids 1)" '[[1],[3,1],[5,1]]'
	assert_equal "$(who .ids --from web 1 2)" '[[3,1],[5,1],[4,2],[6,2]]'
	assert_equal "$(who .ids --from host 1)" '[[1]]'
	assert_equal "$(who .ids --from web --at '2026-01-01 00:01:44.5' 1)" '[[5,1]]'
	assert_equal "$(who .ids --since 104 --ns web 1)" '[[5,1]]'
	assert_equal "$(who .ids 5/1)" '[[5,1]]'
	assert_equal "$(who '[.name, .signal]' --at 101.0000005 3)" '[["shim",11]]'
}

@test "who claims no more about an end than the input has" {
	assert_equal "$(who '[.exit_status, .signal, .oom_killed, .cpu_time]' --from host 2 5 7 8 9 10 11)" \
		'[[null,null,false,null],[null,9,true,20000000],[3,null,false,null],[null,9,false,null],[null,9,null,null],[null,null,null,null],[null,null,null,null]]'
	assert_contains "$(nsdump who -i endings 11)" 'ended      at or before 2026-01-01 00:01:50.000'
	run -0 nsdump log --json "$NSDUMP_TOP/tests/fixtures/v1-follow.nsdump"
	assert_equal "$(jq -sc 'map(select(.pid == 258 and .event == "exit") |
		[.exit_status, .cpu_time, .peak_memory])' <<<"$output")" '[[0,null,null]]'
}

@test "who fails for an id that nobody had, and for what is no id" {
	run -3 --separate-stderr nsdump who -i endings --json --at 108 3
	assert_equal "$output" '{"tasks": []}'
	assert_contains "$stderr" 'no task is known to have had the id 3 at that time'
	run -2 nsdump who endings 3
	assert_contains "$output" 'a file goes after -i'
	run -2 nsdump who -i endings 3/
	run -2 nsdump who -i endings
	run -1 nsdump who -i endings --from nowhere 1
}

@test "a cycle of parents ends the list of ancestors" {
	run -0 timeout 20 nsdump who -i cycle --json 1 2 3
	assert_equal "$(jq '[.tasks[].ancestors | length] | max < 20' <<<"$output")" true
}

@test "who and tree -a read the live system's command lines" {
	spawn sleep 1000 2
	local pid=$! parent=$BASHPID

	wait_until grep -qx sleep "/proc/$pid/comm"
	assert_equal "$(nsdump who --source=procfs --from host --json $pid |
		jq -c '.tasks[] | [.cmdline, .uid, .ancestors[0].pid]')" "[\"sleep 1000 2\",$UID,$parent]"
	assert_contains "$(nsdump tree --source=procfs -a --pid $pid)" "sleep $pid sleep 1000 2"
}

@test "log has a line for each start, exec and exit of a process" {
	run -0 --separate-stderr nsdump log endings --ns web
	assert_equal "$output" '2026-01-01 00:01:41.000  start  web           3/1         shim -v
2026-01-01 00:01:41.000  exec   web           3/1         server --port 80
2026-01-01 00:01:42.000  start  web           4/2         server --port 80
2026-01-01 00:01:43.000  exit   web           4/2         server --port 80  -> exit 0 after 1.00 s
2026-01-01 00:01:43.000  exit   web           3/1         server --port 80  -> killed by SIGSEGV, core dumped, after 2.00 s (1.50 s of CPU, 3.0 MiB at peak)
2026-01-01 00:01:44.000  start  web           5/1         shim -v
2026-01-01 00:01:44.000  exec   web           5/1         server --port 80
2026-01-01 00:01:45.000  exit   web           5/1         server --port 80  -> killed by the OOM killer after 1.00 s (20.0 ms of CPU, 2.0 GiB at peak)'
	assert_equal "$(nsdump log endings --json --pid 3 --until 102.5 | jq -c '[.time, .event, .pid, .signal]')" \
		'[101000000000,"start",3,null]
[101000001000,"exec",3,null]
[102000000000,"start",4,null]'
}

@test "log --failed keeps the bad ends, and tells what it cannot know" {
	run -0 --separate-stderr nsdump log -i endings --failed --json
	assert_equal "$(jq -sc 'map(.pid)' <<<"$output")" '[3,5,7,8,9]'
	assert_contains "$stderr" '5 events were lost before 2026-01-01 00:01:49.000'
	assert_contains "$stderr" 'their status is not known: 1;'
	run -0 nsdump log "$NSDUMP_TOP/tests/fixtures/v1-snapshot.nsdump"
	assert_contains "$output" 'the input has no starts or exits'
	run -1 nsdump log
	assert_contains "$output" 'with --follow'
}

@test "tree shows how each process ended, and the names that it had" {
	run -0 --separate-stderr nsdump tree endings
	assert_contains "$output" '7 (exit 3) (was sh)'$'\n'
	assert_contains "$output" 'shim 10 (ended)'$'\n'
	assert_contains "$output" 'server 5/1 (killed by the OOM killer)'
	refute_contains "$(nsdump tree endings --at 104.5)" killed
	assert_equal "$(nsdump tree endings --json --pid 7 | jq -c '.processes[] | [.exit_status, .former_names]')" \
		'[3,["sh","shim"]]'
}

@test "names and command lines cannot drive the terminal" {
	local command

	for command in 'who 7' log 'log --follow' 'tree -a'; do
		# shellcheck disable=SC2086
		run -0 --separate-stderr nsdump $command -i endings
		assert_contains "$output" 'evil \x1b]0;title\x07\x0aexit \xff\xe2\x80\xae'
		refute_contains "$output" $'\e'
	done
}

@test "log --follow gives the same lines, and waits for a container that comes later" {
	assert_equal "$(nsdump log --follow -i - <endings)" "$(nsdump log endings)"
	assert_equal "$(nsdump log --follow endings --ns web)" "$(nsdump log endings --ns web)"
	run -1 nsdump log --follow endings --ns nowhere
	assert_contains "$output" "'nowhere' never appeared"
}

@test "log --follow takes no more memory for many containers than for few" {
	local count peaks=()

	for count in 3000 15000; do
		"$SCENES/endings" $count >many
		ASAN_OPTIONS=quarantine_size_mb=0 python3 -c 'import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)' \
			nsdump log --follow --failed --ns web -i many >lines 2>peak
		assert_equal "$(grep -c 'web .* exit 1 after' lines)" $count
		peaks+=("$(tail -n 1 peak)")
	done
	((peaks[1] < peaks[0] + 2048)) || fail "from ${peaks[0]} KiB to ${peaks[1]}"
}
