# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The containers of the demo and the labs. For use in a guest.

PATH=$PATH:$NSDUMP_BUILD/tests/programs/workloads

# container NAME COMMAND...: runs COMMAND as process 1 of new PID, mount and UTS namespaces.
container() {
	unshare --pid --fork --kill-child --mount-proc --uts \
		bash -c 'echo "$0" >/proc/sys/kernel/hostname && exec "$@"' "$@"
}
export -f container

# Starts "db", and "web" with "sandbox" inside it; each has one busy process.
start_containers() {
	local name

	(
		container db demo-busy database 10 &
		container web bash -c 'container sandbox demo-busy worker 40 &
			exec demo-busy server 20' &
	) </dev/null
	for name in database server worker; do
		until pgrep -x "$name" >/dev/null; do
			sleep 0.1
		done
	done
}
