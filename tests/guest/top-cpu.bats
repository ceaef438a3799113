#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# boot: counted --icount
# shellcheck disable=SC2154
# nsdump top's CPU% against the kernel's own account. Only with --icount is a CPU's time all its own.

load ../lib/guest
load ../lib/record

setup_file() {
	load_module
	localize_programs
}

# cpu_time PID: in milliseconds.
cpu_time() {
	local nanoseconds

	read -r nanoseconds _ <"/proc/$1/schedstat"
	echo $((nanoseconds / 1000000))
}

is_stopped() {
	[[ $(<"/proc/$1/stat") == *') T '* ]]
}

has_updates() {
	(($(grep -c 'born,' out) >= $1))
}

has_used() {
	(($(cpu_time "$1") >= $2))
}

@test "top's CPU% adds up to the time that /proc gives each process" {
	cd "$BATS_TEST_TMPDIR"
	spawn nsdump top --source=module -d 0.25 -F 999 >out
	wait_until has_updates 1
	spawn "$SPIN-a" 0
	pids=($!)
	spawn nice -n 3 "$SPIN-b" 0
	pids+=($!)
	wait_until has_used "${pids[1]}" 300
	kill -STOP "${pids[@]}"
	wait_until is_stopped "${pids[0]}"
	wait_until is_stopped "${pids[1]}"
	wait_until has_updates $(($(grep -c 'born,' out) + 3))
	for pid in "${pids[@]}"; do
		counted=$(cpu_time "$pid")
		shown=$(awk -v "pid=$pid" '$2 == "last" { seconds = $3 } $1 == "CPU%" { table = $2 }
			table == "PID" && $2 == pid { sum += $1 * seconds * 10 } END { print int(sum) }' out)
		echo "# /proc: $counted ms, top: $shown ms" >&3
		((shown * 100 >= counted * 90 && shown * 100 <= counted * 110)) || fail "$(<out)"
	done
}
