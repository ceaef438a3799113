# SPDX-License-Identifier: GPL-2.0-or-later
# --since, --until, --pid, --name and pods, on the captures of tests/programs/scenes/select.c.
# shellcheck disable=SC2094 # it takes the name of a scene for that of an input

load ../lib/common

setup_file() {
	local name

	for name in family pods; do
		"$NSDUMP_BUILD/tests/programs/scenes/select" $name >"$BATS_FILE_TMPDIR/$name"
	done
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
	export LC_ALL=C.UTF-8 TZ=UTC
}

# column NAME ARGUMENT...: that column of nsdump list, on one line.
column() {
	nsdump list -n -o "$@" 2>/dev/null | xargs
}

# samples OPTION...: what tree, list, report and export count in "family", if they agree.
samples() {
	{
		nsdump tree family --json "$@" | jq '[.processes[] | recurse(.children[]) | .samples] | add'
		nsdump list family -n -o samples "$@" | awk '{ n += $1 } END { print n }'
		nsdump report family --json --sort pid "$@" | jq '[.rows[] | select(.pid > 0) | .self] | add'
		nsdump export family -f folded "$@" | awk '!/idle/ { n += $NF } END { print n }'
	} 2>/dev/null | uniq | xargs
}

@test "select: a window has the tasks that lived in it, as they were at its end" {
	assert_equal "$(column name family --since +35 --until +45)" \
		'init shell a-very-long-pro grandchild'
	assert_equal "$(column name family --until +15)" 'init shell job'
	assert_equal "$(column name family --since +35)" 'init shell renamed grandchild late'
	assert_equal "$(column tid,ended family --since +25 --until +35)" \
		'1 no 2 no 3 yes 4 no 5 yes'
	assert_equal "$(column tid family --since +25 --at +35)" '1 2 4'
}

@test "select: every command counts the same samples, and windows add up" {
	assert_equal "$(samples --until +30.5)" 7
	# The job was sampled after its exit.
	assert_equal "$(samples --since +30.5 --until +45)" 56
	assert_equal "$(samples --since +45)" 128
	assert_equal "$(samples --since +20 --until +20)" 6
	assert_equal "$(samples --pid 3 --since +15)" 30
	assert_equal "$(samples --name 'worker, fast')" 4
}

@test "select: shares, lengths and losses are those of the window" {
	assert_matches "$(nsdump tree family --since +35 --until +45)" '32 +28.6% +[^a-z]*shell'
	assert_equal "$(nsdump info family --since +35 --until +45 --json |
		jq -c '[.selected, .duration / 1e9, .tasks, .samples, .lost_samples, .date]')" \
		'[true,10,4,112,0,"2026-01-01T00:02:15.000000000Z"]'
	assert_equal "$(nsdump info family --pid 4 --until +1h --json 2>/dev/null |
		jq -c '[.duration / 1e9, .tasks, .processes, .samples, .lost_samples]')" '[60,3,2,22,7]'
	assert_equal "$(nsdump namespaces family -n -o nprocs,samples --until +25 --name job 2>/dev/null |
		xargs)" '1 1'
}

@test "select: --pid takes descendants, also when they were orphaned" {
	assert_equal "$(column tid family --pid 3)" '3 4 5 6'
	assert_equal "$(column tid family --pid 6,7)" '6 7'
	assert_equal "$(column tid family --pid $'6\n7')" '6 7'
	assert_equal "$(column tid family --pid 2 --name 'grand*')" 6
	run -1 nsdump list family --pid 5
	assert_contains "$output" '5 is a thread; its process is 4'
	run -1 nsdump list family --pid 3,99
	assert_contains "$output" 'no process is known to have had the pid 99'
	run -2 nsdump list family --pid job
	run -2 nsdump list family --pid ''
	run -0 nsdump list family --pid 7 --until +5
	assert_contains "$output" 'no task fits'
}

@test "select: with --ns, a pid may be the one inside; a reused one is pointed out" {
	assert_equal "$(column tid pods --ns pod:web-1 --pid 2)" 6
	assert_equal "$(column tid pods --ns pod:web-1 --pid 6)" 6
	assert_equal "$(column tid pods --pid 6/2)" 6
	# Not the host's pid 1, from which both descend.
	assert_equal "$(column tid pods --ns pod:web-1 --pid 1)" 5
	"$NSDUMP_BUILD/tests/programs/scenes/scene" reuse >reuse
	run -0 nsdump list reuse --pid 2
	assert_contains "$output" '--pid 2 means 2 processes'
	assert_equal "$(column name reuse --pid 2 --since 103.5)" second
}

@test "select: a long chain and a cycle of parents end" {
	local scene=$NSDUMP_BUILD/tests/programs/scenes/scene

	assert_equal "$("$scene" chain 50000 | nsdump info - --pid 10001 --json | jq .tasks)" 40000
	assert_equal "$("$scene" cycle 1000 | nsdump info - --pid 2 --json | jq .tasks)" 1
}

@test "select: --name takes a name that a task has or had, but not one that it only inherited" {
	assert_equal "$(column tid family --name shell)" 2
	assert_equal "$(column tid family --name a-very-long-program-name)" '4 5'
	assert_equal "$(column tid family --name ' renamed ')" '4 5'
	assert_equal "$(column tid family --name 'job,l*')" '3 7'
	assert_equal "$(column tid family --name 'worker, fast')" 5
	run -1 nsdump list family --name nobody
	assert_contains "$output" "no task is known to have had the name 'nobody'"
}

