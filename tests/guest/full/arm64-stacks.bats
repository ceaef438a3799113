#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: arm64 arm64-6.1
# boot: counted --icount
# shellcheck disable=SC2154
# Whole stacks on arm64. One recording holds the known chains of tests/programs/chains and some of
# Debian's programs. Without --icount, the emulator would interrupt no prologue and no epilogue.

load ../../lib/guest
load ../../lib/record
load ../../lib/symbols

work=$BATS_FILE_TMPDIR/work
C_BUILDS=(plain frameless signed static clang musl musl-static)
QUERY='with recursive n(i) as (select 1 union all select i + 1 from n where i < 15000)
	select count(distinct printf("%x", i * 7919 % 10007)) from n'

run_redis() {
	spawn redis-server --port 0 --unixsocket "$work/socket" --save '' >/dev/null
	wait_until test -S socket
	redis-benchmark -s socket -n 1500 -P 10 -c 2 -t set,lpush,zadd,lrange_100 -q >/dev/null
	kill $!
	wait $!
}

# With the recorder stopped, only the module's hold keeps the program.
run_and_vanish() {
	mkdir image
	cp app/static image/gone
	kill -STOP "$recorder"
	boxed brief --bind image / /gone 5
	rm -r image
	kill -CONT "$recorder"
}

setup_file() {
	local program

	mkdir -p "$work"
	cd "$work" || return
	load_module
	localize_programs
	cp -r "$NSDUMP_BUILD/tests/programs/chains" app
	cp "$BUILT/shapes" app
	touch /usr/bin/{sqlite3,redis-check-rdb,redis-benchmark}
	randomize_addresses
	start_recording -F 4999
	# The known chains do not include the loader's lookup of a function at its first call.
	for program in "${C_BUILDS[@]}" rust; do
		LD_BIND_NOW=1 "app/$program" 25
	done
	app/go
	app/cgo
	app/shapes 3
	sqlite3 :memory: "$QUERY"
	run_redis
	run_and_vanish
	stop_recording
	fix_addresses
	fold_capture
	cp capture folded "$NSDUMP_SHARE"
}

setup() {
	cd "$work" || return
}

# count TASK AMONG REGEX: sets $total to how many of TASK's samples have a frame that matches AMONG,
# and $bad to those whose frames are not just REGEX. A sample in the kernel counts by its user
# frames; as the kernel may be half-way through changing those registers, it is not in $bad_in_user.
count() {
	read -r total bad bad_in_user < <(
		TASK=$1 AMONG=";($2);" WANTED="^($3)\$" awk '
		sub("^host;(brief;)?" ENVIRON["TASK"] ";", ";") {
			samples = $NF
			sub(/ [0-9]+$/, "")
			in_kernel = sub(/;el0t_64_.*/, "")
			if ($0 ";" !~ ENVIRON["AMONG"])
				next
			total += samples
			if (substr($0, 2) ~ ENVIRON["WANTED"])
				next
			bad += samples
			bad_in_user += in_kernel ? 0 : samples
			print substr($0, 1, 600), samples >"bad"
		} END { print total + 0, bad + 0, bad_in_user + 0 }' folded
	)
}

explain() {
	fail "$1: $bad of $total samples in $2 are not $3"$'\n'"$(head bad)"$'\n'"$(<messages)"
}

# assert_chain TASK AMONG REGEX: no sample in user space has other frames, and few in the kernel.
assert_chain() {
	count "$@"
	((total >= 3 && !bad_in_user && bad <= 2 + total / 5)) || explain "$@"
}

# assert_share PERCENT TASK AMONG REGEX
assert_share() {
	count "${@:2}"
	((total >= 20 && (total - bad) * 100 >= total * $1)) || explain "${@:2}"
}

ANY='[^;]+'
LIBC='(libc.so[^;]*|.unknown in libc.so.)'
# On arm64, musl jumps from _start to the function that calls main.
MAIN="(_start;__libc_start_main[a-z_]*;$ANY|libc_start_main_stage2|$LIBC);main"
THREAD="($LIBC;$LIBC|thread_start;start_thread|__clone;start)"
CALLS='in_calls(;wrapped(;roomy_leaf|;variable(;leaf)?)?)?'

# in_each_build AMONG REGEX
in_each_build() {
	local build

	for build in "${C_BUILDS[@]}"; do
		assert_chain "$build" "$@"
	done
}

