# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154
# What a container's name and a task's id mean, on made-up captures.

load ../lib/common

# web runs three times: twice under one id, and then under another. Two twins run at once. agent
# shares the host's PID namespace, and runs twice.
setup() {
	cd "$BATS_TEST_TMPDIR" || return
	"$NSDUMP_BUILD/tests/programs/import/play" >story <<-'EOF'
		100 start follow
		100 dump
		100 task 1 1 0 init
		100 task 30 30 1 twin 4026532301:1:1
		100 container 4026532301 twin cccc
		100 task 31 31 1 twin 4026532302:1:1
		100 container 4026532302 twin dddd
		100 task 40 40 1 db 4026532401:1:1
		100 container 4026532401 prod/db-0/db eeee postgres:16
		100 task 41 41 1 db 4026532402:1:1
		100 container 4026532402 staging/db-0/db ffff
		100 task 42 42 1 cache 4026532403:1:1
		100 container 4026532403 prod/cache-0/redis 9999
		100 dumped
		101 cgroup 11
		101 fork 10 10 1 first 4026532200:1:1
		101 container cgroup:11 web aaaa shop:1
		101 fork 11 11 10 victim 4026532200:57:57
		101.5 sample 10
		102 exit 11
		102 exit 10
		103 cgroup 12
		103 fork 12 12 1 second 4026532200:1:1
		103 container cgroup:12 web aaaa shop:1
		103.5 sample 12
		104 exit 12
		104.01 cgroup 13
		104.01 fork 13 13 1 third 4026532201:1:1
		104.01 container cgroup:13 web bbbb shop:1
		104.5 sample 13
		105 cgroup 21
		105 fork 20 20 1 agent
		105 container cgroup:21 agent 1111 agent:1
		105.5 sample 20
		106 exit 20
		107 cgroup 22
		107 fork 21 21 1 agent
		107 container cgroup:22 agent 2222 agent:2
		107.5 sample 21
		108 sample 30
		108 sample 31
		108 sample 40
		108 sample 41
		110 end
	EOF
}

tids() {
	nsdump list -i story --json "$@" | jq -c '[.tasks[].tid] | unique'
}

@test "a name means all its runs, and an id those of one container" {
	assert_equal "$(tids --ns web)" '[10,11,12,13]'
	assert_equal "$(tids --ns aaaa)" '[10,11,12]'
	assert_equal "$(tids --ns agent)" '[20,21]'
	assert_equal "$(nsdump namespaces -i story --ns web --json | jq -c '[.namespaces[].pid]')" \
		'[1,10,12,13]'
	run -0 nsdump tree -i story --ns web
	assert_matches "$output" 'web.*first 1 .*victim 57.*web.*second 1 .*web.*third 1'
	assert_equal "$(grep -c within <<<"$output")" 1
}

@test "runs are one row, and namesakes that run at once are two" {
	run -0 --separate-stderr nsdump report -i story -s ns --json
	assert_equal "$(jq -c '[.rows[] | [.container, .self]] | sort' <<<"$output")" \
		'[["agent",2],["prod/db-0/db",1],["staging/db-0/db",1],["twin",1],["twin",1],["web",3]]'
	assert_equal "$(jq -c '.rows[0] | [.ns_id, .container_id]' <<<"$output")" '[null,null]'
	run -0 --separate-stderr nsdump export -i story --format folded -o -
	assert_equal "$(grep -o ';twin[^;]*;' <<<"$output" | sort -u | xargs)" ';twin; ;twin[dddd];'
	run -1 nsdump list -i story --ns twin
	assert_contains "$output" ambiguous
	assert_equal "$(tids --ns dddd)" '[31]'
}

@test "what a runtime does in a container's cgroup before its namespace exists is in the same row" {
	"$NSDUMP_BUILD/tests/programs/import/play" >story <<-'EOF'
		100 start follow
		100 dump
		100 task 1 1 0 init
		100 dumped
		101 cgroup 11
		101 fork 9 9 1 runc
		101 container cgroup:11 web aaaa
		101.1 sample 9
		101.2 fork 10 10 1 server 4026532200:1:1
		101.3 sample 10
		101.4 sample 9
		110 end
	EOF
	run -0 --separate-stderr nsdump report -i story -s ns --json
	assert_equal "$(jq -c '.rows | map([.container, .self, .ns, .level])' <<<"$output")" \
		'[["web",3,4026532200,1]]'
	nsdump export -i story -o page.html 2>/dev/null
	assert_equal "$(grep -o '"guest":.,"level":.,"inode":[0-9]*' page.html | sed 1d)" \
		'"guest":0,"level":1,"inode":4026532200'
}

