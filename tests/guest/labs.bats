# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# soak: debug
# boot: counted --icount
# The labs print what their pages say. The fourth needs a build: see tests/host/full/lab.bats.

load ../lib/guest
load ../lib/labs

check_lab() {
	local page=$NSDUMP_TOP/docs/labs/$1.md

	load_module
	lab_transcript "$page" >"$NSDUMP_SHARE/lab-$1.txt"
	compare_lab "$page" "$NSDUMP_SHARE/lab-$1.txt"
}

no_container_is_left() {
	! pgrep -x 'database|server' >/dev/null && ! pgrep -x worker >/dev/null
}

cleanup() {
	pkill -KILL -x 'database|server' || true
	wait_until no_container_is_left
	rm -rf /tmp/{dump,trace,seen,nsdump.data,nsdump.data.old}
}

@test "lab 1: one process, three pids" {
	check_lab 1-three-pids
}

@test "lab 2: a record's path" {
	check_lab 2-record-path
}

@test "lab 3: a container that lives for 20 ms" {
	check_lab 3-short-life
}

@test "lab 5: a container that keeps dying" {
	check_lab 5-keeps-dying
}
