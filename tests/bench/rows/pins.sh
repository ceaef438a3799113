# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# How long a volume stays busy from the start of a new program on it, alone and while recording

is_unmounted() {
	/run/busybox umount volume 2>/dev/null
}

# pin LABEL COUNT PROGRAM: runs that many fresh copies of the program, from a volume of their own.
pin() {
	local began n

	mount -t tmpfs none volume
	for ((n = 0; n < $2; n++)); do
		cp "$3" "volume/$n"
	done
	began=$EPOCHREALTIME
	for ((n = 0; n < $2; n++)); do
		"volume/$n" --version >/dev/null
	done
	until is_unmounted; do
		read -r -t 0.001 -u "$never" || true
	done
	figure "$1" "$(compute "($EPOCHREALTIME - $began) * 1000")" ms
}

pin_all() {
	for _ in $(rounds); do
		pin "$1.true" 1 /usr/bin/true
		pin "$1.python" 1 /usr/bin/python3.11
		pin "$1.100-shells" 100 /usr/bin/bash
	done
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
	local name

	need python3.11
	in_guest -- pin_both
	for name in true python 100-shells; do
		target "$name: until umount works, recorded / alone" {recorded,alone}."$name"
	done
}
