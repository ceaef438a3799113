#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# soak: 6.1
# Names with the real perf, flatpak, ostree and fuse-overlayfs.

load ../../lib/guest
load ../../lib/symbols

setup() {
	enter_guest_test
	mkdir disk
	mount -t tmpfs disk disk
	export HOME=$PWD/disk
}

cleanup() {
	umount -Rl "$BATS_TEST_TMPDIR/disk"
	leave_guest_test
}

@test "perf names two containers' programs from nsdump symfs, and neither without it" {
	put "$ONE" disk/one/app/x
	put "$TWO" disk/two/app/x
	nsdump record --source=module -o capture --no-samples -- \
		perf record -a -g -F 199 -e cpu-clock --buildid-mmap -N -o perf.data \
		sh -c 'for root in one two; do bwrap --unshare-all --bind disk/$root / /app/x 100; done'
	rm -r disk/one disk/two
	refute_contains "$(perf report --stdio --sort symbol -g none)" _hidden
	assert_contains "$(nsdump symfs -i capture symbols 2>&1)" "several builds had the path /app/x"
	for command in "--buildid-dir $PWD/symbols report" "report --symfs $PWD/symbols"; do
		# shellcheck disable=SC2086
		perf $command --stdio --no-children -g none -F sample,pid,symbol |
			awk '/_hidden/ { print $4, $1 }' | sort >theirs
		nsdump report -i capture --samples perf.data --sort function |
			awk '/_hidden/ { print $NF, $3 }' | sort >ours
		assert_equal "$(cut -d' ' -f1 theirs | paste -sd ' ')" "one_hidden two_hidden"
		diff ours theirs
	done
}

@test "a flatpak with a debug extension" {
	mkdir -p disk/{runtime/usr/bin,runtime/files,app/export,app/files/lib/debug}
	split_debug "$ONE" disk/app/files/bin/packed disk/debug/files/bin/packed.debug
	cp /bin/true disk/runtime/usr/bin/
	printf '[Runtime]\nname=org.example.Platform\n' >disk/runtime/metadata
	printf '[Runtime]\nname=org.example.App.Debug\n[ExtensionOf]\nref=app/org.example.App/x86_64/master\n' \
		>disk/debug/metadata
	cat >disk/app/metadata <<-EOF
		[Application]
		name=org.example.App
		runtime=org.example.Platform/x86_64/master
		command=packed
		[Extension org.example.App.Debug]
		directory=lib/debug
	EOF
	# The runtime's loader cache is made by its own ldconfig.
	put /sbin/ldconfig disk/runtime/usr/bin/ldconfig
	flatpak build-export --runtime disk/repo disk/runtime
	flatpak build-export --runtime --files=files disk/repo disk/debug
	flatpak build-export disk/repo disk/app
	flatpak --user remote-add --no-gpg-verify local "file://$PWD/disk/repo"
	flatpak --user install -y --noninteractive local org.example.App org.example.App.Debug
	mv disk/app disk/debug disk/repo .
	# Its name is read while it runs.
	XDG_RUNTIME_DIR=$PWD/disk record capture -- flatpak --user run org.example.App 300
	assert_matches "$(nsdump list -i capture -o name,runtime,container)" 'packed +flatpak +org.example.App'
	assert_static_named packed capture
}

@test "an OSTree deployment, as a root and by its path" {
	split_debug "$ONE" tree/usr/bin/deployed tree/usr/lib/debug/usr/bin/deployed.debug
	ln tree/usr/bin/deployed tree/usr/bin/direct
	mkdir -p tree/usr/etc tree/usr/lib/modules/1 tree/sysroot disk/sysroot
	echo kernel >tree/usr/lib/modules/1/vmlinuz
	printf 'ID=test\nPRETTY_NAME=Test\n' | tee tree/usr/lib/os-release >tree/usr/etc/os-release
	export OSTREE_SYSROOT_DEBUG=mutable-deployments
	ostree admin init-fs disk/sysroot
	ostree admin --sysroot=disk/sysroot os-init test
	ostree commit --repo=disk/sysroot/ostree/repo --no-xattrs -b test tree
	ostree admin --sysroot=disk/sysroot deploy --os=test test
	rm -r tree
	deployment=$(cd disk && echo sysroot/ostree/deploy/test/deploy/*.0)
	record booted -- bwrap --unshare-all --bind "disk/$deployment" / --bind disk/sysroot /sysroot \
		/usr/bin/deployed 100
	assert_static_named deployed booted
	record by-path -- bwrap --unshare-all --bind disk/sysroot /sysroot "/$deployment/usr/bin/direct" 100
	assert_static_named direct by-path
}

is_unmounted() {
	[[ $(</proc/mounts) != *fuse-overlayfs* ]]
}

@test "podman on fuse-overlayfs, after the container has stopped" {
	export CONTAINERS_STORAGE_CONF=$PWD/storage.conf
	cat >storage.conf <<-EOF
		[storage]
		driver = "overlay"
		runroot = "$PWD/disk/run"
		graphroot = "$PWD/disk/storage"
		[storage.options.overlay]
		mount_program = "/usr/bin/fuse-overlayfs"
	EOF
	split_debug "$ONE" image/app/fused image/usr/lib/debug/app/fused.debug
	tar -C image -cf image.tar .
	rm -r image
	podman import image.tar fused
	record capture -- podman run fused /app/fused 100
	wait_until is_unmounted
	assert_static_named fused capture
}
