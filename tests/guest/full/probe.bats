# SPDX-License-Identifier: GPL-2.0-or-later
# Distributions' kernels put the probe of mappings on ftrace. The debug kernel has its other forms.

load ../../lib/guest
load ../../lib/record

setup_file() {
	prepare_to_record
}

# A later session's probe joins the recorder's, and so has that form from its start.
setup() {
	work=$BATS_TEST_TMPDIR
	cd "$work" || return
	start_recording -F 1
}

cleanup() {
	echo 1 >/proc/sys/debug/kprobes-optimization
}

# The recorder has other probes too, and the list is in no order.
form_is() {
	local place form

	while read -r _ _ place form; do
		[[ $place != perf_event_mmap+* || $form != "$1" ]] || return 0
	done </sys/kernel/debug/kprobes/list
	return 1
}

check_holding() {
	"$WORKLOADS/device-hold" file
	"$WORKLOADS/device-hold" container 0
	stop_recording
}

@test "probe: holding works through a jump" {
	wait_until form_is '[OPTIMIZED]'
	check_holding
}

@test "probe: holding works through a breakpoint, which counts as an NMI" {
	echo 0 >/proc/sys/debug/kprobes-optimization
	wait_until form_is ''
	check_holding
}
