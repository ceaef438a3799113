# SPDX-License-Identifier: GPL-2.0-or-later
# The checks of the project itself must be able to fail.

load ../lib/common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# totals LINE...: "passed failed skipped" for this output of a job.
totals() {
	rm -f totals
	echo 'no data' >expected
	printf '%s\n' "$@" | awk -v totals=totals -v failures=failures -v expected=expected \
		-f "$NSDUMP_TOP/scripts/lib/tap.awk" >/dev/null
	cat totals
}

@test "harness: passes, failures and expected skips are counted, and other skips fail" {
	assert_equal "$(totals 1..3 'ok 1 a' 'not ok 2 b' 'ok 3 c # skip no data' 'exit 1')" "1 1 1"
	assert_equal "$(totals 1..3 'ok 1 a # skip' 'ok 2 b # skip no time' 'not ok 3 # SKIP c' 'exit 0')" \
		"0 3 0"
}

@test "harness: a run fails if every test skips, or one does where it should not" {
	local run=(env -i "PATH=${PATH//"$BATS_LIBEXEC:"/}" "HOME=$HOME")

	echo '@test "a" { skip "no third-party captures; set NSDUMP_PUBLIC_DATA"; }' >skips.bats
	echo '@test "b" { true; }' >passes.bats
	run -0 "${run[@]}" "$NSDUMP_TOP/scripts/run-tests" skips.bats passes.bats
	assert_equal "${lines[-1]}" '1 passed, 0 failed, 1 skipped'
	run -1 "${run[@]}" "$NSDUMP_TOP/scripts/run-tests" skips.bats
	assert_contains "$output" 'Every test skipped'
	run -1 "${run[@]}" NSDUMP_PUBLIC_DATA=. "$NSDUMP_TOP/scripts/run-tests" skips.bats passes.bats
	assert_equal "${lines[-1]}" '1 passed, 1 failed'
}

@test "harness: Python tests fail if one skips or there is none" {
	printf '%s\n' 'from unittest import *' 'class Empty(TestCase): pass' \
		'class Passes(TestCase): test = lambda self: None' \
		'class Skips(Passes): test_more = lambda self: self.skipTest("why")' >sample.py
	"$NSDUMP_TOP/tests/lib/run-unittest" . sample.Passes
	run -1 "$NSDUMP_TOP/tests/lib/run-unittest" . sample.Empty
	run -1 "$NSDUMP_TOP/tests/lib/run-unittest" . sample.Skips
	assert_contains "$output" 'skipped: why'
}

@test "harness: a tag with two definitions, and files that differ by an s, are found" {
	local check=(awk -f "$NSDUMP_TOP/scripts/lib/names.awk")

	mkdir a b
	echo 'struct row {' >a/task.c
	echo 'struct row *rows;' >b/task.h
	echo 'static const enum row {' >b/list.c
	echo 'struct other {' >b/tasks.c
	"${check[@]}" a/task.c b/task.h
	run -1 "${check[@]}" a/task.c b/list.c
	assert_equal "$output" 'b/list.c:1: the tag row is also defined in a/task.c'
	run -1 "${check[@]}" a/task.c b/tasks.c
	assert_equal "$output" 'b/tasks.c: its name and that of a/task.c differ only by an s'
}

@test "harness: a short plan, no plan and a bad exit status are failures" {
	assert_equal "$(totals 1..3 'ok 1 a' 'exit 0')" "1 2 0"
	assert_equal "$(totals 'exit 0')" "0 1 0"
	assert_equal "$(totals 1..1 'ok 1 a' 'exit 125')" "1 1 0"
	assert_equal "$(totals 1..1 'ok 1 a')" "1 1 0"
}

@test "harness: the guests' runner gives the same verdicts as bats" {
	local verdicts='s/^(ok|not ok) ([0-9]+) [a-z]+( in [0-9]+ms)?( # skip)?.*/\1 \2\4/p'

	sed 's/^test/@test/' >sample.bats <<-END
		load $NSDUMP_TOP/tests/lib/common
		cleanup() { [[ \$BATS_TEST_DESCRIPTION != cleanup ]]; }
		test "passes" { true; }
		test "midway" { false; true; }
		test "skips" { skip; false; }
		test "status" { run -1 true; true; }
		test "negated" { run ! true; true; }
		test "streams" { run -2 --separate-stderr ls . missing; [[ \$stderr && \${lines[1]} ]]; }
		test "cleanup" { true; }
	END
	run -1 bats --tap sample.bats
	sed -nE "$verdicts" <<<"$output" >expected
	assert_equal "$(grep -c '^not ok' expected)" 4
	TMPDIR=$PWD "$NSDUMP_TOP/scripts/lib/guest-bats" . sample.bats | sed -nE "$verdicts" | diff expected -
}

@test "harness: an include that points upwards is found" {
	mkdir -p tools/{base,cmd}
	echo '#include "base/a.h"' >tools/cmd/b.c
	echo '#include "cmd/b.h"' >tools/base/a.c
	run -1 awk -f "$NSDUMP_TOP/scripts/lib/layers.awk" tools/base/a.c tools/cmd/b.c
	assert_contains "${lines[0]}" "tools/base/a.c:1: base must not include cmd"
	awk -f "$NSDUMP_TOP/scripts/lib/layers.awk" tools/cmd/b.c
}
