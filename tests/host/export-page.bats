# SPDX-License-Identifier: GPL-2.0-or-later
# The HTML export in a browser.

load ../lib/common

BATS_TEST_TIMEOUT=600

@test "export: the page works in Chromium, by mouse and by keyboard" {
	local scene=$NSDUMP_BUILD/tests/programs/export/scene run

	cd "$BATS_TEST_TMPDIR"
	"$scene" | nsdump export -i - -o small.html
	"$scene" large | nsdump export -i - -o large.html
	"$scene" empty | nsdump export -i - -o empty.html
	"$scene" crashes | nsdump export -i - -o crashes.html
	"$scene" | nsdump export -i - --ns web -o part.html
	"$scene" crashes | nsdump export -i - --name crasher --since +0.3 --until +0.5 -o window.html
	"$NSDUMP_BUILD/tests/programs/scenes/languages" | nsdump export -i - -o languages.html
	"$NSDUMP_BUILD/tests/programs/scenes/waits" | nsdump export -i - --event wall -o waits.html
	printf '%s cycles: 1 f (/x)\n' 'slow 5' 'quick 6' | nsdump export -i - -o timeless.html
	printf '%s cycles: 1 f (/x)\n' 'slow 5 1.0: 80' 'quick 6 1.1: 10' 'quick 6 1.2: 10' |
		nsdump export -i - -o periods.html
	"$NSDUMP_BUILD/tests/programs/scenes/cgroups" 1 | nsdump export -i - -o cgroups.html
	for run in 1 2; do
		"$NSDUMP_BUILD/tests/programs/scenes/journal" "$run" |
			"$NSDUMP_BUILD/tests/programs/journal/feed" - journal 1m 36500d
	done
	TZ=UTC nsdump export -i journal -o journal.html
	HOME=$PWD "$NSDUMP_TOP/tests/lib/run-unittest" "$NSDUMP_TOP/tests/host/export" test_page
}
