#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# boot: systemd --systemd
# nsdump.service, as make install leaves it, under the real systemd.

load ../../lib/guest
load ../../lib/record
load ../../lib/record-journal
load ../../lib/stores

journal=/var/lib/nsdump
MODULES=/lib/modules/$(uname -r)
VERSION=$(<"$NSDUMP_TOP/VERSION")

make_() {
	make -s -C "$NSDUMP_TOP" --assume-old=tools O="$NSDUMP_BUILD" "$@"
}

# install_module [VERSION]: one of the same length as ours makes it another release's.
install_module() {
	mkdir -p "$MODULES/updates"
	LC_ALL=C sed "s/version=$VERSION/version=${1:-$VERSION}/" "$NSDUMP_MODULE" \
		>"$MODULES/updates/nsstatedump.ko"
	depmod 2>/dev/null
}

setup_file() {
	systemctl is-system-running --wait || systemctl --failed
	localize_programs
	make_ install
	[[ $(systemctl is-enabled nsdump) == disabled && $(systemctl is-active nsdump) == inactive ]]
}

setup() {
	work=$BATS_TEST_TMPDIR
	cd "$work" || return
	PATH=/usr/local/bin:$PATH
	install_module
	configure --freq 199
}

cleanup() {
	kill_spawned
	said
	systemctl disable --now nsdump nsdump-push 2>&1
	systemctl reset-failed
	unload_module
	rm -rf $journal /var/lib/nsdump-push
}

configure() {
	echo "NSDUMP_OPTIONS=\"$*\"" >/etc/default/nsdump
}

# property NAME
property() {
	systemctl show --value -p "$1" nsdump
}

# What the present or last run has logged.
said() {
	journalctl --sync
	journalctl -q -o cat "_SYSTEMD_INVOCATION_ID=${1:-$(property InvocationID)}"
}

@test "service: once enabled it is ready, and tells of a container that is gone" {
	cp "$NSDUMP_TOP/tools/service/nsdump.default" /etc/default/nsdump
	systemctl enable --now nsdump
	since=$(date +%T)
	mkdir image
	cp "$SPIN-b" image/spin
	cp /run/busybox image/
	run -3 boxed web --bind image / --json-status-fd 7 /busybox sh -c '/spin 1000; exit 3' 7>status
	rm -r image
	pid=$(jq -n 'input["child-pid"]' status)
	wait_until journal_names 'web;spin' spin_b
	mark later
	wait_until has_mark later

	at=$(nsdump log --journal --ns web --json | jq -r 'select(.event == "exit").wall_time' | head -1)
	run -0 nsdump who --journal --at "$(date -d "$at" '+%F %T.%N')" "$pid"
	assert_matches "$output" 'web.*/spin 1000; exit 3|/spin 1000; exit 3.*web'
	run -0 nsdump report --journal --since "$since" --until "$(date -d "$at" +%T.%N)" --ns web
	assert_contains "$output" spin_b
	run -0 nsdump log --journal --failed --since -1h
	assert_matches "$output" "web.*$pid/1.*3"

	assert_equal "$(stat -c '%a %U' $journal) $(property MemoryMax)" "700 root $((1 << 30))"
	assert_equal "$(ps -o ni= -p "$(property MainPID)")" -10
	assert_equal "$(said)" ''
	systemd-analyze verify nsdump.service 2>&1 | { ! grep nsdump; }
	systemd-analyze security --threshold=55 nsdump.service | tail -n 1 | sed 's/^/# /' >&3
}

@test "service: confined, it names the host's, the kernel's, a user's and podman's code" {
	load_stock_module fs/fuse/fuse
	chmod 666 /dev/fuse
	chmod o+x "$BATS_RUN_TMPDIR" .. .
	install -d -o nobody -m 700 home home/{lower,upper,scratch,merged}
	install -o nobody -m 700 "$SPIN-b" home/private
	install -o nobody "$SPIN-c" home/lower/fused
	mkdir image
	cp "$SPIN-b" image/spin
	tar -C image -c . | podman import - image
	spawn "$SPIN-a" 0
	systemctl start nsdump
	wait_until journal_names spin-a spin_a
	kill_spawned
	as_nobody home/private 100
	podman run --rm --name web image /spin 100
	spawn as_nobody unshare -Urm sh -ec 'cd home
		fuse-overlayfs -f -o lowerdir=lower,upperdir=upper,workdir=scratch merged &
		until [ -e merged/fused ]; do sleep 0.1; done; merged/fused 0'
	wait_until journal_names fused spin_c
	wait_until journal_names 'web;spin' spin_b
	assert_named private spin_b
	grep -q ';do_syscall_64' folded
	assert_equal "$(ps -o user= -C nsdump-parser | sort -u | grep -vx nobody)" ''
	assert_equal "$(said)" ''
}

has_waiting_python() {
	nsdump export --journal --event off-cpu --format folded 2>/dev/null | grep -q ';nap \[python:nap.py\]'
}

@test "service: confined, it loads BPF, for Python's frames and time off the CPU" {
	printf '%s\n' 'import time' 'def nap(): time.sleep(0.1)' 'while True: nap()' >nap.py
	configure --off-cpu
	spawn /usr/bin/python3 -S nap.py
	systemctl start nsdump
	wait_until has_waiting_python
	assert_equal "$(said)" ''
}

