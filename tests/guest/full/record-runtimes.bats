#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# soak: 6.1
# shellcheck disable=SC2154
# The real podman and crun. Each container has its own build at /app/spin, and so has the host.
# One recording holds them all, and is read after they and their images are removed.

load ../../lib/guest
load ../../lib/record

work=$BATS_FILE_TMPDIR/work
MS=100

# Its FUSE mount refuses even root from outside.
rootless_podman() {
	HOME=$work/home XDG_RUNTIME_DIR=$work/home as_nobody podman \
		--storage-opt=mount_program=/usr/bin/fuse-overlayfs --storage-opt=ignore_chown_errors=true \
		--storage-driver=overlay "$@"
}

# add_image PODMAN NAME BUILD
add_image() {
	install -D "$SPIN-$3" "$2/app/spin"
	tar -C "$2" -cf "$2.tar" .
	"$1" import --quiet "$2.tar" "$2"
	rm -r "$2" "$2.tar"
}

add_bundle() {
	install -D "$SPIN-b" bundle/rootfs/app/spin
	crun spec --bundle bundle
	jq --arg ms "$MS" '.hostname = "bundled" | .process.terminal = false |
		.process.args = ["/app/spin", $ms] | del(.process.rlimits)' bundle/config.json >config
	mv config bundle/config.json
}

setup_file() {
	mkdir -p "$work" /app
	mount -t tmpfs work "$work"
	cd "$work" || return
	prepare_to_record
	cp "$SPIN-c" /app/spin
	load_stock_module fs/fuse/fuse
	chmod 666 /dev/fuse
	install -d -o 65534 -m 700 home
	add_image podman first a
	add_image podman second b
	add_image rootless_podman third a
	add_bundle
	start_recording -F 499
	podman run --rm --cidfile web.id --name web first /app/spin "$MS"
	podman run --rm --cidfile flat.id --name flat --pid=host second /app/spin "$MS"
	rootless_podman run --rm --cgroups=disabled --hostname mine third /app/spin "$MS"
	crun --cgroup-manager=disabled run --bundle bundle bundled
	podman rmi first second
	rootless_podman rmi third
	rm -r bundle
	stop_recording
	fold_capture
	nsdump list -i capture --json >tasks
}

teardown_file() {
	kill_spawned
	show_kernel_names
	# Rootless podman leaves a process that keeps its user namespace.
	[[ ! -s $work/home/libpod/tmp/pause.pid ]] || kill "$(<"$work/home/libpod/tmp/pause.pid")"
	chmod 600 /dev/fuse
	cd / && umount -l "$work"
	rm -rf /app
}

# tasks FILTER: jq's output for the rows of the capture, without repeats.
tasks() {
	jq -r ".tasks[] | $1" "$work/tasks" | sort -u
}

@test "podman's and crun's containers keep their names after their images are removed" {
	assert_named 'web;spin' spin_a
	assert_named 'flat;spin' spin_b
	assert_named 'bundled;spin' spin_b
}

@test "so does a rootless container on fuse-overlayfs" {
	assert_named 'mine;spin' spin_a
}

@test "a podman container is known by runtime, id and name, with or without a PID namespace" {
	assert_equal "$(tasks 'select(.name == "spin" and .runtime == "podman") |
		"\(.container) \(.container_id) \(.level)"')" \
		"$(printf '%s\n' "flat $(cat "$work/flat.id") 0" "web $(cat "$work/web.id") "{0,1})"
	run -0 --separate-stderr nsdump report -i "$work/capture" --ns flat
	assert_equal "$(grep -oE 'spin_[a-z]' <<<"$output" | sort -u)" spin_b
}

@test "conmon and podman itself are outside their containers" {
	assert_equal "$(tasks 'select(.name == "conmon" or .name == "podman") |
		"\(.name) \(.container)"')" $'conmon null\npodman null'
}
