#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Finding a file that the capture does not hold. The two programs have one layout and other names,
# so using the wrong one shows.

load ../lib/common
load ../lib/symbols

UNKNOWN="[unknown in x]"

setup() {
	begin
	rec task pid=7 vpid=1 mnt_ns=2
	echo "1 0 8:1 / / rw - ext4 /dev/sda1 rw" >host-mounts
	: >mounts
	: >flatpak
}

# runs FIELD...: the container runs the first program, and is sampled in it.
runs() {
	map_code 7 "$ONE" "$@"
	sample 7 "$(address "$ONE" one_hidden)"
}

# The container's view is what the files mounts, host-mounts and flatpak say.
has_view() {
	rec save file_id=90 kind=3 from=host-mounts
	rec save file_id=91 kind=3 from=mounts
	rec save file_id=92 kind=4 from=flatpak
	rec process pid=0 mnt_ns=1 mountinfo_id=90 root=/
	rec process pid=7 mnt_ns=2 mountinfo_id=91 flatpak_info_id=92 root=/ "$@"
}

overlay() {
	mkdir -p upper middle lower
	echo "2 1 0:50 / / rw - overlay overlay rw,lowerdir=$PWD/middle:$PWD/lower,upperdir=$PWD/upper,workdir=$PWD/w" >mounts
	has_view
}

@test "--binaries picks by build id, whatever the name" {
	put "$TWO" bin/x
	runs "build_id=$(build_id "$ONE")"
	assert_equal "$(leaves --binaries bin)" "$UNKNOWN"
	assert_contains "$(<summary)" "$(build_id "$ONE")"
	put "$ONE" "bin/deep/er/any name"
	assert_equal "$(leaves --binaries bin)" one_hidden
	assert_equal "$(file_fact unverified --binaries bin)" false
}

@test "a debug file alone is enough" {
	mkdir bin
	objcopy --only-keep-debug "$ONE" bin/x.debug
	runs "build_id=$(build_id "$ONE")"
	assert_equal "$(leaves --binaries bin)" one_hidden
}

@test "--symfs never gives another build, and marks a file that has no build id to check" {
	put "$TWO" root/app/x
	runs "build_id=$(build_id "$ONE")"
	assert_equal "$(file_fact miss --symfs root)" other_build
	begin
	rec task pid=7 vpid=1 mnt_ns=2
	put "$ONE" root/app/x
	runs
	assert_equal "$(leaves --symfs root)" one_hidden
	assert_contains "$(<summary)" "Unverified"
	assert_contains "$(nsdump report --symfs root)" "x (unverified)"
	assert_equal "$(leaves --symfs root --verified-only)" "$UNKNOWN"
}

@test "--symfs is not used for a path that two containers have, until --ns picks one" {
	put "$ONE" root/app/x
	runs inode=11
	rec task pid=8 vpid=1 mnt_ns=3
	map_code 8 "$TWO" inode=12
	sample 8 "$(address "$TWO" two_hidden)"
	assert_equal "$(leaves --symfs root)" "$UNKNOWN $UNKNOWN"
	assert_equal "$(leaves --symfs root --ns id:2)" one_hidden
}

@test "perf's build-id cache" {
	perf buildid-cache --add "$ONE"
	runs "build_id=$(build_id "$ONE")"
	assert_equal "$(leaves)" one_hidden
	mv .debug elsewhere
	assert_equal "$(leaves)" "$UNKNOWN"
	assert_equal "$(leaves --buildid-dir elsewhere)" one_hidden
}

