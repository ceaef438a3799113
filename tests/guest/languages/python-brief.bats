#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.1 6.12
# boot: counted --icount
# shellcheck disable=SC2154
# Processes that are over before the recorder hears of them, so that only BPF can find their frames.

load ../../lib/guest
load ../../lib/record
load ../../lib/python

JOB='if True:
	import os, sys, time
	def rename(name):
		with open("/proc/self/comm", "w") as comm: comm.write(name)
	def job():
		end = time.thread_time() + 0.01
		while time.thread_time() < end: bytes(100000).count(1)
	while not os.path.exists(sys.argv[1]): job(), time.sleep(0.05)
	for name in "parent", "child":
		rename(name), job(), rename("python")
		if name == "parent" and os.fork(): os._exit(os.wait()[1])'

setup_file() {
	prepare_to_record
}

# check_brief PYTHON...
check_brief() {
	"$@" -SB -c "$JOB" /
	randomize_addresses
	start_recording
	play first "$@" -SB -c "$JOB"
	for _ in {1..10}; do
		boxed brief "${HOST[@]}" "$@" -SB -c "$JOB" /
	done
	stop_recording
	fold_capture
	assert_most '^host;brief[^;]*;parent;' ';<module> \[python:<string>\]' 99
	assert_most '^host;brief[^;]*;child;' ';<module> \[python:<string>\]' 99
}

@test "brief containers of a known program are read from their first samples" {
	check_brief /usr/bin/python3
}

@test "so are those of a known library" {
	check_brief "$EMBED" libpython3.11.so.1.0
}
