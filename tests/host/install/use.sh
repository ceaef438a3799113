# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC1091
# Usage: use.sh PREFIX VERSION
# What a user does first with an installed nsstatedump whose module is loaded.

set -euxo pipefail
cd "$(mktemp -d)"

[[ $(nsdump --version) == *" $2" && $(nsdump-read --version) == *" $2" ]]
[[ $(</sys/module/nsstatedump/version) == "$2" ]]
[[ -f $1/share/man/man1/nsdump.1 || -f $1/share/man/man1/nsdump.1.gz ]]

. "$1/share/nsstatedump/babeltrace2.sh"
unshare --pid --fork --kill-child bash -c 'nsdump-read --source=module | babeltrace2 /dev/stdin' >inside
grep 'lttng_statedump_process_state.* vtid = 1,.*"bash"' inside
nsdump-read --source=module | babeltrace2 >events
grep "lttng_statedump_process_state.* tid = $$," events

nsdump record --source=module -- unshare --pid --fork timeout --foreground --preserve-status 3 \
	bash -c 'trap exit TERM; while :; do :; done'
nsdump tree -i nsdump.data | tee drawing
grep timeout drawing
nsdump push --help | grep -e --pyroscope
nsdump report >functions
grep -E 'execute_command|dispose_|expand_' functions
