# SPDX-License-Identifier: GPL-2.0-or-later
# The checks of the project itself must be able to fail.

load ../lib/common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# totals LINE...: "passed failed skipped" for this output of a job.
totals() {
	rm -f totals
	printf '%s\n' "$@" |
		awk -v totals=totals -v failures=failures -f "$NSDUMP_TOP/scripts/lib/tap.awk" >/dev/null
	cat totals
}

@test "harness: passes, failures and both kinds of skip are counted" {
	assert_equal "$(totals 1..4 'ok 1 a' 'not ok 2 b' 'ok 3 c # skip' 'not ok 4 # SKIP d' 'exit 1')" \
		"1 1 2"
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
