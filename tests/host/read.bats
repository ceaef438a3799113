# SPDX-License-Identifier: GPL-2.0-or-later
# nsdump-read without the module: its options, saved captures, and what can go wrong around it.

load ../lib/common
load ../lib/ids

FIXTURES=$NSDUMP_TOP/tests/fixtures
SNAPSHOT=$FIXTURES/v1-snapshot.nsdump

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

@test "read: a kept statedump still equals what /proc said then" {
	nsdump-read -i "$SNAPSHOT" --json | rows | assert_rows "$FIXTURES/v1-snapshot.rows"
}

@test "read: a kept following capture still joins the log that its tasks wrote" {
	run -0 nsdump annotate -i "$FIXTURES/v1-follow.nsdump" --from-field ns --id tid --time time \
		"$FIXTURES/v1-follow.csv"
	((${#lines[@]} > 20))
	assert_equal "$(awk -F, 'NR > 1 && ($7 + 0 != $8 || $NF != "ok")' <<<"$output")" ''
}

@test "read: /proc shows this shell, after its parent" {
	nsdump-read --source=procfs --json >events
	run -0 jq -r --argjson me $$ --argjson parent "$PPID" \
		'select(.level == 0 and (.tid == $me or .tid == $parent)) | "\(.tid) \(.ppid)"' events
	assert_matches "$output" "^$PPID [0-9]+"$'\n'"$$ $PPID\$"
	assert_equal "$(jq -r .event events | sed -n '1p;$p' | xargs)" \
		'nsdump_stream_start nsdump_stream_end'
}

@test "read: binary in a pipe, text on a terminal" {
	assert_equal "$(nsdump-read -i "$SNAPSHOT" | head -c 6)" NSDUMP
	script -qec "nsdump-read -i '$SNAPSHOT'" /dev/null </dev/null | tr -d '\r' >shown
	nsdump-read -i "$SNAPSHOT" --text | cmp - shown
}

@test "read: a capture passes through a pipe unchanged" {
	# The first pass widens the records that have grown since the fixture was written.
	nsdump-read -i "$SNAPSHOT" >current
	nsdump-read -i current --text | cmp - <(nsdump-read -i "$SNAPSHOT" --text)
	nsdump-read -i current | nsdump-read -i - | cmp - current
}

@test "read: a cut capture is read up to the cut, with a warning" {
	head -c $(($(stat -c %s "$SNAPSHOT") / 2)) "$SNAPSHOT" >half
	run -0 --separate-stderr nsdump-read -i half --text
	assert_matches "$stderr" $'^nsdump-read: half[^\n]*(cut short|incomplete)[^\n]*$'
	assert_contains "$output" 'name="kthreadd"'
	refute_contains "$output" nsdump_stream_end
}

@test "read: damage is skipped and summed up" {
	cp "$FIXTURES/v1-follow.nsdump" damaged
	printf XXXX | dd of=damaged bs=1 seek=4000 conv=notrunc status=none
	run -0 --separate-stderr nsdump-read -i damaged --text
	assert_matches "$stderr" 'damaged bytes skipped: [1-9]'
	assert_contains "${lines[-1]}" nsdump_stream_end
}

@test "read: bad input fails, and leaves no output" {
	local input

	: >empty
	echo 'some words that are no capture' >words
	mkdir folder
	for input in missing empty words folder; do
		run -1 --separate-stderr nsdump-read -i $input --ctf trace
		assert_contains "$stderr" $input
		[[ ! -e trace ]]
		run -1 --separate-stderr nsdump-read -i $input
		assert_equal "$output" ''
	done
}

@test "read: its input is not its output" {
	cp "$SNAPSHOT" copy
	run -1 sh -c 'nsdump-read -i copy >>copy'
	assert_contains "$output" 'would overwrite the input'
	cmp copy "$SNAPSHOT"
}

@test "read: a full disk, a size limit and a closed output are failures" {
	local format

	for format in '' --text --json; do
		run -1 sh -c 'nsdump-read -i "$0" $1 >/dev/full' "$SNAPSHOT" "$format"
		assert_contains "$output" 'No space left on device'
		run -1 sh -c 'ulimit -f 4 && nsdump-read -i "$0" $1 >out' "$SNAPSHOT" "$format"
		assert_contains "$output" 'File too large'
		run -1 sh -c 'nsdump-read --source=procfs $0 >&-' "$format"
		assert_contains "$output" 'standard output'
	done
}

@test "read: a closed pipe is no success" {
	mkfifo pipe
	run -141 env --default-signal=PIPE sh -c 'exec 5<>pipe >pipe 5<&-; nsdump-read -i "$0"' "$SNAPSHOT"
	run -1 env --ignore-signal=PIPE sh -c 'exec 5<>pipe >pipe 5<&-; nsdump-read -i "$0"' "$SNAPSHOT"
	assert_contains "$output" 'Broken pipe'
}

@test "read: /proc cannot be followed" {
	run -1 nsdump-read --follow --source=procfs
	assert_contains "$output" 'following needs the module'
}

@test "read: wrong usage is status 2, and names the option" {
	local words

	for words in '--source=proc' '--text --json' '--ctf' '--ctf -' '--follow -i x' '--bogus' \
		'--buffer-size 15K' '--buffer-size 65M' '--buffer-size 1x' '--buffer-size -1' stray; do
		# shellcheck disable=SC2086
		run -2 nsdump-read $words
		assert_contains "$output" "${words%%[ =]*}"
	done
}

@test "read: help and version" {
	run -0 nsdump-read --help
	assert_contains "$output" Examples:
	(($(wc -L <<<"$output") <= 80))
	run -0 nsdump-read --version
	assert_equal "$output" "nsdump-read $(<"$NSDUMP_TOP/VERSION")"
}
