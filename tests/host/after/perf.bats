# SPDX-License-Identifier: GPL-2.0-or-later
# What tests/guest/perf.bats recorded, against perf script and against /proc at the time.

load ../../lib/common

setup() {
	cd "$NSDUMP_SHARE/perf" || return
}

# perf_samples NAME: "TIME PID/TID" for each.
perf_samples() {
	perf script -i "$1.perf.data" -G --ns -F pid,tid,time | awk '{ print substr($2, 1, length($2) - 1), $1 }'
}

# our_samples FILE...
our_samples() {
	"$NSDUMP_BUILD/tests/programs/import/print-stream" "$@" | awk '$1 == "sample" { print $2, $3 }'
}

# check_join NAME SAMPLES LEVEL: each program has its true ids, and the samples that perf, which ran
# at LEVEL, gives to its id there.
check_join() {
	local program ids count checked=0

	run -0 --separate-stderr nsdump tree --json -i "$1.ids" --samples "$2"
	while read -r program ids; do
		read -ra ids <<<"$ids"
		count=$(perf_samples "$1" | grep -c "/${ids[$3]}$")
		((count > 10))
		assert_equal "$(jq -r --arg name "$program" '.. | objects | select(.name == $name) |
			"\(.ids | join(" ")): \(.samples)"' <<<"$output")" "${ids[*]}: $count"
		checked=$((checked + 1))
	done <"$1.truth"
	assert_equal "$checked" 2
}

@test "ids and times are those of perf script" {
	local name

	for name in host inside twins; do
		[[ -n $(perf_samples "$name") ]]
		diff <(perf_samples "$name") <(our_samples "$name.perf.data")
	done
	diff <(perf_samples twins | cut -d' ' -f2) <(our_samples twins.ids twins.perf.data | cut -d' ' -f2)
}

@test "samples on perf's default clock join the tasks of nested namespaces" {
	check_join host host.perf.data 0
	refute_contains "$stderr" clock
	refute_contains "$stderr" 'does not know'
}

@test "so does their text" {
	perf script -i host.perf.data >"$BATS_TEST_TMPDIR/text"
	check_join host "$BATS_TEST_TMPDIR/text" 0
}

@test "the ids of a perf that ran inside a container are taken at its level" {
	check_join inside inside.perf.data 1
	assert_contains "$stderr" 'perf ran inside'
}

@test "twins get their own names after both are gone" {
	local function pid

	run -0 --separate-stderr nsdump report --json -i twins.ids --samples - <twins.perf.data
	assert_equal "$(wc -l <twins.truth)" 2
	while read -r function pid _; do
		assert_equal "$(jq -r --argjson pid "$pid" '.rows[] | select(.pid == $pid) | .function |
			select(startswith("spin_"))' <<<"$output")" "$function"
	done <twins.truth
}

@test "one recording's samples are not joined to another's tasks without a word" {
	run --separate-stderr nsdump tree -i host.ids --samples twins.perf.data
	assert_matches "$stderr" 'do not overlap|different boot'
}
