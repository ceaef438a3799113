# SPDX-License-Identifier: GPL-2.0-or-later
# What Sysprof 48 and speedscope show of the exports, against what pprof reads in them.

load ../../lib/common

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/nsstatedump
RECORDED=$NSDUMP_TOP/tests/fixtures/v1-profile.nsdump

setup() {
	[[ -d $CACHE/speedscope ]] || fail "the viewers are not in the cache; run tests/lib/fetch-readers"
	cd "$BATS_TEST_TMPDIR" || return
	"$NSDUMP_BUILD/tests/programs/export/scene" >nsdump.data
}

# show VIEWER FOLDER INPUT OUTPUT
show() {
	nsdump export -i "$3" -o "$4" 2>/dev/null
	/usr/bin/python3 -B "$NSDUMP_TOP/tests/host/export/viewers.py" "$1" "$CACHE/$2" "$4"
}

read_pprof() {
	nsdump export -i "$1" -o expected.pb.gz 2>/dev/null
	/usr/bin/python3 -B "$NSDUMP_TOP/tests/host/export/readers.py" pprof expected.pb.gz
}

# sum_stacks FACTOR: without their places.
sum_stacks() {
	awk -v "factor=$1" '{ sub(/^[^|]*\|/, ""); sum[$1] += $2 * factor }
		END { for (stack in sum) printf "%s %.0f\n", stack, sum[stack] }' | sort
}

# Sysprof shows a function that calls itself once.
without_recursion() {
	awk '{
		count = split($1, names, "|")
		stack = names[1]
		for (i = 2; i <= count; i++)
			if (names[i] != names[i - 1]) stack = stack "|" names[i]
		sum[stack] += $2
	} END { for (stack in sum) print stack, sum[stack] }' | sort
}

@test "Sysprof 48 has every sample, with its container and its names" {
	for input in nsdump.data "$RECORDED"; do
		show sysprof sysprof-48 "$input" out.syscap >shown
		[[ -s shown ]]
		diff <(read_pprof "$input" | without_recursion) <(without_recursion <shown)
	done
}

@test "Sysprof 48 keeps the samples whose stacks are too deep for it" {
	"$NSDUMP_BUILD/tests/programs/export/scene" deep >capture
	assert_equal "$(show sysprof sysprof-48 capture out.syscap)" \
		$'host|?|again|leaf1024 1\nhost|?|again|sys_leaf2000 1\nhost|main|again|leaf1023 1'
}

@test "speedscope has every stack of a pprof profile, with its time" {
	show speedscope speedscope nsdump.data out.pb.gz | sum_stacks 1 >shown
	diff <(read_pprof nsdump.data | sum_stacks 1000000) shown
}

@test "speedscope has every folded stack, below its container" {
	run -0 show speedscope speedscope nsdump.data out.folded
	assert_contains "$output" '|host|web|server|main|serve|parse 60'
	assert_equal "$(awk '{ sum += $NF } END { print sum }' <<<"$output")" 200
	run -0 show speedscope speedscope "$RECORDED" out.folded
	assert_equal "$(awk '{ sum += $NF } END { print sum }' <<<"$output")" 425
}