@test "a move into a container's cgroup counts from its moment: in a capture, a journal and CTF" {
	local input

	"$NSDUMP_BUILD/tests/programs/import/play" >story <<-'EOF'
		100 start follow
		100 dump
		100 task 1 1 0 init
		100 task 9 9 1 shell
		100 task 10 9 1 thread
		100 dumped
		101 sample 9
		112 cgroup 11
		112 move 9
		112 container cgroup:11 web aaaa
		113 sample 9
		125 sample 9
		130 end
	EOF
	"$NSDUMP_BUILD/tests/programs/journal/feed" story journal 10s 36500d
	for input in story journal; do
		assert_equal "$(nsdump report -i $input -s ns --json 2>/dev/null |
			jq -c '.rows | map([.container, .self])')" '[["web",2],[null,1]]'
		assert_equal "$(nsdump list -i $input --ns web --at 126 -n -o tid | xargs)" '9 10'
		assert_equal "$(nsdump list -i $input --at 111 -n -o container | xargs)" '- - -'
		nsdump export -i $input --format ctf -o $input.ctf
		env -u BABELTRACE_PLUGIN_PATH babeltrace2 $input.ctf >events
		assert_matches "$(grep nsdump_cgroup_move events)" ' target_id = 11,.* tid = 9,'
		assert_equal "$(sed -n 's/.* nsdump_sample: .* container = "\([a-z]*\)".*/[\1]/p' events | xargs)" \
			'[] [web] [web]'
	done
	# A later segment knows the cgroup without the event.
	assert_equal "$(nsdump report -i journal --since 124 --ns web -s ns --json 2>/dev/null |
		jq -c '.rows | map([.container, .self])')" '[["web",1]]'
}

@test "the page has one place for all runs" {
	nsdump export -i story --ns web -o page.html 2>/dev/null
	assert_equal "$(grep -o '"guest":0,"level":1' page.html | wc -l)" 1
}

@test "runs have an image together only if it is that of each" {
	run -0 --separate-stderr nsdump report -i story -s ns --json
	assert_equal "$(jq -c '[.rows[] | select(.self > 1) | [.container, .image]]' <<<"$output")" \
		'[["web","shop:1"],["agent",null]]'
	nsdump export -i story -o page.html 2>/dev/null
	assert_equal "$(grep -o '"image":"[^"]\+"' page.html | sort | xargs)" 'image:postgres:16 image:shop:1'
	assert_equal "$(nsdump list -i story --ns agent --noheadings -o image | xargs)" 'agent:1 agent:2'
	assert_equal "$(nsdump namespaces -i story --ns eeee --json | jq -r '.namespaces[-1].image')" postgres:16
	assert_equal "$(nsdump tree -i story --ns eeee --json | jq -r '.processes[0].image')" postgres:16
}

@test "an export labels a sample with its pod and its Kubernetes namespace" {
	nsdump export -i story --ns prod/db-0/db --format perfetto -o trace 2>/dev/null
	run -0 protoc --decode_raw <trace
	assert_matches "$output" '"k8s_namespace"[^"]*"prod".*"pod"[^"]*"db-0"'
	nsdump export -i story --ns web --format perfetto -o trace 2>/dev/null
	refute_contains "$(protoc --decode_raw <trace)" '"pod"'
}

@test "a pod needs its Kubernetes namespace only where its name is not unique" {
	assert_equal "$(tids --ns staging/db-0/db)" '[41]'
	assert_equal "$(tids --ns cache-0/redis)" '[42]'
	run -1 nsdump list -i story --ns db-0/db
	assert_matches "$output" 'ambiguous.*prod/db-0/db.*staging/db-0/db'
	run -0 --separate-stderr nsdump annotate -i story --id tid --from-field pod \
		<<<$'tid,pod\n1,staging/db-0/db'
	assert_matches "${lines[1]}" ',41,.*ok'
}

@test "translate answers when only one run had the id" {
	run -0 nsdump translate -i story --from web 57
	assert_equal "$output" 11
	run -0 nsdump translate -i story --from host --to web 11 13
	assert_equal "${lines[*]}" '57 1'
	run -4 nsdump translate -i story --from web 1
	assert_matches "$output" 'first.*second.*third'
}

@test "an id means its last holder just after the exit, unless it was reused" {
	run -0 nsdump translate -i story --from web --at 102.029 57 1
	assert_equal "${lines[*]}" '11 10'
	run -0 nsdump translate -i story --from host --to web --at 102.029 11
	assert_equal "$output" 57
	run -3 nsdump translate -i story --from host --at 102.2 11
	run -0 nsdump translate -i story --from web --at 104.029 1
	assert_equal "$output" 13

	run -0 --separate-stderr nsdump annotate -i story --from web --id tid --time t --unit s \
		--clock monotonic <<<$'t,tid\n102.029,57\n102.200,57\n104.029,1'
	assert_matches "${lines[1]}" ',11,.*ok'
	assert_contains "${lines[2]}" unknown
	assert_matches "${lines[3]}" ',13,.*ok'

	run -0 --separate-stderr "$NSDUMP_BUILD/examples/merge-events" web story \
		<<<$'102029000000 57 killed\n104029000000 1 again'
	assert_equal "$output" $'102029000000 57 11 11 killed\n104029000000 1 13 13 again'
}

@test "task:PID never stands for the whole machine in a view" {
	for command in report tree list namespaces; do
		run -1 nsdump $command -i story --ns task:1
		assert_contains "$output" 'use --ns host'
		run -0 nsdump $command -i story --ns host
	done
	assert_equal "$(tids --ns task:20)" '[20]'
	run -0 nsdump translate -i story --from task:1 --to web 11
}
