# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# What following costs, in instructions with the reader's included, and what it keeps up with

# One CPU does everything, so the reader's work is in the loop's time.
loops() {
	figure "$1.spawn" "$(./load spawn 2000)" insn
	figure "$1.getppid" "$(./load getppid 1000000)" insn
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
	start_lttng
	for _ in $(rounds); do
		loops alone
		start_following
		loops ours
		stop_following
		lttng_begin sched_process_fork,sched_process_exec,sched_process_exit
		loops lttng
		lttng -q destroy
		figure ours.added "$(compute "$(latest ours.spawn) - $(latest alone.spawn)")" insn
		figure lttng.added "$(compute "$(latest lttng.spawn) - $(latest alone.spawn)")" insn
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
	target 'instructions added: ours / LTTng' {ours,lttng}.added '<=' 1
	target 'getppid: following / alone' {ours,alone}.getppid '<=' 1.005
	target 'events lost in a thread storm' storm.lost 1 '<=' 0
	target 'from an event to a pipe, the worst in ms' latency.worst 1 '<=' 200
}
