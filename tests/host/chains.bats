#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Known chains of calls on x86-64, interrupted at any instruction. No sample may have other callers.

load ../lib/common
load ../lib/symbols

CHAINS=$BATS_TEST_DIRNAME/../programs/chains
ANY='[^;]+'

# record_chains COMPILER...: leaves the stacks in the file "stacks", without the C library's start.
record_chains() {
	begin
	perf record -N -e cpu-clock:u --call-graph dwarf -o probe.data true 2>/dev/null ||
		skip "this user may not run perf record --call-graph dwarf"
	"$@" -D_GNU_SOURCE -O2 -pthread -o calls "$CHAINS/calls.c" "$CHAINS/x86_64/bare.S"
	perf record -N -e cpu-clock:u -F 3999 -m 2048 --buildid-mmap --call-graph dwarf,16384 ./calls 80
	nsdump export -i perf.data --format folded |
		sed -E "/;main;|repeat|truncated/!d; s/^host;calls;//" |
		sed -E "s/^(_start;.*;main|$ANY;$ANY;in_thread);repeat;//" >stacks
}

# assert_chain AMONG REGEX: the samples with a frame that matches AMONG are just REGEX, or they are
# truncated and have no caller at all. Half of them at least are whole.
assert_chain() {
	grep -E "(^|;)($1)[; ]" stacks | tee /dev/stderr | awk -v "whole=^($2) [0-9]+$" '
		{ all += $NF }
		$0 ~ whole { right += $NF; next }
		!/^.truncated.;[^;]*$/ { wrong++ }
		END { exit wrong || right < 5 || 2 * right < all }'
}

assert_chains() {
	assert_chain 'wrapped|variable' 'in_calls;wrapped(;roomy_leaf|;variable(;leaf)?)?'
	assert_chain 'bare_[a-z]*' 'in_assembly;bare_outer(;leaf|;bare_aligned(;bare_leaf)?)?'
	assert_chain bare_leaf 'in_assembly;bare_outer;bare_aligned;bare_leaf'
	assert_chain '_*strlen[^;]*' "in_library;$ANY(;$ANY)?"
	assert_chain in_vdso "in_vdso(;$ANY)*"
	assert_chain on_signal "in_signal;raise(;$ANY)+;on_signal(;leaf)?"
	assert_chain '.unknown in jit.' 'in_jit;.unknown in jit.(;leaf)?'
	grep -E '^in_vdso;_*clock_gettime;[^;]*vdso' stacks
	awk '{ all += $NF } /truncated/ && !/roomy_leaf/ { cut += $NF } END { exit cut * 100 > all }' stacks
}

@test "glibc: leaves, prologues, assembly, PLT stubs, the vDSO, signals and JIT code" {
	record_chains gcc
	assert_chains
}

@test "the same, linked statically" {
	record_chains gcc -static
	assert_chains
}

@test "the same with musl" {
	record_chains musl-gcc
	assert_chains
}
