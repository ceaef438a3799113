# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# For guest tests of the recorder; load it after guest.bash. $work is a folder of the caller's.

# With --icount, the guest's clock can make a short wait look long.
WAIT_TIMEOUT=900
BATS_TEST_TIMEOUT=2400

# Builds of tests/programs/record/spin.c: spin-X spends its time in spin_X().
PROGRAMS=${LOCAL_PROGRAMS:-$NSDUMP_BUILD/tests/programs/record}
SPIN=$PROGRAMS/spin

# With --icount the clock races ahead while the guest waits for a file of the host's, which the
# recorder would take for a file system that does not answer.
localize_programs() {
	export LOCAL_PROGRAMS=/tmp/record-programs
	cp -r "$PROGRAMS" "$LOCAL_PROGRAMS"
	cp "$WORKLOADS/record-jit" "$LOCAL_PROGRAMS"
	SPIN=$LOCAL_PROGRAMS/spin JIT=$LOCAL_PROGRAMS/record-jit
	/run/busybox cat "$NSDUMP_BUILD/bin/nsdump" /usr/bin/{bwrap,touch} \
		/usr/lib/*/lib{c.so.6,elf.so.1,lz4.so.1,lzma.so.5,z.so.1,zstd.so.1} >/dev/null
}

# load_stock_module PATH...: the guest kernel's own, such as fs/fuse/fuse.
load_stock_module() {
	local path

	for path; do
		[[ -d /sys/module/${path##*/} ]] || insmod "${NSDUMP_KDIR%/*}/modules/kernel/$path".ko*
	done
}

# Under emulation /proc/kallsyms takes seconds to read, at the end of every recording.
hide_kernel_names() {
	/run/busybox mount --bind /dev/null /proc/kallsyms
}

show_kernel_names() {
	[[ ! -c /proc/kallsyms ]] || /run/busybox umount /proc/kallsyms
}

# A file that defines its own calls show_kernel_names there too.
teardown_file() {
	show_kernel_names
}

# For setup_file.
prepare_to_record() {
	load_module
	hide_kernel_names
	localize_programs
}

is_ready() {
	[[ -e $work/ready ]] || ! kill -0 "$recorder" 2>/dev/null
}

# start_recording [OPTION...]: into $work/capture, as $recorder. Returns once it is sampling.
start_recording() {
	rm -f "$work/ready" "$work/stop"
	mkfifo "$work/stop"
	spawn nsdump record "--source=${RECORD_SOURCE:-module}" -o "$work/capture" --ready-file "$work/ready" "$@" \
		-- /run/busybox cat "$work/stop" 2>"$work/messages"
	recorder=$!
	wait_until is_ready
	[[ -e $work/ready ]] || fail "the recorder did not start: $(<"$work/messages")"
}

# Ends its command. Unlike after a signal, it then takes all the time that it needs.
stop_recording() {
	: >"$work/stop"
	wait "$recorder" || fail "the recorder failed: $(<"$work/messages")"
}

# fold_capture [OPTION...]: the capture's stacks, into $work/folded.
# shellcheck disable=SC2120
fold_capture() {
	nsdump export -i "$work/capture" --format folded "$@" >"$work/folded" 2>"$work/fold-messages" ||
		fail "$(<"$work/fold-messages")"
}

# boxed NAME [BWRAP-OPTION...] COMMAND...: in a container with that host name and an empty root.
boxed() {
	bwrap --unshare-all --die-with-parent --as-pid-1 --hostname "$@"
}

# tally PLACE FUNCTION: sets $right, $wrong, $unnamed and $total from the stacks that start with
# "host;PLACE;" and end in user space. Any spin_* or jit_* function but FUNCTION is wrong.
tally() {
	read -r right wrong unnamed total < <(
		/run/busybox awk -v "place=host;$1;" -v "wanted=$2" '
		index($0, place) == 1 && $0 !~ /\[unknown in kernel/ {
			count = $NF
			sub(/ [0-9]+$/, "")
			leaf = frames[split($0, frames, ";")]
			total += count
			if (leaf == wanted) right += count
			else if (leaf ~ /^(spin|jit)_/) wrong += count
			else if (leaf ~ /^\[unknown|\+0x[0-9a-f]+$/) unnamed += count
		} END { print right + 0, wrong + 0, unnamed + 0, total + 0 }' "$work/folded"
	)
}

# is_named PLACE FUNCTION: for waiting until the capture, as it is now, has the names.
is_named() {
	fold_capture && tally "$@" && ((right >= 5))
}

explain_tally() {
	fail "$1: $right in $2, $wrong wrong and $unnamed unnamed of $total" \
		$'\n'"$(grep -F "host;$1;" "$work/folded" | grep -v 'in kernel' | head -n 8)" \
		$'\n'"$(<"$work/messages")"
}

# assert_named PLACE FUNCTION: 99% of its samples in user space have a name, and none a wrong one.
assert_named() {
	tally "$@"
	((right >= 5 && wrong == 0 && unnamed * 100 <= total)) || explain_tally "$@"
}

# assert_unnamed PLACE: it has samples, and none has a name from any build.
assert_unnamed() {
	tally "$1" none
	((unnamed >= 5 && wrong == 0)) || explain_tally "$1" none
}

# assert_missed PATH MISS: the capture says that this file is missing, for that enum nsd_miss.
assert_missed() {
	[[ $work/files -nt $work/capture ]] ||
		nsdump-read -i "$work/capture" --text | grep -a ' nsdump_file ' >"$work/files"
	grep -F "path=\"$1" "$work/files" | grep -q " miss=$2 " ||
		fail "no miss $2 for $1 in: $(grep -v ' miss=0 ' "$work/files")"
}

MISS_GONE=1 MISS_CHANGED=2 MISS_NOT_REGULAR=4 MISS_TOO_LARGE=5 MISS_MALFORMED=6 MISS_TIMEOUT=7
