# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# What the counters of containers' cgroups add to the cost of a journal

WORKING=25 SLEEPING=1000
SPAN=80
TOP=/sys/fs/cgroup

# start_containers FIRST COUNT COMMAND: each is a shell's COMMAND in a cgroup like Docker's.
start_containers() {
	local i

	for ((i = $1; i < $1 + $2; i++)); do
		printf '%s/box/docker-%s.scope\n' $TOP "$(printf '%016x' $((i * 0x9e3779b97f4a7c15)) 1 2 3)"
	done >folders
	xargs mkdir <folders
	/run/busybox sh -c 'while read -r dir; do
		{ echo 0 >"$dir/cgroup.procs"; eval "$0"; } & done <folders' "$3"
}

# start_journal NAME: in the folder and the cgroup of that name.
start_journal() {
	mkdir "$TOP/$1"
	(
		echo 0 >"$TOP/$1/cgroup.procs"
		exec nsdump record --source=module --journal -F 1 --ready-file "$1.ready" -o "$1" 2>"$1.log"
	) &
	echo $! >"$1.pid"
	until [[ -e $1.ready ]]; do
		kill -0 $! || die "$(<"$1.log")"
		sleep 0.2
	done
}

# The microseconds that the journal which reads cgroups has used more than the other.
extra_usage() {
	awk '$1 == "usage_usec" { sum += NR == FNR ? $2 : -$2 } END { print sum }' $TOP/{with,without}/cpu.stat
}

# measure_share FIGURE CONTAINERS: for 100 containers, in percent of a CPU.
measure_share() {
	local before

	sleep 30
	before=$(extra_usage)
	sleep "$SPAN"
	figure "$1" "$(compute "($(extra_usage) - $before) / $SPAN / 1e4 * 100 / $2")" %
}

start_journals() {
	start_journal with
	start_journal without
	kill -STOP "$(pgrep -P "$(<without.pid)" -x nsdump-cgroups)"
}

stop_journals() {
	kill "$(<with.pid)" "$(<without.pid)"
	wait "$(<with.pid)" "$(<without.pid)"
	while grep -q . $TOP/{with,without}/cgroup.procs; do
		sleep 0.2
	done
	rmdir $TOP/{with,without}
	rm ./*.ready
}

measure_all() {
	local readings

	mkdir $TOP/box
	echo '+cpu +memory' | tee $TOP/{,box/}cgroup.subtree_control >/dev/null
	# A small quota makes every counter of the CPU change, at little cost to the emulator.
	start_containers 1 "$WORKING" 'echo 1000 1000000 >"$dir/cpu.max"; while :; do :; done'
	start_journals
	measure_share cpu-100-working "$WORKING"
	stop_journals
	readings=$(nsdump-read -i with --text 2>/dev/null | grep -ac nsdump_cgroup_stat)
	figure bytes-per-reading \
		"$(compute "($(cat with/*.segment | wc -c) - $(cat without/*.segment | wc -c)) / $readings")" bytes
	rm -r with without
	echo 1 >$TOP/box/cgroup.kill

	mkfifo never
	start_containers 1000 "$SLEEPING" 'read -r _ <never'
	start_journals
	measure_share cpu-100-sleeping "$SLEEPING"
	stop_journals
}

row() {
	in_guest --icount -- measure_all
	target '100 containers that work: percent of a CPU' cpu-100-working 1
	target '100 containers that sleep: percent of a CPU' cpu-100-sleeping 1
	target 'disk for a reading, in bytes' bytes-per-reading 1
}
