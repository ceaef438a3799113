# SPDX-License-Identifier: GPL-2.0-or-later
# tree, list, namespaces and info, on made-up captures whose every value is known.

load ../lib/common

setup_file() {
	local name

	for name in nested reuse deep; do
		"$NSDUMP_BUILD/tests/programs/scenes/scene" $name >"$BATS_FILE_TMPDIR/$name"
	done
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
	export LC_ALL=C.UTF-8
	unset COLUMNS
}

# query FILTER ARGUMENT...: nsdump's JSON through jq.
query() {
	nsdump "${@:2}" --json | jq -c "$1"
}

@test "tree marks each boundary and accounts for every sample" {
	run -0 --separate-stderr nsdump tree -i nested --threads
	assert_equal "$output" 'SAMPLES  SHARE  PROCESS and its pid at each level
     75  75.0%  host pid:[4026531836]
                └─init 1
      5   5.0%    ├─shell 2
                  │ ├─agent 5 in podman monitor
     70  70.0%    │ ╞═podman web pid:[4026532201] id:2 level 1
     30  30.0%    │ │ └─nginx 3/1
     20  20.0%    │ │   ├─{worker} 6/2
     40  40.0%    │ │   ╘═pid:[4026532203] id:4 level 2
     40  40.0%    │ │     └─sandbox 7/3/1
                  │ ╘═docker aaaa99998888 pid:[4026532202] id:3 level 1
                  │   └─postgres 4/1
                  │     └─a\x0a\x1b[2J\xff"<b> 9/2
                  ╘═podman web pid:[4026532201] id:2 level 1 (entered)
                    └─visitor 8/4
     22  22.0%  (idle)
      3   3.0%  (no matching task)'
}

@test "tree --ns shows what that namespace sees, in ASCII outside a UTF-8 locale" {
	LC_ALL=C run -0 nsdump tree -i nested --ns web
	# shellcheck disable=SC2016
	assert_equal "$output" 'SAMPLES  SHARE  PROCESS and its pid at each level
                within host pid:[4026531836]
     70  70.0%  podman web pid:[4026532201] id:2 level 1
     30  30.0%  |-nginx 1
     40  40.0%  | `=pid:[4026532203] id:4 level 2
     40  40.0%  |   `-sandbox 3/1
                `-visitor 4
      5   5.0%  (processes outside this view)
     22  22.0%  (idle)
      3   3.0%  (no matching task)'
	assert_equal "$(query '[.processes[] | [.pid, .ids, .outer_ids]]' tree -i nested --ns web)" \
		'[[1,[1],[3]],[4,[4],[8]]]'
}

@test "tree --json nests processes, and its samples add up" {
	assert_equal "$(query '.processes[0].children[0].children[1] |
		[.pid, .name, .ids, .ns, .ns_id, .samples, .children[0].ids, [.threads[].samples]]' \
		tree -i nested --threads)" '[3,"nginx",[3,1],4026532201,2,30,[7,3,1],[10,20]]'
	assert_equal "$(query '([.processes[] | recurse(.children[]) | .samples] | add) +
		.idle_samples + .unmatched_samples + .other_samples' tree -i nested --ns web)" 100
}

@test "a tree of depth 32 fits 80 columns and loses no id" {
	run -0 nsdump tree -i deep --threads
	assert_equal "$(wc -L <<<"$output")" 80
	assert_contains "$(sed -n '/{thread}/,$p' <<<"$output" | cut -c 20- | tr -cd '0-9/')" \
		"4000033/$(seq -s / 33 -1 2)"
	assert_equal "$(query '.tasks | length' list -i deep --ns task:4000033)" 66
	assert_equal "$(query '.namespaces | length' namespaces -i deep --ns task:4000033)" 33
}

@test "a million-deep chain and a cycle of parents are drawn whole" {
	local scene=$NSDUMP_BUILD/tests/programs/scenes/scene

	assert_equal "$("$scene" chain 1000000 | nsdump tree -i - | grep -c link)" 999999
	assert_equal "$("$scene" cycle 100000 | nsdump tree -i - --json | grep -c '^{"pid"')" 100001
}

@test "list has a row per task per level" {
	run -0 nsdump list -i nested --ns task:7 -n -o TID,vtid,vpid,ppid,vppid,level,container
	assert_equal "$(tr -s ' ' <<<"$output" | sed 's/^ //')" '7 7 7 3 3 0 web
7 3 3 3 1 1 web
7 1 1 3 0 2 web'
	assert_equal "$(query '.tasks[] | select(.vtid == 9) | .name' list -i nested)" \
		'"a\n\u001b[2J�\"<b>"'
}

@test "a namespace is found by inode, task, ns_id, name and id prefix" {
	local name

	for name in 4026532201 'pid:[4026532201]' task:6 id:2 web name:web aaaa1; do
		assert_equal "$(query '[.tasks[].tid] | unique' list -i nested --ns "$name")" '[3,6,7,8]'
	done
	assert_equal "$(query '[.tasks[].tid]' list -i nested --ns monitor)" '[5]'
	run -1 nsdump list -i nested --ns aaaa
	assert_matches "$output" 'ambiguous.*id:2  web.*id:3  aaaa99998888'
	run -1 nsdump list -i nested --ns nobody
	assert_contains "$output" "no PID namespace or container matches 'nobody'"
	run -1 nsdump list -i nested --ns /etc/passwd
	assert_contains "$output" 'is not a namespace'
}

@test "a reused pid and inode give two tasks and two namespaces" {
	assert_equal "$(query '[.tasks[] | select(.level == 1) | [.tid, .name, .ns_id, .samples, .ended]]' \
		list -i reuse)" '[[2,"first",2,1,true],[2,"second",3,2,true]]'
	assert_equal "$(query '[.namespaces[1:][] | [.ns, .start_time / 1e9, .end_time / 1e9]]' \
		namespaces -i reuse)" '[[4026532200,101,103],[4026532200,104,106]]'
}

@test "--at shows one moment, however it is written" {
	local time

	for time in 104.5 +4.5 2026-01-01T00:01:44.5Z '2026-01-01 01:01:44.5+01:00'; do
		assert_equal "$(query '[.processes[0].children[] | [.name, .ns_id, .ended]]' \
			tree -i reuse --at "$time")" '[["runc",3,false]]'
	done
	assert_equal "$(query '[.tasks[].name]' list -i reuse --at 103.5)" '["init"]'
	run -0 nsdump list -i reuse --at 500
	assert_contains "$output" '--at lies after the input'
	run -1 nsdump tree -i reuse --at noon
	assert_contains "$output" "'noon' is not a time"
}

@test "info counts what is there and what was lost" {
	assert_equal "$(query '[.source, .complete, .tasks, .namespaces, .samples, .lost_events,
		.lost_samples, .date]' info -i reuse)" \
		'["module",true,3,3,3,6,0,"2026-01-01T00:01:40.000000000Z"]'
}

@test "a cut capture is read up to the cut and called incomplete" {
	head -c 1000 nested >cut.nsdump
	run -0 --separate-stderr nsdump info -i cut.nsdump --json
	# shellcheck disable=SC2154
	assert_contains "$stderr" incomplete
	assert_equal "$(jq -c '[.complete, .tasks]' <<<"$output")" '[false,4]'
}

@test "bad input and a full disk are errors" {
	local view

	head -c 4096 "$(command -v nsdump)" >garbage
	for view in tree list namespaces info; do
		run -1 nsdump $view -i garbage
		assert_contains "$output" garbage
		run -1 nsdump $view -i missing
		assert_contains "$output" 'missing: No such file'
		run -1 sh -c "nsdump $view -i nested >/dev/full"
		assert_contains "$output" 'No space left'
		run -1 sh -c "nsdump $view -i nested --json >/dev/full"
	done
}

@test "wrong usage gives status 2 and the way on" {
	run -2 nsdump tre
	assert_contains "$output" "did you mean 'tree'?"
	run -2 nsdump list -i nested -o tid,colour
	assert_contains "$output" "no column 'colour'"
	run -2 nsdump tree --nonsense
	assert_contains "$output" "See 'nsdump tree --help'"
	run -2 nsdump tree -i
	run -2 nsdump tree --source=magic
}

@test "every command's help has an example and fits 80 columns" {
	local command count=0

	for command in $(nsdump --help | sed -n '/^Example/q; s/^  \([a-z]*\)  .*/\1/p'); do
		run -0 nsdump "$command" --help
		assert_matches "$output" "Examples?:.*nsdump $command"
		(($(wc -L <<<"$output") <= 80)) || fail "$command --help is too wide"
		count=$((count + 1))
	done
	((count >= 5))
	assert_equal "$(nsdump --version)" "nsdump $(<"$NSDUMP_TOP/VERSION")"
}

@test "the live tree from /proc has this shell under its parent" {
	assert_equal "$(query "[.processes[] | recurse(.children[]) | select(.children[].pid == $$) | .pid]" \
		tree --source=procfs)" "[$PPID]"
}
