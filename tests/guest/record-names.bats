#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12 debug
# full: 6.1
# boot: counted --icount
# shellcheck disable=SC2154
# Containers' frames get the names of the build that ran, or none. One recording holds every case,
# and is read only after all the programs are deleted. The guest's clock counts instructions, so
# that a busy host cannot make the module's holds run out.

load ../lib/guest
load ../lib/record

work=$BATS_FILE_TMPDIR/work
MS=20

# The recorder is stopped meanwhile, so that it cannot have looked while the programs existed.
run_unobserved() {
	cp "$SPIN-b" brief/spin
	cp "$SPIN-a" rewritten/spin
	cp -p "$SPIN-a" disguised/spin
	cp "$SPIN-c" kept/spin
	cp "$SPIN-b" jail/jailed
	kill -STOP "$recorder"
	boxed kept --ro-bind kept /app /app/spin "$MS"
	/run/busybox chroot jail /jailed "$MS"
	boxed brief --ro-bind brief /app /app/spin "$MS"
	boxed rewritten --ro-bind rewritten /app /app/spin "$MS"
	boxed disguised --ro-bind disguised /app /app/spin "$MS"
	/run/busybox cat "$SPIN-b" | /run/busybox tee rewritten/spin >disguised/spin
	touch -r "$SPIN-a" disguised/spin
	/run/busybox rm -r brief
	kill -CONT "$recorder"
}

run_on_overlay() {
	cp "$SPIN-a" lower/low
	cp "$SPIN-b" lower/copied
	cp "$SPIN-a" lower/hidden
	/run/busybox mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=scratch overlay merged
	chmod 711 merged/copied
	cp "$SPIN-c" merged/hidden
	boxed layers --bind merged / --ro-bind /run/busybox /busybox --ro-bind "$SPIN-b" /bound \
		/busybox sh -c "/low $MS; /copied $MS; /hidden $MS; /bound $MS; true"
	/run/busybox umount -l merged
}

run_jits() {
	local jit=(--ro-bind "$JIT" /jit)

	echo '0 7fffffffffff jit_stale' >/tmp/perf-1.map
	boxed jit1 --tmpfs /tmp "${jit[@]}" /jit "$MS" jit_one jit_one &
	boxed jit2 --tmpfs /tmp "${jit[@]}" /jit "$MS" jit_two jit_two
	wait $!
	mkfifo fifo/perf-1.map
	truncate -s 1T huge/perf-1.map
	ln -s "$work/host.map" link/perf-1.map
	echo '0 7fffffffffff jit_of_the_host' >host.map
	boxed fifo --bind fifo /tmp "${jit[@]}" /jit "$MS"
	boxed huge --bind huge /tmp "${jit[@]}" /jit "$MS"
	boxed link --bind link /tmp "${jit[@]}" /jit "$MS"
}

has_run() {
	local stat

	read -ra stat <"/proc/$1/stat"
	[[ ${stat[1]} == "($2)" ]] && ((stat[13] >= $3))
}

# It is running before the recording starts, and another build is renamed over it.
start_early() {
	cp "$SPIN-c" early
	cp "$SPIN-a" next
	spawn ./early 0
	early=$!
	wait_until has_run "$early" early 1
	kill -STOP "$early"
	mv next early
}

finish_early() {
	local stat

	read -ra stat <"/proc/$early/stat"
	kill -CONT "$early"
	wait_until has_run "$early" early $((stat[13] + MS / 4))
	kill "$early"
}

setup_file() {
	mkdir -p "$work"/{brief,kept,jail,rewritten,disguised,lower,upper,scratch,merged,fifo,huge,link} /app
	cd "$work" || return
	prepare_to_record
	cp "$SPIN-c" /app/spin
	cp "$SPIN-b" 'x (deleted)'
	cp "$SPIN-a" x
	head -c 700000 "$SPIN-a" >short
	chmod +x short
	start_early
	# On the debug kernel the recorder is stopped for so long that stacks would overflow its rings.
	if [[ $NSDUMP_KERNEL == debug ]]; then
		start_recording --call-graph fp
	else
		start_recording
	fi
	finish_early
	boxed one --ro-bind "$SPIN-a" /app/spin /app/spin "$MS" &
	boxed two --ro-bind "$SPIN-b" /app/spin /app/spin "$MS"
	wait $!
	/app/spin "$MS"
	env './x (deleted)' "$MS"
	./short "$MS"
	boxed ghost --bind / / "$WORKLOADS/record-memfd" "$SPIN-c" "$MS"
	"$NSDUMP_BUILD/tests/programs/record/load" "$MS" "$SPIN-a.so" "$SPIN-b.so" >addresses
	run_unobserved
	run_on_overlay
	run_jits
	stop_recording
	rm -r lower upper 'x (deleted)'
	fold_capture
	cp capture "$NSDUMP_SHARE/record-names.nsdump"
}

teardown_file() {
	kill_spawned
	show_kernel_names
	rm -rf /app /tmp/perf-1.map
}

@test "three builds at one path, in two containers and on the host, each get their own names" {
	assert_named 'one;spin' spin_a
	assert_named 'two;spin' spin_b
	assert_named spin spin_c
}

@test "a container that ran and was deleted while the recorder was stopped is named" {
	assert_named 'brief;spin' spin_b
}

@test "so are a container and a chroot whose files remain" {
	assert_named 'kept;spin' spin_c
	assert_named jailed spin_b
}

@test "a program that was replaced, has no path, or only seems deleted keeps its names" {
	assert_named early spin_c
	# Its task's name depends on the kernel.
	assert_named "$(grep -om1 'ghost;\(memfd:ghost\|[0-9]*\);' "$work/folded" | sed 's/;$//')" spin_c
	assert_named 'x (deleted)' spin_b
}

@test "a file that was rewritten before it was copied is a counted miss, even with its old mtime" {
	assert_unnamed 'rewritten;spin'
	assert_unnamed 'disguised;spin'
	assert_missed /app/spin "$MISS_CHANGED"
	assert_matches "$(<"$work/messages")" '[0-9]+ files missed'
}

@test "a program is named in a lower layer, copied up, over another, and on a bind mount" {
	assert_named 'layers;low' spin_a
	assert_named 'layers;copied' spin_b
	assert_named 'layers;hidden' spin_c
	assert_named 'layers;bound' spin_b
}

@test "libraries that take turns at one address are told apart" {
	local addresses

	mapfile -t addresses <"$work/addresses"
	assert_equal "${addresses[1]}" "${addresses[0]}"
	assert_named spin-a.so spin_a
	assert_named spin-b.so spin_b
}

@test "two containers' pid 1 each get the names of their own JIT map, late entries too" {
	assert_named 'jit1;jit' jit_one
	assert_named 'jit2;jit' jit_two
}

@test "a JIT map that is a FIFO, huge or a link, and a cut ELF file, are misses with a reason" {
	assert_unnamed fifo
	assert_unnamed huge
	assert_unnamed link
	assert_unnamed short
	assert_missed /tmp/perf-1.map "$MISS_NOT_REGULAR"
	assert_missed /tmp/perf-1.map "$MISS_TOO_LARGE"
	assert_missed "$work/short" "$MISS_MALFORMED"
}
