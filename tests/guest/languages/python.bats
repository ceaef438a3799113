#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# shellcheck disable=SC2154,SC2016
# Python's frames in each way of recording, and what is said when they cannot be had.

load ../../lib/guest
load ../../lib/record
load ../../lib/record-journal
load ../../lib/python

# It says when it has begun, and ends after that many seconds of CPU time.
SERVICE='if True:
	import sys, time
	def serve(end):
		while time.process_time() < end: sum(range(10000))
	print("serving", flush=True)
	serve(time.process_time() + float(sys.argv[1]))'
SERVING=';<module> \[python:<string>\];serve '

setup_file() {
	prepare_to_record
}

cleanup() {
	echo 1 >/sys/devices/system/cpu/cpu1/online
	[[ -z ${paranoid:-} ]] || echo "$paranoid" >/proc/sys/kernel/perf_event_paranoid
	rm -rf /tmp/nobody
}

# start_service [PREFIX...]: as $service.
start_service() {
	spawn "$@" /usr/bin/python3 -Sc "$SERVICE" 10000 >serving
	service=$!
	wait_until test -s serving
}

switches_of_service() {
	grep ^voluntary_ctxt_switches "/proc/$service/status"
}

has_samples() {
	fold_capture "${@:2}" && (($(count_stacks "$1") >= 30))
}

@test "-p reads a process that was already running, and never stops it" {
	local switches

	start_service
	switches=$(switches_of_service)
	start_recording -p "$service"
	wait_until has_samples "$SERVING"
	stop_recording
	assert_equal "$(switches_of_service)" "$switches"
}

@test "--ns keeps no name from another container" {
	start_service boxed other "${HOST[@]}"
	spawn boxed kept "${HOST[@]}" /usr/bin/python3 -SB "$SCRIPTS/scenes.py" 0 never
	wait_until nsdump list --ns kept &>/dev/null
	start_recording --ns kept
	wait_until has_samples ';branch \[python:'
	stop_recording
	nsdump-read -i capture --text | grep -a ' nsdump_frame ' >frames
	assert_contains "$(<frames)" '"branch"'
	refute_contains "$(<frames)" '"serve"'
}

@test "a CPU that comes back has Python frames again" {
	start_service
	start_recording
	wait_until has_samples "$SERVING"
	echo 0 >/sys/devices/system/cpu/cpu1/online
	echo 1 >/sys/devices/system/cpu/cpu1/online
	start_service boxed later "${HOST[@]}" taskset -c 1
	WAIT_TIMEOUT=120 wait_until has_samples "^host;later;.*$SERVING"
	stop_recording
}

@test "a recorder in a PID namespace, without the module, has them" {
	unshare --pid --fork --mount-proc bash -ec '
		/usr/bin/python3 -Sc "$0" 10000 >serving &
		until [[ -s serving ]]; do sleep 0.1; done
		nsdump record --source procfs -o capture 2>messages &
		until nsdump export -i capture -f folded 2>/dev/null | grep "serve .python" >/dev/null; do
			((SECONDS < 120))
		done' "$SERVICE"
}

@test "top shows Python's functions" {
	start_service
	run -0 nsdump top -b -n 3 -d 2 --pid "$service"
	assert_contains "$output" serve
}

@test "the journal has the right names after many more than it keeps in memory" {
	journal=$work/journal
	start_journal -F 199
	play odd /usr/bin/python3 -SB "$SCRIPTS/odd.py" churn
	stop_journal
	fold_journal --ns odd
	sed -i 's/xx*//g; s/yyy*/y/g' folded
	assert_most '^host;odd;turn-' ';f[0-9]+_0_ .*;f[0-9]+_99_ .*;spin ' 90
	assert_most '^host;odd;turn-9[0-9];' ';spin ' 80
	run -1 grep -P '^host;odd;turn-(\d+);.*;f(?!\1_)\d+_' folded
}

@test "a version that is not known keeps its native stack, and one line says why" {
	/usr/bin/python3 -c 'if True:
		import struct, sys
		known, unknown = (struct.pack("Q", version) for version in (sys.hexversion, 0x36300f0))
		sys.stdout.buffer.write(open(sys.executable, "rb").read().replace(known, unknown))' >python3
	chmod +x python3
	nsdump record -o capture -- ./python3 -Sc "$SERVICE" 1 2>messages
	assert_equal "$(grep -c Python messages)" 1
	assert_contains "$(<messages)" 'Python 3.99 has only native frames: this nsdump knows up to 3.14'
	fold_capture
	assert_equal "$(count_stacks '\[python:')" 0
	(($(count_stacks ';Py_BytesMain;.*;_PyEval_EvalFrameDefault') >= 30))
}

@test "a user who may not load BPF keeps the native stack, and one line says why" {
	paranoid=$(</proc/sys/kernel/perf_event_paranoid)
	echo 2 >/proc/sys/kernel/perf_event_paranoid
	mkdir -m 777 /tmp/nobody
	work=/tmp/nobody
	cd "$work"
	as_nobody nsdump record -o capture -- /usr/bin/python3 -Sc "$SERVICE" 1 2>messages
	assert_equal "$(grep -c Python messages)" 1
	assert_contains "$(<messages)" 'Python has only native frames: this user may not load BPF'
	fold_capture
	(($(count_stacks ';Py_BytesMain;.*;_PyEval_EvalFrameDefault') >= 30))
}

@test "no BPF program is loaded until an interpreter runs" {
	start_recording
	refute_contains "$(ls -l "/proc/$recorder/fd")" bpf-prog
	start_service
	wait_until has_samples "$SERVING"
	assert_contains "$(ls -l "/proc/$recorder/fd")" bpf-prog
	stop_recording
}
