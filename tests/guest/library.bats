# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.1 6.12
# soak: debug
# bpf: 6.12
# shellcheck disable=SC2016
# libnsdump following the live system, through its example.

load ../lib/guest

@test "a profiler on the host merges the events of a container that is gone" {
	local count=200 container inode profiler events

	[[ $NSDUMP_KERNEL != debug ]] || count=20
	prepare_source
	cd "$BATS_TEST_TMPDIR"
	mkfifo events go
	spawn unshare --pid --fork sh -c 'readlink /proc/self/ns/pid >inode; read -r _ <go
		exec "$0" 0 threads "$1" >log' "$WORKLOADS/ids-life" $count
	container=$!
	wait_until test -s inode
	inode=$(<inode)
	spawn sh -c 'exec "$0" "$1" <events >merged 2>said' "$NSDUMP_BUILD/examples/merge-events" "$inode"
	profiler=$!
	exec {events}>events
	wait_until grep -qs ready said
	echo >go
	wait "$container"

	# Each thread logged its time, its own tid, and its NSpid from the host's /proc as the truth.
	awk -F , '$1 == "thread" { sub(/\./, "", $2); print $2, $3, $7 }' log >&"$events"
	exec {events}>&-
	wait "$profiler"
	assert_equal "$(awk '$3 == $5 && $2 == $6 && $2 != $3' merged | wc -l)" $count
}

@test "a session goes on in the child of a fork, as after daemon()" {
	prepare_source
	run -0 "$NSDUMP_BUILD/tests/programs/compat/forks"
	assert_equal "$output" "$SOURCE"
}
