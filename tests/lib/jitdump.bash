# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034
# For workloads that give their task the name of the JIT function that it is running.

CHURN=$NSDUMP_TOP/tests/programs/symbols/churn.js

# judge FILE PREFIX: of the folded stacks whose task's name is PREFIX and a number, sets how many
# samples end in that function ($right), in another such ($wrong), or in JIT code without a name
# ($unnamed), and how many $functions were right.
judge() {
	read -r right wrong unnamed functions < <(
		awk -v "like=$2[0-9]+" 'match($0, ";" like ";") {
			task = substr($0, RSTART + 1, RLENGTH - 2)
			leaf = frames[split($0, frames, ";")]
			if (leaf ~ /^.unknown in jit/) unnamed += $NF
			else if (!match(leaf, like)) next
			else if (substr(leaf, RSTART, RLENGTH) != task) wrong += $NF
			else { right += $NF; functions += !seen[task]++ }
		} END { print right + 0, wrong + 0, unnamed + 0, functions + 0 }' "$1"
	)
}

# assert_each_named FILE PREFIX COUNT: at least so many functions are named, and no sample is wrong.
assert_each_named() {
	judge "$1" "$2"
	((functions >= $3 && wrong == 0 && unnamed == 0)) ||
		fail "$2: $right right in $functions functions, $wrong wrong, $unnamed unnamed" \
			$'\n'"$(grep -E ";$2[0-9]+;" "$1" | grep -v 'in kernel' | cut -c -200 | head -n 8)"
}
