# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# For guest tests of Python's frames; load it after record.bash.

SCRIPTS=$NSDUMP_TOP/tests/programs/python
EMBED=$NSDUMP_BUILD/tests/programs/python/embed
HOST=(--ro-bind / / --dev /dev --proc /proc)

setup() {
	work=$BATS_TEST_TMPDIR
	cd "$work" || return
}

has_python_frames() {
	nsdump export -i "${journal:-capture}" --format folded --ns "$1" 2>/dev/null |
		grep -F '[python:' >/dev/null
}

# play NAME COMMAND...: in a container of that name. The command gets the name of a file, which
# appears once the recorder reads its frames. Its output goes to NAME.truth.
play() {
	local player

	spawn boxed "$1" "${HOST[@]}" "${@:2}" "$work/$1.go" >"$1.truth"
	player=$!
	WAIT_TIMEOUT=180 wait_until has_python_frames "$1" || fail "$(<messages)"
	: >"$1.go"
	wait "$player"
}

# play_scenes NAME PYTHON...
play_scenes() {
	play "$@" -SB "$SCRIPTS/scenes.py" 0.2
}

# assert_scenes NAME: the recording has the stacks that Python itself saw.
assert_scenes() {
	nsdump export -i "${journal:-capture}" --ns "$1" -o "$1.pb.gz" 2>export-messages
	/usr/bin/python3 -SB "$NSDUMP_TOP/tests/lib/judge_python.py" "$1".{pb.gz,truth} 98
}

# count_stacks REGEX: the samples of the file "folded" that match.
count_stacks() {
	grep -E "$1" folded | /run/busybox awk '{ sum += $NF } END { print sum + 0 }'
}

# assert_most AMONG REGEX [PERCENT]: of at least 10 samples that match AMONG, 95% match REGEX.
assert_most() {
	local total matching

	total=$(count_stacks "$1")
	matching=$(count_stacks "$1.*$2")
	((total >= 10 && matching * 100 >= total * ${3:-95})) ||
		fail "$matching of $total match $2"$'\n'"$(grep -E "$1" folded | grep -vE "$2" | cut -c -500 | head)"
}
