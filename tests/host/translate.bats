# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154
# nsdump translate, and the library's example, on made-up captures.

load ../lib/common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	for name in nested reuse; do
		"$NSDUMP_BUILD/tests/programs/scenes/scene" $name >"./$name"
	done
}

@test "an id goes in all six directions among three levels" {
	local from to names=(host web task:7) ids=(7 3 1)

	for from in 0 1 2; do
		for to in 0 1 2; do
			run -0 nsdump translate -i nested --from "${names[from]}" --to "${names[to]}" "${ids[from]}"
			assert_equal "$output" "${ids[to]}"
		done
	done
}

@test "no id there gives a dash on its line, and status 3" {
	run -3 --separate-stderr nsdump translate -i nested --from host --to web 3 2 4 6 500
	assert_equal "${lines[*]}" '1 - - 2 -'
	assert_contains "$stderr" 'no task is known to have had the id 500'
}

@test "a reused id lists its candidates, and a time decides" {
	run -4 --separate-stderr nsdump translate -i reuse --from host --to host 2
	assert_equal "$output" '?'
	assert_matches "$stderr" 'from 104.000000 to 106.000000  second.*from 101.000000 to 103.000000  first'
	run -4 nsdump translate -i reuse --from 4026532200 --to host 1
	run -0 --separate-stderr nsdump translate -i reuse --from 4026532200 --to host --at 105 1
	assert_equal "$output" 2
	run -3 nsdump translate -i reuse --from host --to id:2 --at 101.5 1
}

@test "without --from only an id that one task has is answered" {
	run -4 nsdump translate -i nested 1
	assert_matches "$output" 'init.*nginx.*postgres.*sandbox'
	run -0 nsdump translate -i nested --to web 8
	assert_equal "$output" 4
}

@test "an id that is not one is wrong usage" {
	run -2 nsdump translate -i nested --from host --to web 3 x
	run -2 nsdump translate -i nested --from host --to web
}

@test "the example merges a container's events from a capture" {
	run -0 --separate-stderr "$NSDUMP_BUILD/examples/merge-events" web nested <<<'100000000000 2 request
100000000000 77 stray'
	assert_equal "$output" '100000000000 2 6 3 request
100000000000 77 - - stray'
}

@test "the library exports only its own names, and never prints or exits" {
	assert_equal "$(nm -g --defined-only "$NSDUMP_BUILD/lib/libnsdump.a" |
		awk 'NF == 3 && $3 !~ /^(nsdump_|__)/')" ''
	run -0 nm -D --undefined-only "$NSDUMP_BUILD/lib/libnsdump.so"
	run -1 grep -Ew '_?exit|abort|stderr|stdout|puts|printf|perror|sigaction|pthread_create' <<<"$output"
}
