# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# Source this file in bash, dash or zsh, and `nsdump-read | babeltrace2` works.
#
# Without arguments babeltrace2 prints its usage before it loads any plugin. This function adds
# /dev/stdin when there are none and standard input is a pipe, and otherwise changes nothing.

babeltrace2() {
	if [ "$#" -eq 0 ] && [ -p /dev/stdin ]; then
		set -- /dev/stdin
	fi
	command babeltrace2 "$@"
}