volume_is_gone() {
	[[ ! -d /sys/fs/ext4/${loop##*/} ]]
}

@test "service: a volume from before its start goes with its umount, even below a private mount" {
	load_stock_module drivers/block/loop
	load_ext4
	mkdir content private
	cp "$SPIN-a" content/
	mkfs.ext4 -q -d content disk 16M
	loop=$(losetup --find --show disk)
	mount --make-private -t tmpfs private private
	mount --mkdir "$loop" private/volume
	systemctl start nsdump
	private/volume/spin-a 100
	wait_until journal_names spin-a spin_a
	wait_until umount private/volume
	wait_until volume_is_gone
	losetup -d "$loop"
	umount private
}

@test "service: a restart loads a replaced module, and leaves the same one as it is" {
	local next=${VERSION//[0-9]/9}

	modprobe nsstatedump holding=0
	systemctl start nsdump
	assert_equal "$(</sys/module/nsstatedump/parameters/holding)" N
	install_module "$next"
	spawn nsdump-read --source=module --follow >followed
	wait_until test -s followed
	systemctl restart nsdump
	assert_contains "$(said)" 'the loaded module is in use'
	assert_equal "$(</sys/module/nsstatedump/version)" "$VERSION"
	kill_spawned
	systemctl restart nsdump
	assert_equal "$(</sys/module/nsstatedump/version) $(said)" "$next "
	mark upgraded
	wait_until has_mark upgraded
}

@test "service: it keeps a module that insmod loaded, and runs where none can be loaded" {
	rm "$MODULES/updates/nsstatedump.ko"
	depmod 2>/dev/null
	load_module
	systemctl start nsdump
	read_info
	assert_equal "${info[source]} $(said)" 'module '
	systemctl stop nsdump
	unload_module
	systemctl start nsdump
	assert_contains "$(said)" 'the module is not installed'
	install_module
	sed -i 's/vermagic=./vermagic=0/; s/module_layout/module_absent/' "$MODULES/updates/nsstatedump.ko"
	systemctl restart nsdump
	assert_matches "$(said)" 'the module cannot be loaded.*using BPF'
	refute_contains "$(said)" 'kprobe'
	spawn "$SPIN-a" 0
	wait_until journal_names spin-a spin_a
	read_info --since end-0.5s
	assert_equal "${info[source]}" bpf
}

has_restarted() {
	[[ $(property NRestarts) == "$1" && $(property SubState) == running ]]
}

@test "service: it comes back when the recorder or its writer is killed, and keeps its group" {
	configure --group nogroup
	systemctl start nsdump
	mark first
	wait_until has_mark first
	kill -KILL "$(property MainPID)"
	wait_until has_restarted 1
	mark second
	wait_until has_mark second
	kill -KILL "$(pgrep -P "$(property MainPID)" -x nsdump-writer)"
	wait_until has_restarted 2
	mark third
	wait_until has_mark third
	assert_marks first second
	assert_equal "$(grep -c 'nothing was recorded from' warnings)" 2
	assert_contains "$(as_nobody nsdump log --journal 2>&1)" mark-third
}

@test "service: wrong options are told once, and not tried again" {
	configure --keep never
	run ! systemctl start nsdump
	assert_contains "$(said)" '--keep takes a time'
	assert_equal "$(property SubState) $(property NRestarts)" 'failed 0'
}

@test "service: it stops by itself when told to, with every sample in the journal" {
	systemctl start nsdump
	run=$(property InvocationID)
	spawn "$SPIN-a" 0
	wait_until journal_names spin-a spin_a
	mark last
	began=${EPOCHREALTIME/./}
	systemctl stop nsdump
	echo "# stopping took $(((${EPOCHREALTIME/./} - began) / 1000)) ms" >&3
	kill_spawned
	assert_equal "$(property Result) $(property SubState)" 'success dead'
	[[ $(said "$run") =~ ([0-9]+)\ samples,.*\ 0\ lost ]]
	recorded=${BASH_REMATCH[1]}
	assert_whole
	assert_marks last
}

@test "service: make uninstall stops it, and leaves the journal and the edited options" {
	systemctl enable --now nsdump
	make_ uninstall
	run -1 pgrep nsdump
	assert_equal "$(find /etc/default /etc/systemd /usr/local/{bin,libexec,lib/systemd} -name '*nsdump*')" \
		/etc/default/nsdump
	[[ -f $journal/nsdump-journal ]]
	make_ install
}

@test "service: nsdump-push needs a URL, and then follows the journal with no capability" {
	systemctl start nsdump-push || true
	wait_until systemctl is-failed -q nsdump-push
	start_store
	install -m 600 <(echo token) /etc/nsdump-token
	echo "NSDUMP_PUSH_OPTIONS=\"--otlp $URL --interval 2s --auth /etc/nsdump-token\"" >/etc/default/nsdump-push
	systemctl start nsdump nsdump-push
	spawn "$SPIN-b" 0
	wait_until grep -q '"main", .*"spin_b"' store/rows
	assert_matches "$(<"/proc/$(systemctl show --value -p MainPID nsdump-push)/status")" 'CapPrm:.0{16}'
	systemctl stop nsdump-push
	assert_equal "$(systemctl show --value -p Result nsdump-push)" success
	assert_equal "$(jq .samples /var/lib/nsdump-push/*.json)" "$(rows total)"
	assert_equal "$(requests 'map(.headers.Authorization) | unique[]')$(<store/violations)" 'Bearer token'
}
