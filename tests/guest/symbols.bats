#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# soak: 6.1 debug
# Names of real containers' frames: from the capture, and from their mounts after they have gone.

load ../lib/guest
load ../lib/symbols

setup() {
	enter_guest_test
	mkdir disk
	mount -t tmpfs disk disk
}

cleanup() {
	umount -R "$BATS_TEST_TMPDIR/disk"
	leave_guest_test
}

@test "a stripped program whose debug file is only in its container, in three layouts" {
	id=$(build_id "$ONE")
	deployment=disk/sysroot/ostree/deploy/os/deploy/0123.0
	split_debug "$ONE" stripped x.debug
	# Each has a build id of its own, so that none is named from another's files.
	python3 - "$id" "$deployment" <<-'EOF'
		import os, sys
		old, root = bytes.fromhex(sys.argv[1]), sys.argv[2]
		for n, (program, debug) in enumerate([
		    ("disk/lower/app/layered", "disk/middle/usr/lib/debug/app/x.debug"),
		    ("disk/app/bin/bound", f"disk/runtime/lib/debug/.build-id/01/{sys.argv[1][2:]}.debug"),
		    (f"{root}/usr/bin/deployed", f"{root}/usr/lib/debug/usr/bin/x.debug"),
		]):
		    for source, target in ("stripped", program), ("x.debug", debug):
		        os.makedirs(os.path.dirname(target), exist_ok=True)
		        open(target, "wb").write(open(source, "rb").read().replace(old, bytes([n]) + old[1:]))
		        os.chmod(target, 0o755)
	EOF
	mkdir disk/{upper,work,merged}
	cat >run <<-EOF
		unshare -m sh -c 'mount -t overlay overlay disk/merged \
			-o lowerdir=$PWD/disk/middle:$PWD/disk/lower,upperdir=$PWD/disk/upper,workdir=$PWD/disk/work &&
			bwrap --unshare-all --bind disk/merged / /app/layered 100' &
		bwrap --unshare-all --ro-bind disk/app /app --ro-bind disk/runtime /usr /app/bin/bound 100 &
		bwrap --unshare-all --bind $deployment / --bind disk/sysroot /sysroot /usr/bin/deployed 100 &
		wait
	EOF
	record capture -- sh run
	for task in layered bound deployed; do
		assert_static_named $task capture
	done

	# A real whiteout hides the debug file, and a real opaque directory the program.
	mkdir -p disk/upper/usr/lib/debug/app
	mknod disk/upper/usr/lib/debug/app/x.debug c 0 0
	assert_mostly nsdump.data layered ';layered.0x[0-9a-f]+ '
	rm -r disk/upper/usr
	mkdir disk/middle/app
	python3 -c 'import os; os.setxattr("disk/middle/app", "trusted.overlay.opaque", b"y")'
	assert_mostly nsdump.data layered 'unknown in layered. '
	assert_contains "$(<summary)" "ended before it was copied"
}

@test "a C++ program without frame pointers is unwound after its container has gone" {
	cp "$BUILT/shapes" disk/
	record capture --call-graph dwarf,16384 -- \
		bwrap --unshare-all --ro-bind / / --bind disk /mnt /mnt/shapes 100
	rm disk/shapes
	assert_mostly capture shapes "$SHAPES_STACK"
}

@test "node's JIT code, after its container and its /tmp have gone" {
	echo "0 7fffffffffff stale" >/tmp/perf-1.map
	record capture -- bwrap --unshare-all --as-pid-1 --ro-bind / / --tmpfs /tmp --dev /dev \
		--proc /proc --chdir /tmp --file 0 /tmp/hot.js \
		node --perf-basic-prof --no-turbo-inlining hot.js <"$NSDUMP_TOP/tests/programs/symbols/hot.js"
	rm /tmp/perf-1.map
	nsdump export -i capture --format folded >stacks
	refute_contains "$(<stacks)" stale
	early=$(count_samples node 'hotEarly[^;]*$')
	late=$(count_samples node 'hotLate[^;]*$')
	unnamed=$(count_samples node 'unknown in jit. ')
	((early >= 50 && late >= 50 && unnamed * 100 <= early + late)) ||
		fail "$early early, $late late and $unnamed unnamed"
}