@test "arm64: one kernel's CPU signs return addresses, the other's does not, and no sample is lost" {
	assert_equal "$(grep -cw paca /proc/cpuinfo)" "$([[ $NSDUMP_KERNEL == arm64 ]] && echo 1 || echo 0)"
	assert_contains "$(<messages)" ' 0 lost'
}

@test "arm64: C's leaves, prologues and epilogues have their callers, in a thread" {
	in_each_build 'in_calls|wrapped|roomy_leaf|variable' "$THREAD;in_thread;repeat;$CALLS"
	in_each_build roomy_leaf ".*;wrapped;roomy_leaf"
}

@test "arm64: assembly without tables" {
	in_each_build 'in_assembly|bare_.*' "$MAIN;repeat;in_assembly(;bare_outer(;bare_leaf|;leaf)?)?"
}

@test "arm64: PLT stubs, and the C library's assembly" {
	in_each_build 'in_library|strlen[^;]*' "$MAIN;repeat;in_library(;$ANY)?"
	assert_chain plain strlen@plt "$MAIN;repeat;in_library;strlen@plt"
}

@test "arm64: the vDSO" {
	in_each_build in_vdso \
		"$MAIN;repeat;in_vdso(;clock_gettime@plt|;_*clock_gettime(;__kernel_clock_gettime)?)?"
	in_each_build __kernel_clock_gettime '.*;repeat;(in_vdso|clock);_*clock_gettime;__kernel_clock_gettime'
}

@test "arm64: signal handlers, and the return from them" {
	local trampoline="(__kernel_rt_sigreturn|__restore(_rt)?|$LIBC)"

	in_each_build on_signal "$MAIN;repeat;in_signal;raise;$ANY;$trampoline;on_signal(;leaf)?"
	assert_share 95 plain in_signal \
		"$MAIN;repeat;in_signal(;raise@plt|;raise(;$LIBC(;getpid|;$trampoline(;on_signal(;leaf)?)?)?)?)?"
}

@test "arm64: JIT code leads on to a caller that has a frame record, and else is marked" {
	local build jit='in_jit(;.unknown in jit.(;leaf)?)?'

	for build in plain signed clang musl musl-static; do
		assert_chain $build 'in_jit|.unknown in jit.' "$MAIN;repeat;$jit"
	done
	assert_chain frameless 'in_jit|.unknown in jit.' "($MAIN;repeat|.truncated.);$jit"
}

@test "arm64: C++" {
	assert_chain shapes "shapes::Grid$ANY" "${SHAPES_STACK:1:-1}"
}

@test "arm64: Rust, whose tables have no prologues and no epilogues" {
	local start="($MAIN;std::rt::lang_start_internal;$ANY;$ANY;chains::main|$THREAD;$ANY;$ANY;$ANY)"

	assert_chain rust 'chains::(middle|leaf)' "$start;chains::repeat;chains::middle(;chains::leaf)?"
}

GO_MAIN='runtime.goexit(.abi0)?;runtime.main;main.main'

@test "arm64: stripped Go keeps a leaf's caller, also below a large frame" {
	local calls='main.inCalls(;main.middle(;main.leaf)?|;main.roomy(;main.leaf)?)?'

	# The runtime may interrupt it with a signal.
	calls+='(;__kernel_rt_sigreturn(;.*)?)?'
	assert_chain go 'main.(middle|leaf)' "($GO_MAIN|.*;main.descend);$calls"
	assert_share 99 go main.roomy "($GO_MAIN|runtime.goexit;main.main.func1(;main.descend)+);$calls"
}

@test "arm64: 1,000 frames of a goroutine" {
	assert_share 99 go main.descend 'runtime.goexit;main.main.func1;main.descend.*'
	assert_equal "$(awk -F ';main.descend' '/main.descend;main.inCalls/ { print NF - 1 }' folded |
		sort -u)" 1000
}

# assert_cgo AMONG REGEX: only the few samples in the handler of Go's signals may differ. That runs
# on a third stack and the module copies two, so they have the same chain or are marked as truncated.
assert_cgo() {
	local handler='__kernel_rt_sigreturn(;.*)?'

	assert_chain cgo "$1" "($2)(;$handler)?|.truncated.;.*;$handler"
	assert_share 95 cgo "$1" "$2"
}

