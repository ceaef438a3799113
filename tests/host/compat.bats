# SPDX-License-Identifier: GPL-2.0-or-later
# What was released may only grow.

load ../lib/common

setup() {
	"$NSDUMP_TOP/tests/lib/list-interface" "$NSDUMP_BUILD" | sort >"$BATS_TEST_TMPDIR/now"
	sort "$NSDUMP_TOP/tests/fixtures/released.txt" >"$BATS_TEST_TMPDIR/released"
	cd "$BATS_TEST_TMPDIR" || return
}

@test "no record id, offset, constant or library symbol has changed or gone" {
	[[ -s released ]]
	assert_equal "$(comm -23 released now)" ''
}

@test "whatever is new is in the listing, where it will be kept" {
	assert_equal "$(comm -13 released now)" ''
}

# opens_whole NAME FACTS: every reader takes all of a kept capture without a warning.
opens_whole() {
	local capture=$NSDUMP_TOP/tests/fixtures/$1.nsdump

	{
		nsdump-read -i "$capture" --ctf "$1"
		babeltrace2 "$1" | wc -l >ctf-lines
		babeltrace2 "$capture" | wc -l >from-plugin
		nsdump tree -i "$capture" --threads >shown
		nsdump info -i "$capture" --json >info.json
	} 2>warnings
	assert_equal "$(<warnings)" ''
	assert_equal "$(<ctf-lines)" "$(<from-plugin)"
	assert_equal "$(jq -r '[.complete, .damaged_bytes + .unknown_records, .tasks, .namespaces,
		.containers, .lifecycle_events, .samples] | join(" ")' info.json)" "true 0 $2"
}

@test "each kept capture opens whole" {
	assert_equal "$(cd "$NSDUMP_TOP/tests/fixtures" && echo *.nsdump)" \
		'v1-chains.nsdump v1-follow.nsdump v1-profile.nsdump v1-snapshot.nsdump'
	opens_whole v1-snapshot '112 16 0 0 0'
	opens_whole v1-follow '98 11 0 77 0'
	opens_whole v1-profile '74 4 2 48 425'
	opens_whole v1-chains '8 1 0 13 656'
}

@test "a kept recording keeps its names" {
	nsdump report -i "$NSDUMP_TOP/tests/fixtures/v1-profile.nsdump" --json >report.json
	assert_equal "$(jq -r '[.named_samples, (.rows[0] | .self, .container, .name, .function)] |
		join(" ")' report.json)" '420 77 web nginx render_reply'
}
