# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# What following costs, in instructions, and what it keeps up with

# One CPU does everything, so a reader's work is in the mean. It runs seldom, so the median is what
# the traced task itself pays. LTTng's events fit one sub-buffer, so its consumer never runs.
loops() {
	local mean median

	read -r mean median < <(./load spawn 2000)
	figure "$1.spawn" "$mean" insn
	figure "$1.spawn.median" "$median" insn
	figure "$1.getppid" "$(./load getppid 100000)" insn
}

# added CONTENDER FIGURE
added() {
	figure "$1.$2.added" "$(compute "$(latest "$1.$2") - $(latest "alone.$2")")" insn
}

start_following() {
	rm -f follow.nsdump
	nsdump-read --source=module --follow >follow.nsdump &
	follower=$!
	until [[ -s follow.nsdump ]]; do
		sleep 0.1
	done
	sleep 0.2
}

stop_following() {
	kill -TERM "$follower"
	wait "$follower"
}

costs() {
	local name

	start_lttng
	for _ in $(rounds); do
		loops alone
		start_following
		loops ours
		stop_following
		lttng_begin sched_process_fork,sched_process_exec,sched_process_exit
		loops lttng
		lttng -q destroy
		for name in spawn spawn.median; do
			added ours $name
			added lttng $name
		done
	done
}

storm() {
	local threads

	start_following
	threads=$(./load storm 20)
	stop_following
	figure storm.threads "$threads"
	nsdump info -i follow.nsdump --json >info.json
	figure storm.lost "$(jq .lost_events info.json)"
	figure latency.worst "$(./load latency 100 < <(nsdump-read --follow --text))" ms
}

row() {
	prepare_lttng
	ROUNDS=${ROUNDS:-3} in_guest --icount -- costs
	in_guest --parallel -- storm
	target 'fork + exec + exit: following / alone' {ours,alone}.spawn '<=' 1.02
	target 'added to the traced task: ours / LTTng' {ours,lttng}.spawn.median.added '<=' 1
	target 'the same, with our reader and its file' {ours,lttng}.spawn.added
	target 'getppid: following / alone' {ours,alone}.getppid '<=' 1.005
	target 'events lost in a thread storm' storm.lost 1 '<=' 0
	target 'from an event to a pipe, the worst in ms' latency.worst 1 '<=' 200
}
