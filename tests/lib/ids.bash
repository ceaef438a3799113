# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# For comparing statedumps with /proc, as tests/programs/workloads/ids-truth reads it.

# rows [FILE]: rows.awk describes them.
# shellcheck disable=SC2120
rows() {
	LC_ALL=C awk -f "$NSDUMP_TOP/tests/lib/rows.awk" "$@"
}

# assert_rows TRUTH: standard input has exactly the rows of that file for its tasks.
assert_rows() {
	[[ -s $1 ]] || fail "no rows in $1"
	awk 'NR == FNR { wanted[$1]; next } $1 in wanted' "$1" - |
		diff "$1" - >"$BATS_TEST_TMPDIR/diff" ||
		fail "</proc  >ours"$'\n'"$(head -n 20 "$BATS_TEST_TMPDIR/diff")"
}

is_ready() {
	[[ -e $1 && $(<"$1") == *ready* ]]
}

# start_workload OUTPUT PROGRAM ARGUMENT...: spawns it as $workload, and waits until it is ready.
start_workload() {
	local out=$1 program=$2

	shift 2
	spawn "$WORKLOADS/$program" "$@" >"$out"
	workload=$!
	wait_until is_ready "$out"
}

# read_family FILE: ids-truth's output, if all of $workload's process group has come to rest.
read_family() {
	"$WORKLOADS/ids-truth" >"$1"
	! grep -q "\"state\":\"[RD]\",\"type\":0,\"pgid\":$workload}" "$1"
}

# family_rows FILE: the rows of that group, from that file.
family_rows() {
	grep "\"pgid\":$workload}" "$1" | rows
}

is_gone() {
	! kill -0 -- "-$1" 2>/dev/null
}

# end_workload: when this returns, its tasks have been reaped.
end_workload() {
	kill -KILL -- "-$workload"
	wait "$workload" 2>/dev/null || true
	wait_until is_gone "$workload"
}

# record_briefly FILE COMMAND...: without the kernel's symbols, which are slow to read in a guest.
record_briefly() {
	unshare --mount sh -c 'mount --bind /dev/null /proc/kallsyms &&
		exec nsdump record --source="$SOURCE" -F 199 -o "$0" -- "$@"' "$@"
}
