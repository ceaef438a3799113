# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# What every script needs: where the checkout and the cache are, messages, and cache entries.

set -euo pipefail
shopt -s inherit_errexit nullglob

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/nsstatedump
# shellcheck disable=SC2034
build=$(cd "$top" && realpath -m "${NSDUMP_BUILD:-build}")
PATH=$PATH:/usr/sbin:/sbin

say() {
	echo "${0##*/}: $*" >&2
}

die() {
	say "$@"
	exit 1
}

# usage [STATUS]: prints the comment at the head of the running script, and exits.
usage() {
	local status=${1:-2}

	sed -n '3,/^$/s/^# \?//p' "$0" >&$((status ? 2 : 1))
	exit "$status"
}

# quietly LOG COMMAND...: runs COMMAND, and shows the end of its output only if it fails.
quietly() {
	local log=$1

	shift
	"$@" >"$log" 2>&1 && return
	tail -n 60 "$log" >&2
	die "failed: $*"
}

# digest: a short name for the bytes on standard input.
digest() {
	sha256sum | cut -c1-12
}

# cached NAME FILL [ARG...]: makes sure that $cache/NAME exists, calling FILL DIR ARG... if not.
# DIR takes its final name only once FILL has succeeded, so an interrupted run leaves no half
# entry, and FILL must not write DIR's own path into it. Other checkouts wait for the first.
cached() {
	local entry=$cache/$1 fill=$2

	shift 2
	[[ -d $entry ]] && return
	mkdir -p "${entry%/*}"
	(
		if ! flock -n 9; then
			say "waiting for another process to finish $entry"
			flock 9
		fi
		[[ -d $entry ]] && exit
		rm -rf "$entry.part"
		mkdir "$entry.part"
		"$fill" "$entry.part" "$@" >&2
		mv -T "$entry.part" "$entry"
	) 9>"$entry.lock"
}