@test "debuginfod is asked only on request, and its answer is checked" {
	id=$(build_id "$ONE")
	put "$ONE" "server/buildid/$id/executable"
	runs "build_id=$id"
	export DEBUGINFOD_URLS=file://$PWD/server DEBUGINFOD_CACHE_PATH=$PWD/cache
	assert_equal "$(leaves)" "$UNKNOWN"
	[[ ! -e cache ]]
	assert_equal "$(leaves --debuginfod)" one_hidden
	rm -rf cache
	put "$TWO" "server/buildid/$id/executable"
	assert_equal "$(file_fact miss --debuginfod)" other_build
	DEBUGINFOD_URLS='' run -1 nsdump report --debuginfod
	assert_contains "$output" "set DEBUGINFOD_URLS"
}

@test "the host's file serves the host's process, and never a container's" {
	put "$TWO" x
	identity=("path=$PWD/x" "inode=$(stat -c %i x)" "device=$(stat -c %d x)")
	runs "${identity[@]}"
	rec task pid=8 name=outside
	map_code 8 "$TWO" "${identity[@]}"
	sample 8 "$(address "$TWO" two_hidden)"
	assert_equal "$(leaves)" "two_hidden $UNKNOWN"
	touch -d '1 hour' x
	assert_equal "$(leaves)" "$UNKNOWN $UNKNOWN"
	put "$ONE" y && mv y x
	assert_equal "$(leaves)" "$UNKNOWN $UNKNOWN"
}

@test "a build id that perf read from the host's file is not taken for the container's" {
	put "$TWO" x
	runs "path=$PWD/x" inode=1 flags=4 "build_id=$(build_id "$TWO")"
	assert_equal "$(leaves)" "$UNKNOWN"
}

@test "a file that was rewritten is not looked up by its path" {
	overlay
	put "$TWO" lower/app/x
	runs file_id=1
	rec file file_id=1 kind=1 miss=2 "build_id=$(build_id "$TWO")"
	assert_equal "$(leaves)" "$UNKNOWN"
	assert_contains "$(<summary)" "rewritten"
}

@test "what the recorder knew of size and time must agree" {
	overlay
	put "$ONE" lower/app/x
	runs file_id=1
	rec file file_id=1 kind=1 miss=8 "size=$(stat -c %s "$ONE")" mtime=5000000000
	assert_equal "$(leaves)" "$UNKNOWN"
	touch -d @5 lower/app/x
	assert_equal "$(leaves)" one_hidden
}

@test "overlay layers count in order, with whiteouts and opaque directories" {
	overlay
	runs
	put "$ONE" lower/app/x
	assert_equal "$(leaves)" one_hidden
	assert_equal "$(file_fact unverified)" true
	put "$TWO" lower/app/x
	put "$ONE" middle/app/x
	assert_equal "$(leaves)" one_hidden
	mv middle/app/x middle/app/.wh.x
	assert_equal "$(leaves)" "$UNKNOWN"
	mv middle/app/.wh.x middle/app/.wh..wh..opq
	assert_equal "$(leaves)" "$UNKNOWN"
	put "$ONE" upper/app/x
	assert_equal "$(leaves)" one_hidden
	rm -r upper middle/app
	assert_equal "$(leaves)" "$UNKNOWN"
}

@test "links resolve across layers, and never on the host" {
	overlay
	runs
	put "$TWO" outside/x
	ln -s "$PWD/outside" middle/app
	assert_equal "$(leaves)" "$UNKNOWN"
	ln -sfn ../outside middle/app
	assert_equal "$(leaves)" "$UNKNOWN"
	ln -sfn app middle/app
	assert_equal "$(leaves)" "$UNKNOWN"
	put "$ONE" lower/opt/x
	ln -sfn /../opt middle/app
	assert_equal "$(leaves)" one_hidden
}

@test "a bind mount, of a name with a space, hides what is under it" {
	overlay
	put "$TWO" lower/app/x
	printf '%s\n' "3 2 8:2 /@home/my\\040app /app rw - btrfs /dev/sda2 rw" >>mounts
	runs
	assert_equal "$(leaves)" "$UNKNOWN"
	echo "4 1 8:2 /@home $PWD/home rw - btrfs /dev/sda2 rw" >>host-mounts
	put "$ONE" "home/my app/x"
	assert_equal "$(leaves)" one_hidden
}

