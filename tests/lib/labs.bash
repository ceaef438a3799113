# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Runs the commands that a page of docs/labs shows, and compares their output with the page's.

# lab_transcript PAGE: its "guest# " lines, each followed by its output. For use in a guest.
lab_transcript() {
	local script=/run/lab.sh line

	{
		echo '. "$NSDUMP_TOP/scripts/lib/shell.bash"'
		while IFS= read -r line; do
			[[ $line != 'guest# '* ]] || printf 'echo %q\n%s\n' "$line" "${line#guest# }"
		done <"$1"
	} >"$script"
	bash "$script" 2>&1 || true
}

# compare_lab PAGE TRANSCRIPT: each line that the page shows under a command must be in that
# command's output, in order. Numbers of several digits vary, and "..." stands for anything.
compare_lab() {
	awk -f "$NSDUMP_TOP/tests/lib/labs.awk" "$1" "$2" || fail "the lab printed:"$'\n'"$(<"$2")"
}
