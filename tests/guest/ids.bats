# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 5.10 6.1 6.12 newest debug arm64 arm64-6.1
# soak: rt cloud
# bpf: 5.10 6.1 6.12 newest arm64
# A statedump against /proc, by every route to the user. tests/programs/workloads/ids-family.c is the cast.

load ../lib/guest
load ../lib/ids

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	prepare_source
	mkdir /sys/fs/cgroup/ids-family
	spawn sh -c 'echo $$ >/sys/fs/cgroup/ids-family/cgroup.procs && exec "$0" 32' \
		"$WORKLOADS/ids-family" >ready
	export workload=$!
	wait_until is_ready ready
	wait_until read_family before.json
	nsdump-read --source="$SOURCE" >dump.nsdump
	"$WORKLOADS/ids-truth" >after.json
	nsdump-read -i dump.nsdump --json | rows >dump
	family_rows before.json >family
}

teardown_file() {
	end_workload
	wait_until rmdir /sys/fs/cgroup/ids-family
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# pick CONDITION COLUMNS: from the dump's rows, on one line.
pick() {
	awk "$1 { printf \"%s%s\", separator, $2; separator = \" \" }" dump
}

@test "ids: every field at every level equals /proc's, at depths 0, 1, 3 and 32" {
	assert_rows family <dump
	assert_equal "$(pick '$2 == 0 && $28 ~ /^(depth-.|deepest)$/' '$8' | tr ' ' '\n' | sort -n | xargs)" \
		'1 1 1 2 2 2 4 4 4 33 33 33'
	assert_equal "$(pick '$2 && $28 == "stranger"' '$20 "," $21')" 1000000000005,1234
}

@test "ids: so does every other task, kernel threads too, and none is made up" {
	local restless='s/ [RSDI] / - /'

	rows before.json | sed "$restless" >before
	rows after.json | sed "$restless" >after
	awk 'NR == FNR { before[$0]; next } $0 in before' before after >steady
	grep -q ' 1 - .* kthreadd$' steady
	sed "$restless" dump | assert_rows steady
	# Only the reader, and workers that the kernel starts at will, may be news to /proc.
	run -0 awk 'FILENAME != "dump" { known[$1]; next } !($1 in known) && !$22 { print $28 }' \
		before after dump
	assert_equal "$output" nsdump-read
}

@test "ids: unshare without fork stays at level 0, and a zombie keeps its levels" {
	assert_equal "$(pick '$28 == "unforked"' '$2')" 0
	assert_equal "$(pick '$28 == "zombie"' '$2 $23 $22')" '0Z0 1Z0'
}

@test "ids: a task that entered a namespace has no parent there, and is not its init" {
	local a b

	assert_equal "$(pick '$28 ~ /^guest-/ && $2' '$5 "," $7 "," ($6 > 0)')" '2,0,1 2,0,1'
	a=$(pick '$28 == "guest-a" && $2' '$9')
	b=$(pick '$28 == "guest-b" && $2' '$9')
	((a != b))
	run -0 nsdump tree -i dump.nsdump --ns "$a" --json
	assert_matches "$output" '"name": "init-a", "ids": \[1\][^{]*"children": \[\]'
	assert_matches "$output" '"name": "guest-a", "ids": \[2\]'
	refute_contains "$output" guest-b
}

@test "ids: a view of the innermost of 32 namespaces has the whole chain" {
	local tid

	tid=$(pick '$2 == 32 && $3 == 1' '$1')
	run -0 nsdump namespaces -i dump.nsdump --ns "task:$tid" --noheadings -o ns
	assert_equal "$(xargs <<<"$output")" "$(pick "\$1 == $tid" '$9')"
}

@test "ids: hostile names stay text" {
	local command

	for command in 'nsdump-read --text' 'nsdump tree' 'nsdump list'; do
		$command -i dump.nsdump >shown
		run -1 env LC_ALL=C grep -c $'[\033\377\376]\\|^line' shown
		grep -qF 'new\x0aline' shown
	done
}

@test "ids: babeltrace2 shows the same values from a pipe" {
	nsdump-read --source="$SOURCE" | babeltrace2 /dev/stdin 2>warnings >shown
	rows shown | assert_rows family
	assert_equal "$(<warnings)" ''
}

@test "ids: and with no argument, through the shell function" {
	# shellcheck source=tools/babeltrace/babeltrace2.sh
	. "$NSDUMP_TOP/tools/babeltrace/babeltrace2.sh"
	nsdump-read | babeltrace2 >shown
	grep -q "source = \"$SOURCE\"" shown
	rows shown | assert_rows family
}

@test "ids: and from a CTF folder, with no plugin" {
	nsdump-read --source="$SOURCE" --ctf trace
	env -u BABELTRACE_PLUGIN_PATH babeltrace2 trace 2>warnings >shown
	rows shown | assert_rows family
	assert_equal "$(<warnings)" ''
}

@test "ids: the /proc source gives the same" {
	nsdump-read --source=procfs --json 2>warnings | rows | assert_rows family
	assert_equal "$(<warnings)" ''
}

@test "ids: a reader inside a container sees only its subtree, and no host id" {
	local source

	for source in "$SOURCE" procfs; do
		unshare --pid --fork --mount-proc bash -c 'exec 5< <(exec "$0" 1 stay)
			while read -r -u 5 && [[ $REPLY != ready ]]; do :; done
			exec nsdump-read --source="$1" --json' "$WORKLOADS/ids-life" "$source" >inside
		assert_equal "$(rows inside | awk '{ print $1, $2, $3, $4, $6, $7, ($10 > 0), $28 }')" \
			'1 0 1 1 0 0 0 nsdump-read
2 0 2 2 1 1 0 ids-life
3 0 3 3 2 2 0 ids-life
3 1 1 3 2 0 1 ids-life
4 0 4 3 2 2 0 ids-life
4 1 2 3 2 0 1 ids-life'
		run -1 grep -F ":$(stat -Lc %i /proc/self/ns/pid)" inside
	done
}

@test "ids: amid forks and exits no task has only some of its levels" {
	for _ in 1 2 3 4; do
		spawn nice "$WORKLOADS/ids-life" 3 storm 0
	done
	# Counts the storm's tasks, and prints each event that does not continue its task.
	count_storm() {
		nsdump-read --source="$SOURCE" --text | awk '/ name="storm" / {
			split($9, level, "=")
			if (level[2] != 3 - events++ % 4 || (level[2] < 3 && $3 != tid)) print >>"broken"
			tid = $3
		} END { if (events % 4) print "cut" >>"broken"; print events / 4 }'
	}
	# Beyond the four parents, ten children must have been caught in their short lives.
	has_caught_enough() {
		local count

		count=$(count_storm)
		((caught += count > 4 ? count - 4 : 0, caught >= 10))
	}
	caught=0
	wait_until has_caught_enough
	[[ ! -e broken ]] || fail "$(<broken)"
}

