# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# A statedump of 10,000 threads, half of them at depth 3, in emulated time and in instructions

STATEDUMP=lttng_statedump_process_state,lttng_statedump_process_pid_ns

# A contender that wrote too little must not win. 10,000 rows and 25,000 levels take this much.
check_size() {
	(($1 >= 600000)) || die "a contender wrote only $1 bytes"
}

lttng_statedump() {
	lttng_begin "$STATEDUMP"
	lttng -q destroy
}

whole_commands() {
	measure "$1.nsdump-read" nsdump-read --source=module >ours.out
	measure "$1.proc" ./proc >proc.out
	measure "$1.iterator" ./iterator iterator.bpf.o >iterator.out
	measure "$1.lttng" bash -ec lttng_statedump
	for file in {ours,proc,iterator}.out; do
		check_size "$(stat -c %s "$file")"
	done
	check_size "$(du -sb lttng | cut -f1)"
	rm -r lttng ./*.out
}

walks() {
	local time bytes

	read -r time bytes _ < <(./load read /dev/nsstatedump)
	check_size "$bytes"
	figure "$1.walk.ours" "$time" ms
	read -r time bytes < <(./load read /sys/fs/bpf/tasks)
	check_size "$bytes"
	figure "$1.walk.iterator" "$time" ms
	read -r time bytes </sys/module/barewalk/parameters/walk
	check_size "$bytes"
	figure "$1.walk.bare" "${time}e-3" ms
}

contend() {
	cp "$build"/tests/bench/peers/{proc,iterator,iterator.bpf.o} .
	keep_in_memory ./iterator ps
	insmod "$NSDUMP_SHARE/barewalk/barewalk.ko"
	mount -t bpf none /sys/fs/bpf
	./iterator iterator.bpf.o /sys/fs/bpf/tasks
	start_lttng
	export STATEDUMP
	export -f lttng_statedump lttng_begin
	start_crowd 10000
	FIGURES=/dev/null whole_commands warm-up
	for _ in $(rounds); do
		whole_commands "$1"
		walks "$1"
		measure "$1.ps" ps -eLo tid,pid,ppid,pidns,comm >shown
		walks "$1"
	done
	sed -i '/\.rss\t/d' "$FIGURES"
}

row() {
	local clock kind

	need ps
	prepare_lttng
	cp -r "$top"/tests/bench/peers/{barewalk,row.h} .
	build_module "$WORK/barewalk" modules
	in_guest --cpus 1 -- contend time
	# Instruction counts repeat, so one round is enough.
	ROUNDS=1 in_guest --icount -- contend insn
	for clock in time insn; do
		# A wait is no instruction. LTTng works in its daemons, so it is always timed whole.
		[[ $clock == time ]] && kind=wall || kind=cpu
		target "$clock: /proc reader / nsdump-read" $clock.{proc,nsdump-read}.$kind '>=' 20
		target "$clock: BPF iterator / nsdump-read" $clock.{iterator,nsdump-read}.$kind '>=' 3
		target "$clock: LTTng / nsdump-read" $clock.{lttng,nsdump-read}.wall '>=' 15
		target "$clock: ps -eL / nsdump-read" $clock.{ps,nsdump-read}.$kind '>=' 100
		target "$clock: our walk and copy / the iterator's" $clock.walk.{ours,iterator} '<=' 1
		target "$clock: our walk and copy / a bare walk" $clock.walk.{ours,bare} '<=' 1.5
	done
}
