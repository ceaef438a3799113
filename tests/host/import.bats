# SPDX-License-Identifier: GPL-2.0-or-later
# Imported files and nsdump annotate. The cases are in tests/host/import, since they write binary files.

load ../lib/common

# cases MODULE[.CLASS[.TEST]]
cases() {
	"$NSDUMP_TOP/tests/lib/run-unittest" "$NSDUMP_TOP/tests/host/import" "$1"
}

@test "perf.data is read in every layout, and cut or damaged files up to the fault" {
	cases test_perf_data
}

@test "perf script is read with any choice of fields" {
	cases test_perf_script
}

@test "real recordings give the ids and times that perf gives, and no wrong name" {
	cases test_recorded
}

@test "shares agree with perf report, idle stands apart, and cut chains are marked" {
	cases test_shares
}

@test "a join maps clocks and levels, and refuses another boot" {
	cases test_join
}

@test "other projects' files give their sample counts" {
	need_public_data samples.tsv
	PUBLIC_DATA=$PUBLIC_DATA cases public.Public.test_counts
}

@test "other projects' files give their folded stacks" {
	need_public_data flamegraph/results
	PUBLIC_DATA=$PUBLIC_DATA cases public.Public.test_stacks
}

@test "annotate joins rows in any format, and marks what it cannot" {
	cases test_annotate.Annotate
}

@test "annotate holds a row back for a live capture" {
	cases test_annotate.LivePipes
}

@test "input past a limit is refused under a memory cap" {
	cases test_limits
}
