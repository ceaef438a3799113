# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2089,SC2090,SC2154
# Python's frames at 99 Hz, of a service and of brief containers, beside py-spy

# PARTS picks one of the two.
read -ra PICKED <<<"${PARTS:-service jobs}"
SERVICE=$top/tests/bench/python/service.py
REQUESTS=250
CONTAINERS=100
JOB='if True:
	import time
	def rename(name):
		with open("/proc/self/comm", "w") as comm: comm.write(name)
	def job():
		rename("job")
		end = time.process_time() + 0.3
		while time.process_time() < end: sorted(str(n) for n in range(1000))
		rename("python")
	job()'

# The rest runs in the guest, down to judge(). It has one CPU, so all that a profiler does counts.

use_py_spy() {
	install "$cache/conda-py-spy/env/bin/py-spy" bin/
	export LD_LIBRARY_PATH=$PWD/spy-lib
	install -D -t spy-lib "$cache"/conda-py-spy/env/lib/lib{gcc_s.so.1,unwind*.so.*}
	keep_in_memory py-spy /usr/bin/python3 bwrap
}

# start_TOOL OUTPUT: as $profiler. Returns once it is sampling.
start_ours() {
	local began=$EPOCHREALTIME

	rm -f ready
	nsdump record -F 99 --source=module -o "$1" --ready-file ready 2>log &
	profiler=$!
	until [[ -e ready ]]; do
		sleep 0.01
	done
	figure "${2:-ours.start}" "$(compute "1000 * ($EPOCHREALTIME - $began)")" ms
}

start_py-spy() {
	: >log
	py-spy record -r 99 -f raw -o "$1.folded" --full-filenames -p "$service_PID" "${@:2}" >log &
	profiler=$!
	until [[ -s log ]]; do
		sleep 0.05
	done
}

start_py-spy-nonblocking() {
	start_py-spy "$1" --nonblocking
}

# ask TOOL
ask() {
	local took spent

	echo "$REQUESTS" >&"${service[1]}"
	read -r took spent <&"${service[0]}"
	figure "$1.time" "$took" ms
	echo "$spent" >>"$1.spent"
}

measure_service() {
	local round tool

	# Job control lets a job in the background get SIGINT.
	set -m
	quietly log nsdump record -o idle -- true
	for _ in $(rounds); do
		start_ours idle ours.start-without-python
		kill -INT "$profiler"
		wait "$profiler"
	done
	coproc service { exec /usr/bin/python3 -S "$SERVICE"; }
	echo 20 >&"${service[1]}"
	read -r _ <&"${service[0]}"
	for round in $(rounds); do
		ask alone
		for tool in ours py-spy py-spy-nonblocking; do
			"start_$tool" "$tool.service.$round"
			ask "$tool"
			kill -INT "$profiler"
			wait "$profiler"
		done
	done
	set +m
	kill "$service_PID"
	sed -i -E 's,\(/[^():]*/,(,g' ./*.folded
	cp ./*.service.* ./*.spent "$NSDUMP_SHARE"
}

# Each has the interpreter from an image that the host does not run, and that is then removed.
run_jobs() {
	mkdir image
	cp /usr/bin/python3.11 image/python3
	for ((n = 0; n < CONTAINERS; n++)); do
		bwrap --unshare-all --ro-bind /usr/lib /usr/lib --symlink usr/lib /lib --proc /proc \
			--ro-bind /usr/lib64 /lib64 --ro-bind image /usr/bin /usr/bin/python3 -Sc "$JOB"
	done
	rm -r image
}

measure_jobs() {
	export JOB CONTAINERS
	export -f run_jobs
	CONTAINERS=1 run_jobs
	quietly log nsdump record -F 99 --source=module -o ours.jobs.1 -- bash -ec run_jobs
	py-spy record -r 99 -f raw -o py-spy.jobs.1.folded --subprocesses -- bash -ec run_jobs &>log ||
		say "py-spy: $(tail -n 1 log)"
	cp ./*.jobs.* "$NSDUMP_SHARE"
}

measure_parts() {
	local part

	use_py_spy
	for part in "${PICKED[@]}"; do
		"measure_$part"
	done
}

judge() {
	PYTHONPATH=$top/tests/lib /usr/bin/python3 -B "$top/tests/bench/python/judge.py" "$@" >>"$FIGURES"
}

judge_service() {
	local tool

	echo "$REQUESTS" | /usr/bin/python3 -S "$SERVICE" --calls >calls
	for tool in ours py-spy py-spy-nonblocking; do
		judge service "$tool"
		target "$tool: the service's time, to its time alone" "$tool.time" alone.time
	done
	target "samples with the whole stack, in %" ours.whole 1 '>=' 99
	target "wrong stacks" ours.wrong 1 '<=' 0
	target "the worst share of a function, in standard deviations" ours.deviation 1 '<=' 3
	target "the service's time, to that under py-spy" ours.time py-spy.time '<=' 1
}

judge_jobs() {
	judge jobs ours "$(compute "$CONTAINERS * 0.3")"
	judge jobs py-spy "$(compute "$CONTAINERS * 0.3")"
	target "samples of brief containers with their frames, in %" ours.jobs 1 '>=' 95
}

row() {
	local capture part

	need bwrap /usr/bin/python3
	"$(conda_path py-spy)/bin/py-spy" --version >&2
	in_guest --icount --env "PARTS=${PICKED[*]}" -- measure_parts
	for capture in ours.*.[0-9]*; do
		quietly log nsdump export -i "$capture" -o "$capture.pb.gz"
	done
	for part in "${PICKED[@]}"; do
		"judge_$part"
	done
}
