# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# The statedump and the tree from 1,000 to 100,000 threads

# at LABEL: with the threads that exist now.
at() {
	local time pids longest tasks levels

	nsdump-read --source=module >dump.nsdump
	read -r tasks levels < <(nsdump list -i dump.nsdump -o level |
		awk 'NR > 1 { tasks += !$1 } END { print tasks, NR - 1 }')
	for _ in $(rounds); do
		read -r time _ pids longest < <(./load read /dev/nsstatedump)
		figure "$1.walk.per-task" "$(compute "$time * 1e6 / $tasks")" ns
		figure "$1.rcu.pids" "$pids"
		figure "$1.rcu.longest" "$longest" us
		rm dump.nsdump
		measure "$1.nsdump-read" nsdump-read --source=module >dump.nsdump
		figure "$1.nsdump-read.per-task" "$(compute "$(latest "$1.nsdump-read.wall") * 1e6 / $tasks")" ns
		measure "$1.tree" nsdump tree --source=module >shown
	done
	figure "$1.tree.per-level" "$(compute "$(latest "$1.tree.rss") * 1024 / $levels")" bytes
}

grow() {
	keep_in_memory ps
	start_crowd 1000
	at 1k
	start_crowd 9000
	at 10k
	start_crowd 90000
	at 100k
	measure 100k.tree-threads nsdump tree --source=module --threads >shown
	# It takes minutes, so once.
	measure 100k.ps ps -eLo tid,pid,ppid,pidns,comm >shown
	sed -i '/\.cpu\t/d' "$FIGURES"
}

row() {
	need ps
	in_guest --icount --memory 6G -- grow
	target 'walk, per task: 100,000 / 10,000' {100k,10k}.walk.per-task '<=' 1.3
	target 'nsdump-read, per task: 100,000 / 10,000' {100k,10k}.nsdump-read.per-task '<=' 1.3
	target 'nsdump-read, memory: 100,000 / 1,000' {100k,1k}.nsdump-read.rss '<=' 1.1
	target 'pids in an RCU section: 100,000 / 1,000' {100k,1k}.rcu.pids '<=' 1
	target 'longest RCU section: 100,000 / 1,000' {100k,1k}.rcu.longest
	target 'ps -eL / nsdump tree' 100k.{ps,tree}.wall '>=' 10
	target 'ps -eL / nsdump tree --threads' 100k.{ps,tree-threads}.wall '>=' 10
	target 'nsdump tree, bytes per task and level' 100k.tree.per-level 1 '<=' 300
	target 'nsdump tree, time: 100,000 / 10,000' {100k,10k}.tree.wall '<=' 11
	target 'nsdump tree, memory: 100,000 / 10,000' {100k,10k}.tree.rss '<=' 11
}
