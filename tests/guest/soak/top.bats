#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# shellcheck disable=SC2154
# nsdump top while containers come and go.

load ../../lib/guest
load ../../lib/record

COUNT=${TOP_CONTAINERS:-6000}

setup_file() {
	load_module
	localize_programs
}

# churn: runs $COUNT containers, and prints the least and the most memory that top had, in KiB.
churn() {
	local least=$((1 << 40)) most=0 key size pid

	"$WORKLOADS/top-churn" "$COUNT" &
	pid=$!
	while kill -0 "$pid" 2>/dev/null; do
		while read -r key size _; do
			[[ $key != RssAnon: ]] || least=$((size < least ? size : least)) most=$((size > most ? size : most))
		done <"/proc/$top/status"
		pause 0.5
	done
	echo "$least-$most"
}

# The brackets keep grep from finding its own command line, which top shows.
has_all() {
	(($(grep -c ' mayfly: exit [3]' out) >= 4 * COUNT))
}

@test "top's memory is flat, and it counts each of many containers once" {
	cd "$BATS_TEST_TMPDIR"
	spawn nsdump top --source=module -d 1 >out
	top=$!
	wait_until test -s out
	sizes=("$(churn)" "$(churn)" "$(churn)" "$(churn)")
	echo "# KiB in each quarter: ${sizes[*]}" >&3
	wait_until has_all
	assert_equal "$(grep -c ' mayfly: exit [3]' out)" $((4 * COUNT))
	# Peaks depend on how far a slow machine falls behind. What is never freed raises the troughs.
	((${sizes[3]%-*} * 4 <= ${sizes[1]%-*} * 5)) || fail "it grew: ${sizes[*]}"
}
