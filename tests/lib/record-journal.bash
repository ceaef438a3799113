# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# For guest tests of record --journal; load it after record.bash. $journal is the folder.

# start_journal [OPTION...]: as $recorder. Returns once it is sampling.
start_journal() {
	rm -f "$work/ready"
	spawn nsdump record --journal "--source=${RECORD_SOURCE:-module}" -o "$journal" \
		--ready-file "$work/ready" "$@" 2>"$work/messages"
	recorder=$!
	wait_until is_ready
	[[ -e $work/ready ]] || fail "the recorder did not start: $(<"$work/messages")"
}

# Sets $recorded, the recorder's own count of its samples.
stop_journal() {
	kill "$recorder"
	wait "$recorder" || fail "the recorder failed: $(<"$work/messages")"
	[[ $(<"$work/messages") =~ ([0-9]+)\ samples?,\ [0-9]+\ tasks ]]
	recorded=${BASH_REMATCH[1]}
}

# read_info [OPTION...]: fills ${info[NAME]} with the numbers and words of nsdump info.
# shellcheck disable=SC2120
read_info() {
	local line

	declare -gA info=()
	nsdump info -i "$journal" --json "$@" >"$work/info" 2>"$work/warnings" ||
		fail "$(<"$work/warnings")" || return
	while read -r line; do
		[[ $line =~ ^\"([a-z_]+)\":\ \"?([^\",]*) ]] || continue
		: "${info[${BASH_REMATCH[1]}]:=${BASH_REMATCH[2]}}"
	done <"$work/info"
}

# Nothing is missing from it, and it has each sample of the one recorder that wrote it.
assert_whole() {
	read_info
	assert_equal "${info[complete]} ${info[samples]}" "true $recorded"
	assert_equal "${info[lost_samples]} ${info[lost_events]} ${info[damaged_bytes]}" '0 0 0'
	refute_contains "$(<"$work/warnings")" 'nothing was recorded'
}

# fold_journal [OPTION...]: its stacks, into $work/folded.
# shellcheck disable=SC2120
fold_journal() {
	nsdump export -i "$journal" --format folded "$@" >"$work/folded" 2>"$work/warnings" ||
		fail "$(<"$work/warnings")"
}

# journal_names PLACE FUNCTION: for waiting until the journal has the names.
journal_names() {
	fold_journal && tally "$@" && ((right >= 5))
}

# mark WORD: runs a process that can be told by this word.
mark() {
	/run/busybox true "mark-$1"
}

# has_mark WORD [OPTION...]: what nsdump log warned of is then in $work/warnings.
has_mark() {
	nsdump log -i "$journal" "${@:2}" >"$work/log" 2>"$work/warnings" &&
		[[ $(<"$work/log") == *" mark-$1"* ]]
}

assert_marks() {
	local word

	has_mark "$1" || fail "no mark $1: $(<"$work/warnings")"
	for word in "${@:2}"; do
		[[ $(<"$work/log") == *" mark-$word"* ]] || fail "no mark $word: $(<"$work/warnings")"
	done
}

# Sets $newest, the number of the last segment.
find_newest() {
	local all=("$journal"/*.segment)

	newest=${all[-1]##*/}
	newest=$((10#${newest%%_*}))
}

has_segment() {
	find_newest && ((newest >= $1))
}

load_ext4() {
	load_stock_module crypto/crc32c_generic lib/crc16 fs/{mbcache,jbd2/jbd2,ext4/ext4}
}
