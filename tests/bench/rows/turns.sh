# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# The instructions of an event that CPUs have to run in turn

count() {
	local event new known

	insmod "$NSDUMP_SHARE/turns/turns.ko"
	for _ in $(rounds); do
		read -r event new known </sys/module/turns/parameters/measure
		figure turn "$event" insn
		figure new-file "$new" insn
		figure known-file "$known" insn
	done
}

row() {
	local module

	module=$("$top/scripts/module" 6.1)
	cp -r "$top/tests/bench/turns" .
	build_module "$WORK/turns" "KCFLAGS=-I$top/include -I$top/module -I${module%/*}" modules
	ROUNDS=${ROUNDS:-3} in_guest --icount -- count
	target 'instructions with the lock, for one event' turn 1 '<=' 72
	target 'instructions with the lock of the holds, for a known file' known-file 1 '<=' 72
}
