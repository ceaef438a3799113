#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154
# The offsets by which each version of CPython is read, against its own headers.

load ../../lib/common

CACHE=${NSDUMP_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/nsstatedump}

# check_offsets COMPILER VERSION [FLAG...]
check_offsets() {
	local home=$CACHE/conda-python-$2/env flags

	mapfile -t flags < <("$NSDUMP_BUILD/tests/programs/python/layout" "$home/bin/python$2")
	"$1" -fsyntax-only -w "-I$NSDUMP_TOP/tools" "-I$home/include/python$2" "${flags[@]}" "${@:3}" \
		-x c "$NSDUMP_TOP/tests/programs/python/headers.in"
}

@test "the offsets of 3.9 to 3.14 are those of their headers, on x86-64 and arm64" {
	for version in 3.{9..14}; do
		check_offsets gcc "$version"
		check_offsets aarch64-linux-gnu-gcc "$version"
	done
}

@test "an offset that is wrong would be noticed" {
	run -1 check_offsets gcc 3.12 -DOUR_thread_id=144
	assert_contains "$output" OUR_thread_id
}
