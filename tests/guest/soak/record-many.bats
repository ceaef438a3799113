#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.1 6.12
# shellcheck disable=SC2154
# Hundreds of brief containers: all are named, and none is kept alive.

load ../../lib/guest
load ../../lib/record

setup_file() {
	prepare_to_record
}

setup() {
	work=$BATS_TEST_TMPDIR
	cd "$work" || return
}

@test "200 containers of 20 ms are named, each from an image that is deleted at once" {
	start_recording
	# shellcheck disable=SC2016
	/run/busybox sh -ec 'for n in $(seq 100); do
		for build in a b; do
			mkdir image
			cp "$1-$build" image/$build
			unshare --pid --mount --fork chroot image /$build 20
			rm -r image
		done
	done' - "$SPIN"
	stop_recording
	assert_equal "$(nsdump namespaces -i capture --json | grep -c '"level": *1,')" 200
	fold_capture
	sed -i 's/^host;pid:[^;]*;/host;/' folded
	assert_named a spin_a
	assert_named b spin_b
}

count_descriptors() {
	local all=("/proc/$recorder/fd/"*)

	descriptors=${#all[@]}
}

count_shared_memory() {
	local name

	while read -r name kilobytes _; do
		[[ $name != Shmem: ]] || break
	done </proc/meminfo
}

# is_back DESCRIPTORS KILOBYTES: a helper or two may have been started, but no container is left.
is_back() {
	count_descriptors
	count_shared_memory
	((descriptors <= $1 + 16 && kilobytes < $2 + 20000))
}

@test "100 containers that each write 20 MB can be removed, and their space returns" {
	local descriptors kilobytes before most=0

	mkdir lower disk merged
	cp /run/busybox lower/
	start_recording -F 99
	count_descriptors
	count_shared_memory
	before=("$descriptors" "$kilobytes")
	for _ in {1..100}; do
		# shellcheck disable=SC2016
		/run/busybox sh -ec 'mount -t tmpfs disk disk
			mkdir disk/upper disk/scratch
			mount -t overlay -o lowerdir=lower,upperdir=disk/upper,workdir=disk/scratch o merged
			unshare --pid --mount --fork chroot merged /busybox fallocate -l 20M /written
			umount merged disk'
		count_descriptors
		most=$((descriptors > most ? descriptors : most))
	done
	wait_until is_back "${before[@]}"
	((most < before[0] + 100)) || fail "from ${before[0]} descriptors to $most"
	stop_recording
}
