#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# shellcheck disable=SC2154
# The recorder saves jitdumps. Each workload puts several functions at one address, and its task
# bears the name of the one that it runs.

load ../../lib/guest
load ../../lib/record
load ../../lib/record-journal
load ../../lib/jitdump

setup_file() {
	prepare_to_record
	cp "$WORKLOADS/record-jitdump" "$LOCAL_PROGRAMS"
}

setup() {
	work=$BATS_TEST_TMPDIR journal=$BATS_TEST_TMPDIR/journal
	JITDUMP=$LOCAL_PROGRAMS/record-jitdump
	waiting=()
	cd "$work" || return
}

# in_box NAME COUNT OPTION...: the jitdump is on a tmpfs that goes with the container.
in_box() {
	boxed "$1" --ro-bind "$JITDUMP" /jit --bind "$work" /work --tmpfs /srv/app --chdir /srv/app \
		/jit "${@:3}" "$1" "$2"
}

has_task() {
	/run/busybox pidof "$1" >/dev/null
}

# start_waiting NAME COUNT OPTION...: it has written its first function, and waits for release.
start_waiting() {
	mkfifo "$1"
	spawn in_box "$@" -w "/work/$1"
	waiting+=($!)
	wait_until has_task "${1}0"
}

# release NAME...: lets all of those that wait run to their end.
release() {
	for name; do
		echo >"$name"
	done
	wait "${waiting[@]}"
}

@test "jitdumps are saved without their code, wherever they are and whenever they were mapped" {
	start_waiting early 4
	start_waiting tidy 12 -u
	start_recording -F 499
	release early tidy
	in_box fresh 4 -u
	"$JITDUMP" -d deleted 4
	unshare --time --monotonic 5000 --fork "$JITDUMP" shifted 4
	rm jit-*.dump
	stop_recording
	fold_capture --verified-only
	for name in early tidy fresh deleted shifted; do
		assert_each_named folded "$name" 4
	done
	nsdump-read -i capture --text | grep -a ' nsdump_file .* kind=5 ' >files
	assert_equal "$(grep -Evc ' data_size=[0-9]{1,4} .* miss=0 ' files)" 0
	refute_contains "$(<messages)" missed
	nsdump export -i capture --ns early --format capture -o cut.nsdump
	nsdump export -i cut.nsdump --format folded >stacks
	assert_each_named stacks early 4
}

@test "the module keeps the jitdumps of containers that end while the recorder is stopped" {
	start_waiting early 2
	start_recording -F 199 --call-graph fp
	kill -STOP "$recorder"
	release early
	in_box brief 2 -u
	kill -CONT "$recorder"
	stop_recording
	fold_capture
	assert_each_named folded early 2
	assert_each_named folded brief 2
}

@test "without the module, and with --ns, only the chosen container's jitdump is saved" {
	start_waiting chosen 40 -u
	start_waiting other 4
	RECORD_SOURCE=procfs start_recording -F 199 --ns "task:$(/run/busybox pidof chosen0)"
	release chosen other
	stop_recording
	fold_capture
	assert_each_named folded chosen 30
	nsdump-read -i capture --text | grep -a ' nsdump_file .* kind=5 ' >files
	assert_equal "$(grep -o ' file_id=[0-9]*' files | sort -u | wc -l)" 1
}

@test "a journal follows a jitdump as it grows, from segment to segment" {
	start_journal -F 199 --segment 1s
	in_box long 80
	stop_journal
	has_segment 3
	fold_journal
	assert_each_named folded long 60
}

@test "node's collected code is named, after its container has gone" {
	start_recording -F 199
	boxed node --ro-bind / / --proc /proc --dev /dev --tmpfs /srv --chdir /srv \
		node --perf-prof --expose-gc "$CHURN" 8
	stop_recording
	fold_capture
	assert_each_named folded round 8
}

@test "perf's samples get the names that a recording beside it has saved" {
	start_recording --no-samples
	perf record -q -e cpu-clock -F 499 --no-buildid --no-bpf-event --synth=no -k mono -o perf.data -- \
		bwrap --unshare-all --ro-bind "$JITDUMP" /jit --tmpfs /srv --chdir /srv /jit joined 4
	stop_recording
	fold_capture --samples perf.data --verified-only
	assert_each_named folded joined 4
}

@test "what a running program has not flushed is read from its buffer, or else a name is marked" {
	start_recording -F 499
	for libc in glibc musl; do
		spawn boxed "$libc" --ro-bind / / --tmpfs /srv --chdir /srv \
			"$NSDUMP_BUILD/tests/programs/record/jitdump-$libc" -b "$libc" 8
		wait_until has_task "$libc"
	done
	spawn in_box static 30 -b
	wait_until has_task static
	stop_recording
	fold_capture
	assert_each_named folded glibc 8
	assert_each_named folded musl 8
	assert_equal "$(grep -Ec ';(glibc|musl)[0-9]+;.*inferred' folded)" 0
	grep -q ';static29;.*static[0-9]* (inferred) ' folded
	grep -v ' (inferred) ' folded >certain
	assert_each_named certain static 10
}

@test "a node that still runs has the names of its last functions" {
	start_recording -F 199
	spawn boxed node --ro-bind / / --proc /proc --dev /dev --tmpfs /srv --chdir /srv \
		node --perf-prof --expose-gc "$CHURN" 4 stay
	wait_until has_task staying
	stop_recording
	fold_capture
	assert_each_named folded round 4
	refute_contains "$(<folded)" '(inferred)'
}
