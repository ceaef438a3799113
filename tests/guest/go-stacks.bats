# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# boot: counted --icount
# shellcheck disable=SC2154
# Go leaves a goroutine's stack for C and for the garbage collector. One recording holds the cases.

load ../lib/guest
load ../lib/record

work=$BATS_FILE_TMPDIR/work

setup_file() {
	mkdir -p "$work"
	cd "$work" || return
	prepare_to_record
	nsdump record --source=module -F 199 -o capture -- "$LOCAL_PROGRAMS/switches" 2>messages
	fold_capture
}

# expect_callers FUNCTION REGEX: it has samples, and in each, REGEX matches all of its callers.
expect_callers() {
	local stacks

	stacks=$(grep -E ";$1( |;)" "$work/folded")
	assert_equal "$(grep -vE "^host;switches;runtime.goexit[.a-z0-9]*;$2;$1( |;)" <<<"$stacks")" ""
}

@test "Go: C without frame pointers has the goroutine that called it" {
	expect_callers c_leaf 'runtime.main;main.main;.*main.inC;[^;]*;runtime.cgocall;runtime.asmcgocall[^;]*;.*'
}

@test "Go: what C calls back has that C, and the goroutine or the thread that called it" {
	local from_go='runtime.goexit[^;]*;runtime.main;.*main.throughC;.*;runtime.asmcgocall[^;]*(;_cgo[^;]*)?'
	local from_c='[^;[]+;[^;]+' back='c_calls_back;callback;crosscall2;runtime.cgocallback[^;]*;.*' stacks

	# The handler of Go's signal for preemption is on a third stack, and the module copies two.
	stacks=$(grep -E ';main.calledBack( |;)' "$work/folded" | grep -vE 'sigreturn|sigtramp|__restore_rt|calledBack;libc')
	assert_equal "$(grep -vE "^host;switches;($from_go|$from_c);$back" <<<"$stacks")" ""
	assert_matches "$stacks" "switches;$from_go;$back"
	assert_matches "$stacks" "switches;$from_c;$back"
}

@test "Go: the collector's work on the system stack has its goroutine" {
	expect_callers 'runtime.gcBgMarkWorker.func2' '(.*;)?runtime.gcBgMarkWorker;runtime.systemstack[^;]*'
}

@test "Go: 1,000 frames of a goroutine are whole" {
	expect_callers main.leaf 'runtime.main;main.main;[^;]*(;main.main[^;]*)?(;main.descend)+'
	assert_equal "$(awk -F ';main.descend' '/;main.leaf/ { print NF - 1 }' "$work/folded" | sort -u)" 1000
}
