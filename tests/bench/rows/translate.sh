# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# A translation through libnsdump, among 1,000 and 10,000 threads

# among COUNT: the threads are in a PID namespace of their own, and go with it.
among() {
	local library proc allocations

	# shellcheck disable=SC2016
	unshare --map-root-user --pid --fork --mount-proc bash -c '
		read -r _ < <(exec "$1" "$2")
		for _ in $4; do "$3"; done' - "$WORKLOADS/ids-crowd" "$1" "$BENCH/translate" "$(rounds)" |
		while read -r library proc allocations; do
			figure "$1.library" "$library" ns
			figure "$1.proc" "$proc" ns
			figure "$1.allocations" "$allocations"
		done
}

row() {
	among 1000
	among 10000
	target 'NSpid from /proc / libnsdump, 1,000 threads' 1000.{proc,library} '>=' 200
	target 'NSpid from /proc / libnsdump, 10,000 threads' 10000.{proc,library} '>=' 200
	target 'allocations' 10000.allocations 1 '<=' 0
}
