#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The jitdump of a real node, beside a perf.data.

load ../../lib/common
load ../../lib/jitdump

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export HOME=$PWD
	perf record -N -e cpu-clock:u --call-graph dwarf -o probe.data true 2>/dev/null ||
		skip "this user may not run perf record --call-graph dwarf"
}

# record_churn PERF-OPTION...
record_churn() {
	perf record -N -e cpu-clock:u -F 2000 "$@" node --perf-prof --expose-gc "$CHURN" 30
	nsdump export -i perf.data --format folded >stacks 2>summary
}

@test "node's collected code has the names that perf inject --jit gives it" {
	record_churn -k mono
	assert_each_named stacks round 30
	perf inject --jit -i perf.data -o injected.data
	perf script -i injected.data -F ip,sym | sed -n 's/^ *[0-9a-f]* \(JS:.*\)/\1/p' |
		LC_ALL=C sort | uniq -c | sed 's/^ *//' >theirs
	nsdump report -i perf.data --json --sort function -n 100000 |
		jq -r '.rows[] | select(.function | startswith("JS:")) | "\(.self) \(.function)"' |
		LC_ALL=C sort -k 2 >ours
	diff theirs ours
}

@test "on perf's default clock its reused addresses get no name, and the cure is given" {
	record_churn
	judge stacks round
	((unnamed > 0 && wrong == 0)) || fail "$wrong wrong and $unnamed unnamed"
	assert_contains "$(<summary)" "perf record -k mono"
}
