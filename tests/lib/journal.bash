# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034
# For tests that feed captures to the journal's writer. What a view says of the capture is the truth.

FIXTURES=$NSDUMP_TOP/tests/fixtures
# More of them make a longer test: JOURNAL_SEEDS=$(seq 100).
: "${JOURNAL_SEEDS:=1}"

make_history() {
	"$NSDUMP_BUILD/tests/programs/journal/history" "$@"
}

feed() {
	"$NSDUMP_BUILD/tests/programs/journal/feed" "$@"
}

records() {
	python3 -SB "$NSDUMP_TOP/tests/host/journal/records.py" "$@"
}

# stacks INPUT [OPTION...]; the warnings go to the file "told".
stacks() {
	nsdump export --format folded -i "$@" 2>told
}

# What a reader knows only if it has read the past: the numbering of namespaces, and former names.
without_past() {
	sed -E 's/"ns_id": [0-9]+//g; s/"former_names": \[[^]]*\]//g'
}

# same FILTER ONE OTHER COMMAND...: it prints something, and the same, for both inputs.
same() {
	"${@:4}" -i "$2" 2>told >whole || fail "${*:4} -i $2: $(<told)"
	"$1" <whole >expected
	"${@:4}" -i "$3" 2>told >whole || fail "${*:4} -i $3: $(<told)"
	"$1" <whole >found
	[[ -s expected ]] || fail "nothing from ${*:4}"
	cmp -s expected found || fail "${*:4} differs for $3:"$'\n'"$(diff expected found | head)"
}
