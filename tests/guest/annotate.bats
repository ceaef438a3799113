# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.1 6.12
# soak: debug
# nsdump annotate on the running system, with no capture.

load ../lib/guest

setup() {
	load_module
	cd "$BATS_TEST_TMPDIR" || return
}

has_lines() {
	(($(wc -l <"$2") == $1))
}

@test "rows from containers that are already gone join as they come through a pipe" {
	local annotator rows

	mkfifo pipe
	exec {rows}<>pipe
	spawn nsdump annotate --source=module --from-field ns --id tid --time time pipe >joined
	annotator=$!
	echo time,ns,tid,truth >&"$rows"
	wait_until has_lines 1 joined
	# Each is pid 1 of a namespace whose inode the next may take. The host's /proc has its host id.
	for _ in 1 2 3 4; do
		unshare -pf bash -c 'read -r truth _ </proc/self/stat
			echo "$EPOCHREALTIME,$(/run/busybox readlink /proc/self/ns/pid),$$,$truth"' >&"$rows"
	done
	wait_until has_lines 5 joined
	kill -INT "$annotator"
	wait "$annotator"
	exec {rows}>&-

	run -0 awk -F, 'NR > 1 { print $3, ($4 == $5), $7, $NF }' joined
	assert_equal "$output" $'1 1 bash ok\n1 1 bash ok\n1 1 bash ok\n1 1 bash ok'
}
