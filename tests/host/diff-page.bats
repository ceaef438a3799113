# SPDX-License-Identifier: GPL-2.0-or-later
# The flame graph of nsdump diff in a browser.

load ../lib/common
load ../lib/workload

BATS_TEST_TIMEOUT=600

@test "diff: the page works in Chromium, by mouse and by keyboard" {
	local name='</script><script>document.title="taken"</script><!--'

	cd "$BATS_TEST_TMPDIR"
	workload old 1 100 10
	workload new 2 100 10:parse=0.9,vacuum=0
	nsdump diff old new -o change.html
	echo "app 5 1.0: 1 cycles: 1 $name (/x)" >'<b>.txt'
	nsdump diff '<b>.txt' '<b>.txt' -o hostile.html
	HOME=$PWD "$NSDUMP_TOP/tests/lib/run-unittest" "$NSDUMP_TOP/tests/host/export" test_diff_page
}
