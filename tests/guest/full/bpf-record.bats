# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# bpf: 5.10 6.1 6.12 newest
# shellcheck disable=SC2154,SC2016
# Recording without the module.

load ../../lib/guest
load ../../lib/record

work=$BATS_FILE_TMPDIR/work
MS=30

# Each container has come and gone before the recorder can look.
run_unobserved() {
	kill -STOP "$recorder"
	/run/busybox mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=scratch overlay merged
	cp "$SPIN-c" merged/written
	boxed layers --bind merged / /busybox sh -c "/bin/low $MS; /written $MS; true"
	/run/busybox umount merged
	boxed bound --ro-bind 'a folder' /app /app/spin "$MS"
	boxed deleted --ro-bind deleted /app /app/spin "$MS"
	boxed replaced --ro-bind replaced /app /app/spin "$MS"
	rm deleted/spin
	cp "$SPIN-b" next
	mv next replaced/spin
	kill -CONT "$recorder"
}

setup_file() {
	mkdir -p "$work"
	hide_kernel_names
	localize_programs
	unload_module
	mount -t tmpfs none "$work"
	cd "$work" || return
	mkdir -p lower/bin upper scratch merged 'a folder' deleted replaced
	cp "$SPIN-a" lower/bin/low
	cp /run/busybox lower
	cp "$SPIN-b" 'a folder/spin'
	cp "$SPIN-a" deleted/spin
	cp "$SPIN-a" replaced/spin
	RECORD_SOURCE=bpf start_recording -F 499 --call-graph fp
	run_unobserved
	stop_recording
	fold_capture
}

teardown_file() {
	kill_spawned
	show_kernel_names
	umount -l "$work"
}

setup() {
	cd "$work" || return
}

@test "bpf: a container that is gone is named from its layers and bind mounts" {
	assert_named 'layers;low' spin_a
	assert_named 'layers;written' spin_c
	assert_named 'bound;spin' spin_b
	assert_equal "$(nsdump log -i capture --json | jq -r 'select(.event == "exec" and
		.name == "low") | .cmdline')" "/bin/low $MS"
}

@test "bpf: a file that was deleted or replaced meanwhile is a counted miss, never a wrong name" {
	assert_unnamed 'deleted;spin'
	assert_unnamed 'replaced;spin'
	assert_missed /app/spin "$MISS_GONE"
	assert_matches "$(<messages)" '[0-9]+ files missed'
	assert_contains "$(<fold-messages)" 'record with the module loaded'
}

@test "bpf: 1,000 frames and 60 KB of stack are whole, or it says why not" {
	local stacks

	work=$BATS_TEST_TMPDIR
	cd "$work"
	nsdump record --source=bpf -F 49 -o capture -- \
		sh -c '"$0" main 1000 0; "$0" thread 1 61440' "$LOCAL_PROGRAMS/tall" 2>messages
	fold_capture
	if [[ $NSDUMP_KERNEL == 5.10 ]]; then
		assert_contains "$(<messages)" 'deep stacks will be truncated: BPF copies them only from'
		assert_matches "$(<folded)" '\[truncated\](;descend)+;work'
		return
	fi
	stacks=$(grep -E ';work( |;)' folded)
	assert_matches "$stacks" ';begin(;descend){1000};work[ ;]'
	assert_contains "$stacks" ';begin;descend;work'
	refute_contains "$stacks" '[truncated]'
}

@test "bpf: the journal, log and top work with it" {
	local logger

	spawn nsdump log --follow --failed >lines 2>warnings
	logger=$!
	wait_until grep -q following warnings
	nsdump record --journal -o journal -F 199 -- \
		bwrap --unshare-all --hostname web --bind lower / /busybox sh -c "/bin/low $MS; exit 3" || true
	assert_equal "$(nsdump info -i journal --json | jq -r .source)" bpf
	assert_contains "$(nsdump export -i journal --format folded)" ';spin_a '
	assert_matches "$(nsdump log -i journal --failed)" 'web .*/bin/low.*exit 3'
	wait_until grep -q 'web .*/bin/low.*exit 3' lines
	kill "$logger"

	spawn boxed web --bind lower / /bin/low 0
	assert_matches "$(nsdump top --source=bpf --batch -n 2 -d 1)" '[0-9]\.[0-9] +[0-9]+ +1 +web +low +/bin/low 0'
}