@test "select: a pod or a Kubernetes namespace is all its containers" {
	assert_equal "$(column container pods --ns pod:prod/db-0)" \
		'prod/db-0 prod/db-0/postgres prod/db-0/exporter'
	assert_equal "$(column container pods --ns pod:web-1)" 'prod/web-1 prod/web-1/nginx'
	assert_equal "$(column container pods --ns k8s:kube-system)" kube-system/agent-x/agent
	assert_equal "$(column tid pods --ns k8s:test)" '7 9 10 11'
	assert_equal "$(nsdump tree pods --ns k8s:prod --json | jq -c '[.processes[].outer_ids[0]]')" \
		'[2,3,4,5,6,12]'
	assert_equal "$(nsdump export pods --ns k8s:prod -f folded 2>/dev/null | grep -c prod/)" 6
	assert_contains "$(nsdump tree pods --ns pod:web-1)" 'main 2 in containerd prod/web-1/nginx'
	run -1 nsdump list pods --ns pod:db-0
	assert_matches "$output" 'has 2 matches.*pod:prod/db-0.*pod:test/db-0'
	run -1 nsdump list pods --ns k8s:pro
	run -1 nsdump list pods --ns pod:nginx-1
}

@test "select: a bare name is a pod or its container, where nothing else has it" {
	assert_equal "$(column tid pods --ns web-1)" '5 6'
	assert_equal "$(column container pods --ns nginx)" prod/web-1/nginx
	assert_equal "$(column container pods --ns api)" 'test/api/api test/api/proxy'
	assert_equal "$(column container pods --ns api/api)" test/api/api
	assert_equal "$(column container pods --ns exporter)" exporter
	run -1 nsdump list pods --ns postgres
	assert_matches "$output" 'ambiguous.*prod/db-0/postgres.*test/db-0/postgres'
	run -1 nsdump list pods --ns cache
	assert_matches "$output" 'ambiguous.*pod:test/cache.*prod/queue/cache'
}

@test "select: ids come from a pod only if it has one PID namespace" {
	assert_equal "$(nsdump translate -i pods --from web-1 1 2 | xargs)" '5 6'
	assert_equal "$(nsdump translate -i pods --from redis 1)" 11
	run -4 nsdump translate -i pods --from pod:api 1
}

@test "select: a file without -i is the input, once" {
	assert_equal "$(nsdump tree pods)" "$(nsdump tree -i pods)"
	assert_equal "$(nsdump namespaces - <pods)" "$(nsdump namespaces -i pods)"
	run -2 nsdump tree pods family
	run -2 nsdump tree -i pods family
}

@test "list has one row for a task when no column tells its levels apart" {
	assert_equal "$(column tid,name pods --ns redis)" '11 main'
	assert_equal "$(column tid,vtid pods --ns redis)" '11 11 11 1'
}

@test "list says how each task ended, where the input knows" {
	"$NSDUMP_BUILD/tests/programs/export/scene" crashes >crashes
	assert_equal "$(nsdump list crashes --pid 1,500,601,602 --name 'init,f*,greedy' --json |
		jq -c '.tasks[] | [.name, .ending, .exit_status, .signal, .oom_killed, .peak_memory]')" \
		'["init",null,null,null,false,null]
["fine","exit 0",0,null,false,67108864]
["failing","exit 3",3,null,false,67108864]
["greedy","killed by the OOM killer",null,9,true,67108864]'
	assert_matches "$(nsdump list crashes --pid 500)" 'NAME +ENDING.*crasher killed by SIGSEGV'
	refute_contains "$(nsdump list crashes --pid 500 --until +0.2005)" ENDING
}

@test "select: a window, a name and a pid of a real perf.data have the samples that perf finds" {
	local choice ours theirs

	zstd -qdc "$NSDUMP_TOP/tests/fixtures/perf/ns.data.zst" >perf.data
	for choice in '--since 90.1 --until 90.7|--time 90.1,90.7' \
		'--name hot --until 90.5|--comms hot --time ,90.5' '--pid 170|--pid 170'; do
		read -ra ours <<<"${choice%|*}"
		read -ra theirs <<<"${choice#*|}"
		perf script -i perf.data -F tid -G "${theirs[@]}" 2>/dev/null | wc -l >expected
		(($(<expected) > 10 && $(<expected) < 341))
		assert_equal "$(nsdump report perf.data --json "${ours[@]}" 2>/dev/null | jq .samples)" \
			"$(<expected)"
	done
}

@test "list has the names that a task had before" {
	assert_equal "$(nsdump list family --pid 4 --json -o name,former_names 2>/dev/null |
		jq -c '.tasks[0] | [.name, (.former_names | sort)]')" '["renamed",["a-very-long-pro","job"]]'
	assert_matches "$(nsdump list family --pid 4)" 'FORMER_NAMES.*renamed +a-very-long-pro'
	refute_contains "$(nsdump list pods)" FORMER_NAMES
}

@test "select: tree's threads, who and log follow the window too" {
	assert_contains "$(nsdump tree family -T --since +25 --until +35)" '{worker, fast}'
	refute_contains "$(nsdump tree family -T --since +35)" '{worker, fast}'
	assert_equal "$(nsdump log family --json --pid 3 --since +25 --until +45 2>/dev/null |
		jq -r '"\(.event) \(.pid)"' | xargs)" 'exit 3 start 6 exec 6'
	assert_equal "$(nsdump who -i pods --ns pod:web-1 --json 1 | jq -c '[.tasks[].pid]')" '[5]'
}
