# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# The instructions of an event that CPUs have to run in turn

count() {
	insmod "$NSDUMP_SHARE/turns/turns.ko"
	for _ in $(rounds); do
		figure turn "$(</sys/module/turns/parameters/measure)" insn
	done
}

row() {
	local module

	module=$("$top/scripts/module" 6.1)
	cp -r "$top/tests/bench/turns" .
	build_module "$WORK/turns" "KCFLAGS=-I$top/include -I$top/module -I${module%/*}" modules
	ROUNDS=${ROUNDS:-3} in_guest --icount -- count
	target 'instructions with the lock, for one event' turn 1 '<=' 72
}
