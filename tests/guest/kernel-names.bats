#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 5.10 6.1 6.12 newest arm64 arm64-6.1
# shellcheck disable=SC2154,SC2016
# The names of kernel functions, from the module and without it. /proc/kallsyms is the oracle.

load ../lib/guest
load ../lib/record

RESTRICT=/proc/sys/kernel/kptr_restrict

setup_file() {
	export LIST=$BATS_FILE_TMPDIR/kallsyms
	load_module
	/run/busybox cat /proc/kallsyms >"$LIST"
}

setup() {
	work=$BATS_TEST_TMPDIR
	restrict=$(<$RESTRICT)
	cd "$work" || return
}

cleanup() {
	echo "$restrict" >$RESTRICT
	! grep -q /proc/kallsyms /proc/mounts || /run/busybox umount -l /proc/kallsyms
}

ask() {
	"$WORKLOADS/device-symbol"
}

read_zeros() {
	/run/busybox dd if=/dev/zero of=/dev/null bs=1M count=1000 2>/dev/null
}

# Leaves in `saved` the capture's kernel functions, as "ADDRESS NAME".
list_saved() {
	nsdump-read -i capture --text |
		sed -n 's/.* nsdump_kernel_symbol .*start=0x\([0-9a-f]*\) .* name="\([^"]*\)".*/\1 \2/p' >saved
}

# Prints the recorder's helper that has /proc/kallsyms open.
kallsyms_reader() {
	local pid

	for pid in $(<"/proc/$recorder/task/$recorder/children"); do
		[[ $(/run/busybox ls -l "/proc/$pid/fd" 2>&1) != */proc/kallsyms* ]] || {
			echo "$pid"
			return
		}
	done
	return 1
}

has_other_reader() {
	local pid

	pid=$(kallsyms_reader) && [[ $pid != "$1" ]]
}

@test "kernel names: a function has the name, start, size and module of /proc/kallsyms" {
	local start next _

	# What follows _etext or _sinittext is listed, but was freed after the boot.
	grep -E ' [tT] (vfs_|tcp_|ksys_|schedule|nsd_|_etext$|_sinittext$)' "$LIST" |
		awk '$3 ~ /^_(e|sinit)text$/ { freed = 1 } !freed || $4' >wanted
	ask <wanted >got
	(($(wc -l <got) > 300))
	assert_contains "$(grep ' nsd_ioctl ' got)" ' [nsstatedump]'
	cut -d ' ' -f 1 wanted | grep -Ff - "$LIST" >aliases
	run -0 awk 'NR == FNR { known[$1 " " $3 " " ($4 ? $4 : "[]")]; next }
		$1 != $2 || !($2 " " $4 " " $5 in known)' aliases got
	assert_equal "$output" ""

	{ read -r start _ && read -r next _; } < <(grep -A 1 ' T vfs_read$' "$LIST")
	assert_matches "$(printf '%x\n' $((0x$next - 1)) | ask)" " $start $((0x$next - 0x$start)) vfs_read "
}

@test "kernel names: data, padding and unused addresses have none" {
	grep -E ' (init_task|jiffies|linux_banner|_etext|__pfx_vfs_.*)$| [bdr] .*\[nsstatedump' "$LIST" >wanted
	# On arm64 the module cannot tell data from code. What the kernel freed after the boot it can.
	[[ $NSDUMP_KERNEL != arm64* ]] || grep -E ' (_etext|start_kernel)$' "$LIST" >wanted
	printf '%s\n' 0 400000 8000000000000000 ffffffffffffffff >>wanted
	ask <wanted >got
	assert_equal "$(cut -d ' ' -f 2- got | sort -u)" "0000000000000000 0 - []"
}

@test "kernel names: they are refused without CAP_SYSLOG, and by kptr_restrict" {
	grep ' T vfs_read$' "$LIST" >wanted
	for level in 0 1; do
		echo $level >$RESTRICT
		assert_contains "$(ask <wanted)" vfs_read
		run -1 setpriv --bounding-set -syslog "$WORKLOADS/device-symbol" <wanted
		assert_contains "$output" "NSD_IOC_SYMBOL: Operation not permitted"
	done
	echo 2 >$RESTRICT
	run -1 ask <wanted
	assert_contains "$output" "NSD_IOC_SYMBOL: Operation not permitted"
}

@test "kernel names: a recording has them without reading the list, also of a module loaded meanwhile" {
	# With only this much of the list, the names can come from nowhere but the module.
	head -n 100 "$LIST" >first-lines
	/run/busybox mount --bind first-lines /proc/kallsyms
	start_recording -F 499 --call-graph fp
	read_zeros
	load_stock_module drivers/block/loop
	/run/busybox truncate -s 8M disk
	/run/busybox losetup /dev/loop0 disk
	/run/busybox dd if=/dev/loop0 of=/dev/null bs=512 iflag=direct count=4000
	/run/busybox losetup -d /dev/loop0
	stop_recording
	/run/busybox umount /proc/kallsyms
	fold_capture
	assert_matches "$(grep '^host;[a-z]*;.*read_zero' folded)" ';vfs_read;read_zero'
	assert_matches "$(<folded)" ';loop_(add|process_work|queue_work)'
	list_saved
	(($(wc -l <saved) > 20))
	# A module's first function can be sampled, but leaves the list once it has run.
	sed -Ei '/ (loop_init|init_module)$/d' saved
	cut -d ' ' -f 1 saved | grep -Ff - /proc/kallsyms >listed
	run -0 awk 'NR == FNR { known[$1 " " $3]; next } !($0 in known)' listed saved
	assert_equal "$output" ""
}

@test "kernel names: hiding /proc/kallsyms hides them, although the module could tell" {
	hide_kernel_names
	start_recording --call-graph fp
	read_zeros
	stop_recording
	assert_contains "$(<messages)" "kernel functions are not named"
	list_saved
	assert_equal "$(<saved)" ""
}

@test "kernel names: without the module, a helper that is killed or slow does not lose them" {
	local first list

	mkfifo slow
	/run/busybox mount --bind slow /proc/kallsyms
	RECORD_SOURCE=procfs start_recording --call-graph fp
	exec {list}<>slow
	read_zeros
	wait_until kallsyms_reader
	first=$(kallsyms_reader)
	kill -KILL "$first"
	wait_until has_other_reader "$first"
	: >stop
	# Longer than any other helper may be idle at the end.
	pause 5
	grep -A 1 ' read_zero$' "$LIST" >&"$list"
	exec {list}>&-
	wait "$recorder"
	fold_capture
	assert_contains "$(<folded)" ';read_zero'
}
