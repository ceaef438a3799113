# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.1
# boot: cpus --cpus 255 --memory 4G --append lpj=8000000 --append isolcpus=2-254
# shellcheck disable=SC2154
# The recorder on as many CPUs as QEMU gives without x2APIC. The host cannot emulate the ticks of
# them all, so tasks stay on the first two unless they ask for another.

load ../../lib/guest
load ../../lib/record

work=$BATS_FILE_TMPDIR

setup_file() {
	prepare_to_record
}

@test "255 CPUs: the recorder starts under a low soft limit of files, and samples the first and the last" {
	local events

	assert_equal "$(</sys/devices/system/cpu/online)" 0-254
	ulimit -S -n 256
	start_recording -F 2
	events=$(find "/proc/$recorder/fd" -lname '*perf_event*' | wc -l)
	echo "# $events perf events; $(grep VmRSS "/proc/$recorder/status")" >&3
	assert_equal "$events" 510
	spawn taskset -c 0 "$SPIN-a" 0
	spawn taskset -c 254 "$SPIN-b" 0
	wait_until is_named spin-a spin_a
	wait_until is_named spin-b spin_b
	stop_recording
	sed 's/^/# /' "$work/messages" >&3
	fold_capture
	assert_named spin-a spin_a
	assert_named spin-b spin_b
	nsdump-read -i "$work/capture" --text | grep -c 'nsdump_sample .* cpu=254 '
	assert_equal "$(nsdump info -i "$work/capture" --json | jq .lost_events)" 0
}
