# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.1
# shellcheck disable=SC2154
# Each view and export of what tests/guest/runtimes recorded, against what the runtimes said.

load ../../../lib/common

# in_each_boot COMMAND...: in the folder that each has left.
in_each_boot() {
	local truth

	for truth in "$NSDUMP_SHARE"-*/truth; do
		echo "${truth%/*}"
		cd "${truth%/*}" || return
		assert_equal "$(wc -l <truth)" 18
		"$@"
	done
}

# truth KINDS [FIELDS]
truth() {
	grep -E "^($1)" truth | cut -f "${2:-2-}" | sort -u
}

# containers_in_json: as truth prints them, from all the objects that have one.
containers_in_json() {
	jq -r '.. | objects | select(.container? != null) |
		[.runtime, .container_id, .container, .image] | @tsv' | sort -u
}

# assert_includes KINDS [FIELDS]: the input has these lines of the truth, and none that is not in it.
assert_includes() {
	local got

	got=$(sort -u)
	assert_equal "$(comm -23 <(truth "$@") - <<<"$got")" ''
	assert_equal "$(comm -13 <(truth . "${@:2}") - <<<"$got")" ''
}

view() {
	nsdump "$1" -i capture "${@:2}" 2>/dev/null
}

check_capture() {
	diff <(truth .) <(view list --json | containers_in_json)
	diff <(truth .) <(view tree --json | containers_in_json)
	diff <(truth . | grep -vP '\tagent\t') <(view namespaces --json | containers_in_json)
	view log --json | containers_in_json | assert_includes 'busy|brief'
	view stat --json | jq .containers | containers_in_json | cut -f 1,3,4 | assert_includes steady 2,4,5
	refute_contains "$(<messages)" container
}

@test "list, tree, namespaces and log have every container, with its runtime, id, name and image" {
	in_each_boot check_capture
}

check_live() {
	diff <(truth steady) <(containers_in_json <module.json)
	diff <(truth steady) <(containers_in_json <procfs.json)
}

@test "the module and /proc show the same containers live" {
	in_each_boot check_live
}

# A row sums the runs of a restarted container, so it need not have one id.
check_profile() {
	view report -s ns --json | jq .rows | containers_in_json | cut -f 1,3,4 | assert_includes busy 2,4,5
	assert_equal "$(view report -s ns --json | jq -r '.rows[].container // empty' | sort | uniq -d)" ''
	view export --format folded | grep ';spin_a ' | cut -d';' -f2 | assert_includes busy 4
	view report --ns pod:staging/db-node -s function --json | jq -e 'any(.rows[]; .function == "spin_a")'
}

@test "report and the folded stacks charge the work of each container to it" {
	in_each_boot check_profile
}

read_export() {
	view export --format "$1" -o "$BATS_TEST_TMPDIR/$1"
	/usr/bin/python3 -B "$NSDUMP_TOP/tests/host/export/containers.py" "$1" "$BATS_TEST_TMPDIR/$1"
	rm -r "${BATS_TEST_TMPDIR:?}/$1"
}

check_exports() {
	read_export pprof | assert_includes busy
	read_export html | assert_includes busy 2,4,5
	assert_equal "$(read_export html | sort | uniq -d)" ''
	read_export perfetto | assert_includes .
	read_export sysprof | assert_includes .
	read_export ctf | assert_includes .
	view export --format capture | nsdump list -i - --json | containers_in_json | assert_includes .
}

@test "every export has them too" {
	in_each_boot check_exports
}

check_exec() {
	assert_equal "$(view list --json | jq -c '[.tasks[] |
		select(.tid == .pid and .cmdline == "/spin-a 151") | .container]')" '["agent"]'
	assert_equal "$(view log --ns twice --failed | grep -c 'exit 1 after')" 2
}

@test "docker exec puts a task into a container of the host's PID namespace, and a restart is a run" {
	in_each_boot check_exec
}
