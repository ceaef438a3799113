# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# For guest tests of Python's frames; load it after record.bash.

SCENES=$NSDUMP_TOP/tests/programs/python/scenes.py
EMBED=$NSDUMP_BUILD/tests/programs/python/embed
HOST=(--ro-bind / / --dev /dev --proc /proc)

has_python_frames() {
	nsdump export -i "$work/capture" --format folded --ns "$1" 2>/dev/null | grep -F '[python:' >/dev/null
}

# play_scenes NAME PYTHON...: in a container of that name, once the recorder reads its frames.
play_scenes() {
	local player

	spawn boxed "$1" "${HOST[@]}" "${@:2}" -SB "$SCENES" 0.2 "$work/$1.go" >"$work/$1.truth"
	player=$!
	WAIT_TIMEOUT=120 wait_until has_python_frames "$1"
	: >"$work/$1.go"
	wait "$player"
}

# assert_scenes NAME: the capture has the stacks that Python itself saw.
assert_scenes() {
	nsdump export -i "$work/capture" --ns "$1" -o "$work/$1.pb.gz"
	/usr/bin/python3 -SB "$NSDUMP_TOP/tests/lib/judge_python.py" "$work/$1".{pb.gz,truth} 98
}
