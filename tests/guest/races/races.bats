# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: kcsan
# shellcheck disable=SC2154
# What only the KCSAN kernel runs. As everywhere, a report in the kernel's log fails a test.

load ../../lib/guest
load ../../lib/record

@test "races: the module is instrumented, and a race in a module fails a test" {
	grep -q __tsan_read8 "$NSDUMP_MODULE"
	insmod "${NSDUMP_MODULE%/*}/tests/race/race.ko"
	run ! check_kernel_log
	assert_matches "$output" 'BUG: KCSAN: data-race in .*\[race\]'
}

@test "races: names and host names change while they are read" {
	load_module
	"$WORKLOADS/device-stress" renames 200
}

@test "races: a recording of namespaces that come and go" {
	work=$BATS_TEST_TMPDIR
	prepare_to_record
	start_recording -F 199
	"$WORKLOADS/device-stress" churn 1000
	stop_recording
	nsdump list -i "$work/capture" -o name | grep -c awkward
}