@test "ids: a recording's tree has the busy process under its parent, with its samples" {
	record_briefly busy.nsdump "$WORKLOADS/ids-life" 3 reuse >log
	nsdump tree -i busy.nsdump --json >tree.json
	assert_equal "$(jq -r '.. | objects | select(.ids | length == 4) | .children[] |
		select(.name == "first" and .samples > 0) | .ids | join(" ")' tree.json)" \
		"$(sed -n 's/^first,.*,//p' log)"
}

@test "ids: 10,000 threads pass through the smallest buffer, past a stalled and a killed reader" {
	local stalled_fd killed_fd stalled killed capture count=10000

	[[ $NSDUMP_KERNEL != @(debug|arm64) ]] || count=1000
	start_workload ready ids-crowd $count
	# Each stops in the middle of its dump, on a full pipe.
	mkfifo stalled killed
	exec {stalled_fd}<>stalled {killed_fd}<>killed
	spawn nsdump-read --source="$SOURCE" --buffer-size 16K >stalled
	stalled=$!
	spawn nsdump-read --source="$SOURCE" >killed
	killed=$!
	wait_until read -t 0 -u "$stalled_fd"
	wait_until read -t 0 -u "$killed_fd"

	nsdump-read --source="$SOURCE" --buffer-size 16K >first.nsdump
	kill -KILL "$killed"
	exec {killed_fd}<stalled {stalled_fd}>&-
	cat <&"$killed_fd" >second.nsdump
	wait "$stalled"

	grep -lsx crowd /proc/[0-9]*/comm | sed 's/comm$/task/' | xargs ls -f | grep '^[0-9]' |
		sort >tids
	assert_equal "$(wc -l <tids)" $count
	for capture in first second; do
		nsdump list -i $capture.nsdump -o tid,level,name | awk -v wanted=$((count * 5 / 2)) '
			$3 == "crowd" { levels++; if (!$2) print $1 }
			END { if (levels != wanted) print "levels:", levels }' | sort | cmp - tids
	done
	end_workload
}
