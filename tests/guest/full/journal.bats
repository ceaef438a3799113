#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# The real recorder writes a journal, and it survives. The slower cases are in ../soak.

load ../../lib/guest
load ../../lib/record
load ../../lib/record-journal
load ../../lib/symbols

setup_file() {
	prepare_to_record
}

setup() {
	work=$BATS_TEST_TMPDIR journal=$BATS_TEST_TMPDIR/journal
	cd "$work" || return
}

cleanup() {
	kill_spawned
	[[ ! -d $work/disk ]] || /run/busybox umount -l "$work/disk"
	[[ -z ${stepped:-} ]] || step_clock $((-stepped))
}

@test "journal: it is read while it is written, and brief containers are whole across seams" {
	start_journal -F 199 --segment 0.2s
	mkdir app
	cp "$BUILT/shapes" app/
	for _ in {1..8}; do
		boxed brief --ro-bind / / --dev /dev --bind app /mnt /mnt/shapes 15
	done
	rm app/shapes
	wait_until journal_names 'brief;shapes' 'shapes::Grid<int>::fill'
	kill -HUP "$recorder"
	mark hung-up
	wait_until has_mark hung-up
	stop_journal
	assert_whole
	has_segment 8
	fold_journal
	cp folded stacks
	total=$(count_samples shapes '::fill [0-9]+$')
	whole=$(count_samples shapes "^host;brief;shapes$SHAPES_STACK")
	((total >= 20 && whole * 100 >= total * 95)) || fail "$whole of $total: $(grep shapes stacks)"
}

@test "journal: a second recorder is refused, and the first goes on" {
	start_journal
	run -1 nsdump record --journal -o "$journal" -d 1
	assert_contains "$output" 'another recorder is writing this journal'
	mark after
	stop_journal
	assert_whole
	assert_marks after
}

@test "journal: after SIGKILL, of the recorder or of all its processes, a restart carries on" {
	start_journal
	mark first
	wait_until has_mark first
	kill -KILL "$recorder"
	mark unseen
	start_journal
	mark second
	wait_until has_mark second
	kill -KILL -- "-$recorder"
	mark unseen
	start_journal
	mark third
	stop_journal
	assert_marks first second third
	refute_contains "$(<log)" mark-unseen
	assert_equal "$(grep -c 'nothing was recorded from' warnings)" 2
	read_info
	assert_equal "${info[damaged_bytes]}" 0
	assert_equal "$(nsdump who -i "$journal" --json $BASHPID 1 2>&1 | grep -c '"tid": 1, "pid": 1,')" 1
}

use_small_disk() {
	mkdir disk
	/run/busybox mount -t tmpfs -o "size=$1" disk disk
	journal=$work/disk/journal
}

@test "journal: it pauses while another fills the disk, keeps its past, and counts what it lost" {
	use_small_disk 16M
	start_journal -F 99 --segment 1s
	mark before
	wait_until has_mark before
	run ! /run/busybox dd if=/dev/zero of=disk/filler bs=64k
	wait_until grep -q 'the journal pauses.*\(is full\|No space\)' messages
	"$SPIN-a" 100
	assert_marks before
	rm disk/filler
	wait_until grep -q 'being written again' messages
	"$SPIN-a" 100
	wait_until journal_names spin-a spin_a
	mark after
	stop_journal
	assert_marks before after
	assert_contains "$(<warnings)" 'nothing was recorded from'
	read_info
	((info[lost_samples] > 0))
	assert_equal $((info[samples] + info[lost_samples])) "$recorded"
}

step_clock() {
	stepped=$((${stepped:-0} + $1))
	/run/busybox date -s "@$((EPOCHSECONDS + $1))" >/dev/null
}

