# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# For guest tests of nsdump stat; load it after record.bash. The cgroups' own files are the oracle.

# scope NUMBER: the name that Docker gives the cgroup of the container whose id starts with that.
scope() {
	printf 'docker-%d%063d.scope' "$1" 0
}

# in_cgroups 'FOLDER...' COMMAND...: as process 1 of a new PID namespace, in those cgroups.
in_cgroups() {
	unshare --pid --fork --kill-child --uts /run/busybox sh -c \
		'for dir in $0; do echo 0 >"$dir/cgroup.procs"; done; exec "$@"' "$@"
}

# named NAME FOLDER COMMAND...: the same, as a container that is known only by its host name.
named() {
	in_cgroups "$2" /run/busybox sh -c 'hostname "$0"; exec "$@"' "$1" "${@:3}"
}

# counter FILE KEY: from a flat file, or the total on that line of a pressure file.
counter() {
	local key rest

	while read -r key rest; do
		[[ $key != "$2" ]] || echo "${rest##*=}"
	done <"$1"
}

# was_throttled FOLDER [PERIODS]
was_throttled() {
	(($(counter "$1/cpu.stat" nr_throttled) >= ${2:-5}))
}

# A limit's counters go on for a few periods after the last task has stopped.
is_still() {
	local before

	before=$(<"$1/cpu.stat")
	pause 0.5
	[[ $(<"$1/cpu.stat") == "$before" ]]
}

freeze() {
	echo 1 >"$1/cgroup.freeze"
	wait_until grep -q 'frozen 1' "$1/cgroup.events"
	wait_until is_still "$1"
}

# Prints the cgroup's microseconds of CPU use, and of pressure on CPU, memory and I/O.
times_of() {
	echo "$(counter "$1/cpu.stat" usage_usec) $(counter "$1/cpu.pressure" some)" \
		"$(counter "$1/memory.pressure" some) $(counter "$1/io.pressure" some)"
}

throttling_of() {
	echo "$(counter "$1/cpu.stat" nr_throttled) $(counter "$1/cpu.stat" throttled_usec)"
}

# The same two, as filters for shown().
TIMES='(.cpu_time, .cpu_some_time, .memory_some_time, .io_some_time) / 1000'
THROTTLING='.throttled_periods, .throttled_time / 1000'

# read_stat [OPTION...]: of $work/capture unless -i says otherwise, into $work/stat.
read_stat() {
	[[ $* == *'-i '* ]] || set -- -i "$work/capture" "$@"
	nsdump stat --json "$@" >"$work/stat" 2>"$work/warnings" || fail "$(<"$work/warnings")"
}

# shown NAME FILTER: those values of the container whose name or id starts so, on one line.
shown() {
	jq -r --arg name "$1" ".containers[] | select(.container | startswith(\$name)) |
		[$2] | map(tostring) | join(\" \")" "$work/stat"
}

# is_watched NAME [INPUT]: for waiting until a recording that goes on has a reading of it.
is_watched() {
	nsdump stat -i "${2:-$work/capture}" -n -o container 2>/dev/null | grep -q "^$1"
}

# remove_cgroups FOLDER: it and all below it, with their processes.
remove_cgroups() {
	[[ -d $1 ]] || return 0
	[[ ! -e $1/cgroup.kill ]] || echo 1 >"$1/cgroup.kill"
	wait_until find "$1" -depth -type d -delete 2>/dev/null
}
