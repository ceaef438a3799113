#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154
# The jitdump of conda-forge's Python, which a fork leaves with a repeated part.

load ../../lib/guest
load ../../lib/record

setup_file() {
	prepare_to_record
}

@test "python -X perf_jit has its trampolines named on both sides of a fork" {
	local python=${NSDUMP_KDIR%/kernels/*}/conda-python-3.13/env/bin/python3

	work=$BATS_TEST_TMPDIR
	cd "$work"
	cat >forks.py <<-'END'
		import os
		def spin():
		    for _ in range(1000000): pass
		def in_parent(): spin()
		def in_child(): spin()
		def serve():
		    if os.fork():
		        in_parent()
		        os.wait()
		    else:
		        in_child()
		serve()
	END
	start_recording -F 199
	boxed snake --ro-bind / / --tmpfs /tmp --ro-bind forks.py /tmp/forks.py \
		"$python" -IS -X perf_jit /tmp/forks.py
	stop_recording
	fold_capture --internals
	for side in parent child; do
		grep -q ";py::serve:/tmp/forks.py;.*;py::in_$side:/tmp/forks.py;.*;py::spin:" folded ||
			fail "no in_$side in: $(grep -F ';snake;' folded | tail -n 5)"
	done
	refute_contains "$(grep -F ';py::spin:' folded)" 'unknown in jit'
}