# assert_dated WORD SECONDS: the mark's wall-clock time is within ten seconds of these.
assert_dated() {
	local line

	line=$(grep -m1 "\"exit\".*mark-$1" log)
	[[ $line =~ \"wall_time\":\ \"([^\"]*) ]]
	line=$(($(date -d "${BASH_REMATCH[1]}" +%s) - $2))
	((line * line < 100)) || fail "mark $1 is $line seconds off"
}

@test "journal: a clock that steps a month either way removes nothing, and each time is right" {
	local -A dates
	local step

	start_journal
	for step in 0 2600000 -5200000; do
		find_newest
		if ((step)); then
			step_clock "$step"
			wait_until has_segment $((newest + 1))
		fi
		mark "at$step"
		dates[$step]=$EPOCHSECONDS
	done
	stop_journal
	assert_whole
	has_mark at0 --json
	for step in "${!dates[@]}"; do
		assert_dated "at$step" "${dates[$step]}"
	done
	[[ $(grep -m1 '"exec".*mark-at-5200000' log) =~ \"wall_time\":\ \"([^\"]*) ]]
	has_mark at-5200000 --since "${BASH_REMATCH[1]}" || fail "$(<warnings)"
	refute_contains "$(<log)" mark-at2600000
}

modes() {
	find "$journal" -printf '%y %m %U:%G\n' | sort -u | xargs
}

@test "journal: it is root's alone, whatever the umask, and then a group's, and then root's again" {
	chmod o+x "$BATS_RUN_TMPDIR" .. .
	umask 0
	start_journal -F 199
	"$SPIN-a" 50
	wait_until journal_names spin-a spin_a
	stop_journal
	assert_equal "$(modes)" 'd 700 0:0 f 600 0:0'
	run -1 as_nobody nsdump log -i "$journal"
	assert_contains "$output" 'you may not read'

	start_journal --group nogroup
	stop_journal
	# Only the lock is not the group's.
	assert_equal "$(modes)" 'd 750 0:65534 f 600 0:0 f 640 0:65534'
	assert_contains "$(as_nobody nsdump export -i "$journal" --format folded 2>&1)" ';spin_a '
	run -1 setpriv --reuid=1 --regid=1 --clear-groups nsdump log -i "$journal"
	assert_contains "$output" 'you may not read'
	run -1 as_nobody nsdump record --journal -o "$journal" -d 1
	assert_contains "$output" 'you may not write there'

	start_journal
	stop_journal
	assert_equal "$(modes)" 'd 700 0:0 f 600 0:0'
}

@test "journal: /tmp is refused, and left as it is" {
	before=$(stat -c '%a %U:%G %z' /tmp)
	run -1 nsdump record --journal -o /tmp -d 1
	assert_contains "$output" 'other users may write there'
	assert_equal "$(stat -c '%a %U:%G %z' /tmp)" "$before"
}

foreign_files() {
	find "$journal"/{notes,1.segment,link,nsdump-symbols/notes} -printf '%p %m %U:%G %s %C@\n'
	stat -c '%a %U:%G' "$journal"
}

has_expired() {
	! compgen -G "$journal/0000000001_*" >/dev/null
}

@test "journal: other files in its folder stay as they are, while its own are removed" {
	mkdir -m 711 "$journal"
	mkdir "$journal/nsdump-symbols"
	echo mine | tee "$journal"/{notes,1.segment,nsdump-symbols/notes}
	ln -s notes "$journal/link"
	before=$(foreign_files)
	spawn "$SPIN-a" 0
	start_journal --segment 0.1s --keep 0.3s --group nogroup
	wait_until has_expired
	stop_journal
	assert_equal "$(foreign_files)" "$before"
	assert_contains "$(<messages)" 'shuts out the group'
}

# Every byte of the journal, with segments and symbols unpacked.
unpack() {
	"$NSDUMP_BUILD/tests/programs/journal/unpack" "$journal"/*.segment
	cat "$journal"/nsdump-journal* "$journal"/*.segment
	find "$journal/nsdump-symbols" -type f -exec zstd -dcf {} +
}

# record_secrets [OPTION...]: of a process from before, a brief one, and one in a container.
record_secrets() {
	spawn /run/busybox sh -c 'while :; do :; done' secret-old
	start_journal -F 199 --segment 0.5s "$@"
	/run/busybox true secret-brief
	boxed box --ro-bind / / /run/busybox sh -c 'sleep 1; :' secret-boxed
	stop_journal
	kill_spawned
	unpack >bytes
}

@test "journal: --no-arguments leaves no argument in any byte, and keeps each program's path" {
	record_secrets
	assert_equal "$(grep -aoE 'secret-(old|brief|boxed)' bytes | sort -u | xargs)" \
		'secret-boxed secret-brief secret-old'
	rm -r "$journal"
	record_secrets --no-arguments
	run -1 grep -ac secret- bytes
	assert_contains "$(nsdump log -i "$journal" --ns box)" /run/busybox
}
