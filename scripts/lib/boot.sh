# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# The two files that QEMU boots, made from one of scripts/kernel's directories.

guest_modules=(virtio_pci virtio_console 9pnet_virtio 9p overlay)

# Unpacking itself takes an emulated kernel seconds. One with a PVH entry point boots unpacked.
unpack_kernel() {
	local kernel=$1 out=$2 sectors offset length unpack

	if grep -q ^CONFIG_ARM64=y "$kernel/build/.config"; then
		cp "$kernel/vmlinuz" "$out"
		return
	fi
	sectors=$(od -An -tu1 -j $((0x1f1)) -N1 "$kernel/vmlinuz")
	read -r offset length < <(od -An -tu4 -j $((0x248)) -N8 "$kernel/vmlinuz")
	case $(grep -E '^CONFIG_(KERNEL_(XZ|ZSTD)|PVH)=y' "$kernel/build/.config" | tr -d '\n') in
	*XZ*PVH*) unpack=xz ;;
	*ZSTD*PVH*) unpack=zstd ;;
	*)
		cp "$kernel/vmlinuz" "$out"
		return
		;;
	esac
	# The payload's last four bytes hold its unpacked size.
	dd if="$kernel/vmlinuz" iflag=skip_bytes,count_bytes bs=1M status=none \
		skip=$(((sectors + 1) * 512 + offset)) count=$((length - 4)) | "$unpack" -d >"$out"
}

# add_module KERNEL ROOT NAME: copies a module after those it needs, unless it is built in.
add_module() {
	local kernel=$1 root=$2 name=$3 file copy=$2/modules/$3.ko needed

	file=$(find "$kernel/modules/" -name "${name//[-_]/[-_]}.ko*" -print -quit)
	[[ -n $file && ! -f $copy ]] || return 0
	case $file in
	*.xz) xz -dc "$file" ;;
	*.zst) zstd -dc "$file" ;;
	*) cat "$file" ;;
	esac >"$copy"
	for needed in $(modinfo -F depends "$copy" | tr , ' '); do
		add_module "$kernel" "$root" "$needed"
	done
	echo "$name" >>"$root/modules/order"
}

# Installing this would replace the machine's own busybox, and so rebuild its initramfs.
fill_busybox() {
	apt_open "$1/apt" bookworm
	apt_unpack "$1/apt" "$1" busybox-static
	rm -rf "$1/apt"
}

fill_boot() {
	local dir=$1 kernel=$2 root=$1/root name

	unpack_kernel "$kernel" "$dir/kernel"
	mkdir -p "$root"/{bin,dev,modules}
	touch "$root/modules/order"
	for name in "${guest_modules[@]}"; do
		add_module "$kernel" "$root" "$name"
	done
	[[ -n $3 ]] || cached busybox fill_busybox
	cp "${3:-$cache/busybox}/bin/busybox" "$root/bin/"
	install -m 755 "$top/scripts/lib/guest-init" "$root/init"
	(cd "$root" && find . | cpio --quiet -o -H newc -R 0:0) >"$dir/initramfs"
	rm -r "$root"
}

# boot_path KERNEL-DIRECTORY ROOT: prints the directory that holds "kernel" and "initramfs".
# ROOT is the guest's own root, or empty if it has this machine's.
boot_path() {
	local name

	name=boot/${1##*/}-$(cat "$1/release" "$top"/scripts/lib/{boot.sh,guest-init} | digest)
	cached "$name" fill_boot "$1" "$2"
	echo "$cache/$name"
}