@test "arm64: Go's system stack and cgo lead back to the goroutine" {
	local call="$GO_MAIN;main.inC;main._Cfunc_c_middle.abi0;runtime.cgocall;runtime.asmcgocall.abi0"

	assert_share 80 go runtime.systemstack 'runtime.(goexit|rt0_go|mcall|mstart);.*'
	assert_cgo runtime.asmcgocall.abi0 "(.truncated.|runtime.$ANY;.*);runtime.asmcgocall.abi0(;.*)?"
	assert_cgo c_leaf "$call;c_middle;c_leaf"
}

@test "arm64: Go that C calls back has that C, and the goroutine that called it" {
	local back='runtime.cgocallback.abi0;runtime.cgocallbackg.abi0;runtime.cgocallbackg'
	local from_go="($GO_MAIN;.*|.truncated.);runtime.asmcgocall.abi0"

	assert_cgo main.leaf "$GO_MAIN;main.inC;.*;runtime.asmcgocall.abi0;c_middle;callback;crosscall2;$back;runtime.cgocallbackg1;$ANY;main.leaf"
	assert_cgo 'callback|crosscall2' "(.truncated.;crosscall2|$from_go;c_middle;callback)(;.*)?"
	run -1 grep -F 'c_middle;crosscall2' folded
}

@test "arm64: Debian's sqlite3 and Redis" {
	assert_share 99 sqlite3 "sqlite3Vdbe$ANY" "$ANY;__libc_start_main;.*;sqlite3_$ANY(;.*)?"
	assert_share 99 sqlite3 "$ANY" "($ANY;__libc_start_main|ld-linux$ANY)(;.*)?"
	assert_share 99 redis-server 'aeMain|call|readQueryFromClient' "$MAIN;aeMain(;.*)?"
}

@test "arm64: the loader's lazy binding has its callers" {
	run -1 grep -E 'truncated.;([^;]*;)?[^;l][^;]*;ld-linux' folded
	grep -qE ';main;(.*;)?ld-linux' folded
}

@test "arm64: a container that is gone, with its program, is named and unwound" {
	assert_chain gone 'wrapped|variable' "$THREAD;in_thread;repeat;$CALLS"
}

@test "arm64: perf's samples of cycles go through the same unwinder" {
	mkdir pmu
	cd pmu
	perf record -N --no-bpf-event -e cycles:u -c 200000 --call-graph dwarf --buildid-mmap \
		../app/signed 15 2>messages
	assert_contains "$(perf evlist)" cycles:u
	nsdump export -i perf.data --format folded -o folded
	assert_chain signed 'in_calls|wrapped|roomy_leaf|variable' "$THREAD;in_thread;repeat;$CALLS"
	assert_chain signed 'in_assembly|bare_.*' "$MAIN;repeat;in_assembly(;bare_outer(;bare_leaf|;leaf)?)?"
}

@test "arm64: the recorder samples cycles from the PMU, and unwinds signed return addresses" {
	work=$BATS_TEST_TMPDIR
	cd "$work"
	nsdump record --source=module -e cycles -c 200000 -o capture -- "$BATS_FILE_TMPDIR/work/app/signed" 15 \
		2>messages || fail "$(<messages)"
	assert_matches "$(nsdump report -i capture --json)" '"event": "cycles"'
	fold_capture
	assert_chain signed 'in_calls|wrapped|roomy_leaf|variable' "$THREAD;in_thread;repeat;$CALLS"
}

# assert_tall THREAD DEPTH BYTES [REGEX]
assert_tall() {
	nsdump record --source=module -F 49 -o capture -- "$LOCAL_PROGRAMS/tall" "${@:1:3}" 2>messages
	fold_capture
	assert_equal "$(grep -E ';work( |;)' folded |
		grep -cvE "^host;tall;[^[]*;begin(;descend){$2}${4:-};work( |;)")" 0
	grep -q ';work ' folded
}

# Each of those frames has 80 bytes.
@test "arm64: 1,000 frames or 60 KB of stack are whole, and so is a handler on an alternate stack" {
	work=$BATS_TEST_TMPDIR
	cd "$work"
	assert_tall main 1000 0
	assert_tall thread 1 61440
	assert_tall signal 3 0 ';.*;on_signal'
}
