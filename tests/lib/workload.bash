# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# Seeded captures of a known load, for the tests of report and diff.

CHECK=$NSDUMP_TOP/tests/host/report/check.py

# workload CAPTURE SEED HZ PHASE...: see tests/host/report/workload.py. It starts at 03:00 UTC.
workload() {
	"$NSDUMP_TOP/tests/host/report/workload.py" "${@:2}" >"$1.script" &&
		"$NSDUMP_BUILD/tests/programs/symbols/stage" <"$1.script" >"$1"
}

# on_terminal COMMAND: what it writes to a terminal of 80 by 24.
on_terminal() {
	env -u COLUMNS -u LINES LC_ALL=C.UTF-8 NO_COLOR=1 TERM=dumb \
		script -qec "stty cols 80 rows 24; $1" /dev/null </dev/null | tr -d '\r'
}

# assert_fits FILE LINES
assert_fits() {
	(($(wc -l <"$1") <= $2 && $(LC_ALL=C.UTF-8 wc -L <"$1") <= 80)) ||
		fail "larger than 80 by $2:"$'\n'"$(<"$1")"
}
