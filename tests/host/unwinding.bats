#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Unwinding by DWARF tables.

load ../lib/common
load ../lib/symbols

setup() {
	begin
}

# perf_record OPTION... COMMAND...: of that command alone.
perf_record() {
	perf record -N -e cpu-clock:u --call-graph dwarf -o probe.data true 2>/dev/null ||
		skip "this user may not run perf record --call-graph dwarf"
	perf record -N -e cpu-clock:u -F 999 --buildid-mmap "$@"
}

@test "C++ without frame pointers, through the C library and a signal frame" {
	perf_record --call-graph dwarf,32768 "$BUILT/shapes" 600
	assert_mostly perf.data shapes "$SHAPES_STACK"
	nsdump report -i perf.data --json | jq -e '.cut_samples * 10 < .samples'
}

@test "a stack that is deeper than its copy is counted as cut, and gets no invented caller" {
	perf_record --call-graph dwarf,64 "$BUILT/shapes" 600
	assert_mostly perf.data shapes ';shapes;.truncated.;([^;]*libc[^;]*;|__restore_rt;)?shapes::on_signal;shapes::Grid<int>::fill '
	assert_contains "$(<summary)" "Unwinding stopped early"
}

# words NUMBER...: as the hexadecimal bytes of a little-endian stack.
words() {
	python3 -c 'import sys; print("".join(int(n, 0).to_bytes(8, "little").hex() for n in sys.argv[1:]))' "$@"
}

@test "arm64, from the link register and a signed return address, with the file coming last" {
	cat >calls.s <<-'EOF'
		.macro function name
		.type \name, %function
		\name: .cfi_startproc
		.endm
		function leaf
		ret
		.cfi_endproc
		function middle
		str x30, [sp, #-16]!
		.cfi_def_cfa_offset 16
		.cfi_offset x30, -16
		bl leaf
		ret
		.cfi_endproc
		function top
		.cfi_undefined x30
		bl middle
		.cfi_endproc
	EOF
	clang --target=aarch64-linux-gnu -fuse-ld=lld -nostdlib -shared -o calls.so calls.s
	begin arch=aarch64
	rec task pid=7
	rec sample_event regs_mask=0x1c0000000
	map_code 7 calls.so file_id=1
	sample 7 "" "regs=$(address calls.so middle 8),0x1000,$(address calls.so leaf)" \
		"stack=$(words $(($(address calls.so top 4) | 0x2a << 48)) 0)"
	rec save file_id=1 from=calls.so flags=1
	assert_equal "$(folded)" "host;app;top;middle;leaf 1"
	refute_contains "$(<summary)" "stopped early"
	TMPDIR=nowhere run -1 nsdump report
	assert_contains "$output" TMPDIR
}
