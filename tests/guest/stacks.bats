#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# shellcheck disable=SC2154
# With no option, the stacks of programs that have no frame pointers are whole. One recording holds
# the cases.

load ../lib/guest
load ../lib/record
load ../lib/symbols

work=$BATS_FILE_TMPDIR/work
HOST=(--ro-bind / / --dev /dev)

setup_file() {
	mkdir -p "$work/app"
	cd "$work" || return
	prepare_to_record
	start_recording -F 199
	boxed python "${HOST[@]}" /usr/bin/python3 -c 'sorted(range(1500000), key=lambda n: -n)'
	boxed shell "${HOST[@]}" /bin/dash -c 'i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done'
	cp "$BUILT/shapes" app/
	for _ in {1..10}; do
		boxed brief "${HOST[@]}" --bind app /mnt /mnt/shapes 15
	done
	rm app/shapes
	stop_recording
	fold_capture --internals
}

setup() {
	cd "$work" || return
	cp folded stacks
}

# assert_share TASK AMONG REGEX: of TASK's samples that match AMONG, 95% match REGEX.
assert_share() {
	local total matching

	total=$(count_samples "$1" "$2")
	matching=$(grep -E "$2" folded >stacks && count_samples "$1" "$3")
	((total >= 20 && matching * 100 >= total * 95)) ||
		fail "$matching of $total match $3"$'\n'"$(grep -F ";$1;" stacks | grep -vE "$3" | head)" \
			$'\n'"$(<messages)"
}

@test "Debian's Python is unwound to its first function" {
	assert_share python3 _PyEval_EvalFrameDefault ';_start;__libc_start_main;.*;Py_BytesMain;'
}

@test "so is a stripped shell" {
	assert_share dash 'dash.*;.*dash.*;.*dash' ';__libc_start_main;'
}

@test "brief containers are unwound through a signal handler, after their program is deleted" {
	assert_share shapes '::fill [0-9]+$' "$SHAPES_STACK"
}

# samples CAPTURE REGEX: how many of its samples match.
samples() {
	nsdump-read -i "$1" --json | /run/busybox grep -c "^{.event.:.nsdump_sample\".*$2"
}

@test "no registers and no stack memory are saved, unless --call-graph dwarf asks for them" {
	nsdump record -F 99 -o auto -- "$SPIN-a" 200 2>auto-messages
	nsdump record -F 99 --call-graph dwarf,64 -o raw -- "$SPIN-a" 200 2>raw-messages
	(($(samples auto '') >= 10))
	assert_equal "$(samples auto '"regs":\[\],"stack_size":0,"stack":""')" "$(samples auto '')"
	(($(samples raw '"stack_size":64,') >= 10))
}

@test "data that frame pointers lead through is not saved as a caller" {
	local secret='\(5ec2e75ec2e7\|104191198413543\)'

	nsdump record -F 99 --call-graph fp -o stray -- "$WORKLOADS/record-stray" 2>stray-messages
	assert_contains "$(nsdump export -i stray --format folded 2>stray-messages)" ';main;mislead '
	assert_equal "$(samples stray "$secret")" 0
	# This one keeps the kernel's chain as it is, which shows that the search can succeed.
	nsdump record -F 99 --call-graph dwarf,64 -o stray -- "$WORKLOADS/record-stray" 2>stray-messages
	(($(samples stray "\"chain\":[^]]*$secret") >= 10))
}
