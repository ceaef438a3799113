# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# The sixth lab prints what its page says. That leaves numbers open, so its conclusions are checked too.

load ../../lib/guest
load ../../lib/labs

cleanup() {
	rm -f /tmp/nsdump.data{,.old}
}

# longest_wait CONTAINER: its kind.
longest_wait() {
	nsdump export -i /tmp/nsdump.data --format folded --event off-cpu --ns "$1" 2>/dev/null |
		awk '!/\[idle sleep\]/ { time[substr($(NF - 1), match($(NF - 1), /\[[a-z]*\]$/))] += $NF }
			END { for (kind in time) print time[kind], kind }' | sort -rn | awk 'NR == 1 { print $2 }'
}

@test "lab 6: a container that is slow three ways" {
	local page=$NSDUMP_TOP/docs/labs/6-slow-three-ways.md

	load_module
	lab_transcript "$page" >"$NSDUMP_SHARE/lab-6.txt"
	compare_lab "$page" "$NSDUMP_SHARE/lab-6.txt"
	assert_equal "$(nsdump stat -i /tmp/nsdump.data --json | jq -c '.containers | sort_by(.container) |
		map([.throttled > 50, .io_pressure > 50])')" '[[true,false],[false,true],[false,false]]'
	assert_equal "$(longest_wait shop-a) $(longest_wait shop-b) $(longest_wait shop-c)" \
		'[throttled] [disk] [lock]'
}
