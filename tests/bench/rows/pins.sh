# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# How long a volume stays busy after a program on it has ended, when the recorder has yet to copy it

is_unmounted() {
	/run/busybox umount volume 2>/dev/null
}

# pin LABEL PROGRAM ARG...: runs a fresh copy of the program from a volume of its own.
pin() {
	local ended

	mount -t tmpfs none volume
	cp "$2" volume/program
	printf %s "$RANDOM" >>volume/program
	volume/program "${@:3}" >/dev/null
	ended=$EPOCHREALTIME
	until is_unmounted; do
		read -r -t 0.001 -u "$never" || true
	done
	figure "$1" "$(compute "($EPOCHREALTIME - $ended) * 1000")" ms
	longest=$(compute "($longest > $(latest "$1") ? $longest : $(latest "$1"))")
}

pin_all() {
	local longest=0

	for _ in $(rounds); do
		pin "$1.small" /usr/bin/true
		pin "$1.large" /usr/bin/python3.11 --version
	done
	figure "$1.longest" "$longest" ms
}

pin_both() {
	local recorder never

	keep_in_memory true python3.11 mount cp awk
	exec {never}<> <(:)
	mkdir volume
	pin_all alone
	nsdump record --source=module -o capture --ready-file ready 2>log &
	recorder=$!
	until [[ -e ready ]]; do
		sleep 0.1
	done
	sleep 3
	pin_all recorded
	kill "$recorder"
	wait "$recorder"
}

row() {
	need python3.11
	ROUNDS=${ROUNDS:-20} in_guest --icount -- pin_both
	target 'the longest wait for umount, in ms' recorded.longest 1
}