@test "podman's storage gives the layers that fuse-overlayfs does not list" {
	printf -v id 'c%063d' 0
	printf -v top 'a%063d' 0
	printf -v middle 'b%063d' 0
	printf -v bottom 'd%063d' 0
	storage=.local/share/containers/storage
	mkdir -p $storage/overlay-{containers,layers} "$storage/overlay/$top/diff"
	echo "[{\"id\": \"$id\", \"layer\": \"$top\"}]" >$storage/overlay-containers/containers.json
	echo "[{\"id\": \"$bottom\"}, {\"id\": \"$top\", \"parent\": \"$middle\"},
		{\"id\": \"$middle\", \"parent\": \"$bottom\"}]" >$storage/overlay-layers/layers.json
	put "$ONE" "$storage/overlay/$middle/diff/app/x"
	put "$TWO" "$storage/overlay/$bottom/diff/app/x"
	echo "2 1 0:50 / / rw - fuse.fuse-overlayfs fuse-overlayfs rw,user_id=0" >mounts
	has_view "cgroup=/user.slice/libpod-$id.scope/container"
	runs
	assert_equal "$(leaves)" one_hidden
	echo "[{" >$storage/overlay-containers/containers.json
	assert_equal "$(leaves)" "$UNKNOWN"
}

@test "flatpak's /app and its debug files" {
	split_debug "$ONE" deployed/files/x deployed/files/lib/debug/x.debug
	printf '[Application]\nname=a.b\n\n[Instance]\napp-path=%s\n' "$PWD/deployed/files" >flatpak
	has_view
	runs "build_id=$(build_id "$ONE")"
	assert_equal "$(leaves)" one_hidden
	mv deployed/files deployed/other
	sed -i 's/files$/other/' flatpak
	assert_equal "$(leaves)" "$UNKNOWN"
}

@test "a root in an OSTree deployment" {
	deployment=/ostree/deploy/os/deploy/abc.0
	split_debug "$ONE" "sysroot$deployment/usr/bin/x" "sysroot$deployment/usr/lib/debug/usr/bin/x.debug"
	echo "4 1 8:3 / $PWD/sysroot rw - xfs /dev/sda3 rw" >>host-mounts
	echo "2 1 8:3 $deployment / rw - xfs /dev/sda3 rw" >mounts
	has_view
	runs "build_id=$(build_id "$ONE")" "path=/sysroot$deployment/usr/bin/x"
	assert_equal "$(leaves)" one_hidden
}

@test "a root from chroot" {
	put "$ONE" jail/app/x
	has_view "root=$PWD/jail"
	runs
	assert_equal "$(leaves)" one_hidden
}

@test "a capture from another machine is not read against this one's paths" {
	begin hostname=elsewhere.example
	rec task pid=7 vpid=1 mnt_ns=2
	overlay
	put "$TWO" lower/app/x
	runs
	assert_equal "$(leaves)" "$UNKNOWN"
}

@test "a JIT map is found by the inner pid in the inner /tmp, unless it is stale" {
	overlay
	rec map pid=7 start=0x1000 length=0x1000 path=//anon
	sample 7 0x1010
	mkdir upper/tmp
	echo "1000 20 by host pid" >upper/tmp/perf-7.map
	echo "1000 20 by inner pid" >upper/tmp/perf-1.map
	touch -d '1 minute' upper/tmp/*
	assert_equal "$(leaves)" "by inner pid"
	touch -d '1 hour ago' upper/tmp/*
	assert_equal "$(leaves)" "[unknown in jit]"
	assert_contains "$(<summary)" "that of another process"
}

@test "a directory that is not there is an error" {
	finish
	for option in --binaries --symfs --buildid-dir --kallsyms; do
		run -1 nsdump report $option nowhere
		assert_contains "$output" "$option nowhere: No such file"
	done
}
