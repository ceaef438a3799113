# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# Debian 13's QEMU, unpacked into the cache, for guests whose CPUs run in parallel.

# Keeps the emulator, its firmware, and just the libraries that it loads.
fill_qemu() {
	local dir=$1 root=$1/root libraries=$1/root/usr/lib/x86_64-linux-gnu file

	say "downloading QEMU from Debian 13, once"
	apt_open "$dir/apt" trixie
	apt_unpack_with_needs "$dir/apt" "$root" qemu-system-x86
	install -D "$root/usr/bin/qemu-system-x86_64" "$dir/lib/qemu-system-x86_64"
	cp "$libraries/ld-linux-x86-64.so.2" "$dir/qemu"
	"$dir/qemu" --library-path "$libraries" --list "$dir/lib/qemu-system-x86_64" |
		awk '$1 ~ /^lib/ { print $3 }' | xargs cp -t "$dir/lib"
	mkdir "$dir/firmware"
	for file in "$root"/usr/share/{seabios/bios-256k,qemu/{kvmvapic,linuxboot_dma,pvh}}.bin; do
		cp "$file" "$dir/firmware"
	done
	rm -r "$dir/apt" "$root"
}

# Sets the array "qemu" to its command.
use_newer_qemu() {
	local dir=$cache/qemu-trixie

	cached qemu-trixie fill_qemu
	# shellcheck disable=SC2034
	qemu=("$dir/qemu" --library-path "$dir/lib" "$dir/lib/qemu-system-x86_64" -L "$dir/firmware")
}
