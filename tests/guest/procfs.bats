# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.1 6.12
# soak: debug
# The /proc source where /proc is not the whole truth, and the choice between it and the module.

load ../lib/guest
load ../lib/ids

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	start_workload ready ids-family 4
	export workload
	wait_until read_family truth.json
	family_rows truth.json >family
}

teardown_file() {
	end_workload
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

@test "procfs: without the module or BPF, auto says so once and module refuses" {
	export NSDUMP_NO_BPF=1
	unload_module
	run -0 --separate-stderr nsdump-read --text
	assert_contains "${lines[0]}" 'source="procfs"'
	assert_matches "$stderr" $'^nsdump-read: using /proc[^\n]*not loaded[^\n]*modprobe[^\n]*NSDUMP_NO_BPF[^\n]*$'
	run -1 nsdump-read --source=module
	assert_contains "$output" 'the module is not loaded; load it with'
	run -1 nsdump-read --follow
	assert_contains "$output" 'following needs the module'
}

@test "procfs: without permission or the device file, the cause is named" {
	load_module
	run -1 as_nobody nsdump-read --source=module
	assert_contains "$output" 'no permission to open /dev/nsstatedump; run as root'
	run -1 unshare --mount sh -c 'mount -t tmpfs none /dev && nsdump-read --source=module'
	assert_contains "$output" 'the module is loaded, but /dev/nsstatedump is missing'
	run -1 unshare --mount sh -c 'mount --bind /dev/null /dev/nsstatedump &&
		nsdump-read --source=module'
	assert_contains "$output" 'ABI mismatch'
}

@test "procfs: an unprivileged reader gets every id, and zeros that it counts" {
	as_nobody nsdump-read --source=procfs --json 2>warnings | rows >seen
	# Ours is the only namespace that it can name. The others still have their pid 1's start,
	# except as seen from a task that entered one.
	awk '{
		for (i = 9; i <= 20; i++)
			if (i != 19 && !(i == 9 && !$2) && !(i == 10 && $2 == 1) && !(i == 11 && $8 == 1))
				$i = 0
		if ($2 && $28 ~ /^guest-/)
			$27 = 0
		print
	}' family >public
	assert_rows public <seen
	assert_matches "$(<warnings)" 'does not show the namespaces of [0-9]+ tasks'
}

@test "procfs: hidepid is noticed" {
	local mode
	local -A told=([1]='does not show [0-9]+ processes' [2]="other users' processes")

	for mode in 1 2; do
		run -0 --separate-stderr unshare --mount sh -c "mount -t proc -o hidepid=$mode proc /proc &&
			setpriv --reuid=65534 --regid=65534 --clear-groups nsdump-read --source=procfs --text"
		assert_matches "$stderr" "${told[$mode]}.*the parent of 1 task"
		assert_matches "$output" ' ppid=[1-9].*name="nsdump-read".* ppid_start_time=0 .*nr_tasks=1'
	done
}

@test "procfs: a reader's time namespace shifts nothing" {
	local before after stamp

	read -r before _ </proc/uptime
	unshare --time --fork --monotonic 5000 --boottime 9000 nsdump-read --source=procfs --json >shifted
	read -r after _ </proc/uptime
	rows shifted | assert_rows family
	stamp=$(sed -En '1s/.*"timestamp":([0-9]+)[0-9]{7},.*"boottime_offset":0,.*/\1/p' shifted)
	((10#${before/./} <= stamp && stamp <= 10#${after/./}))
}

@test "procfs: under the host's /proc, a reader in a container sees what the module shows it" {
	local source init

	load_module
	init=$(awk '$28 == "names" && !$2 { print $1 }' family)
	for source in module procfs; do
		nsenter --pid --target "$init" nsdump-read --source=$source --json |
			rows | grep -v nsdump-read >$source
	done
	assert_equal "$(wc -l <module)" 11
	diff module procfs
}

@test "procfs: a container's /proc, read from outside, is told to be that" {
	local init

	spawn unshare --pid --fork --mount-proc "$WORKLOADS/ids-life" 0 stay >log
	init=/proc/$!/task/$!/children
	wait_until is_ready log
	run -0 --separate-stderr nsenter --mount --target "$(tr -d ' ' <"$init")" \
		nsdump-read --source=procfs --text
	assert_contains "$stderr" '/proc belongs to another PID namespace'
	assert_matches "$output" " tid=1 .* ns_inum=$(sed -n 's/^main.*,\(.*\),.*/\1/p' log) .*nr_tasks=2"
}

@test "procfs: no /proc is an error" {
	run -1 unshare --mount sh -c 'mount -t tmpfs none /proc && nsdump-read --source=procfs'
	assert_contains "$output" '/proc is not mounted'
}
