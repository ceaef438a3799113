#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What nsdump record refuses before it records. The rest is tested in guests.

load ../lib/common

setup() {
	mkdir "$BATS_TEST_TMPDIR/here"
	cd "$BATS_TEST_TMPDIR/here" || return
}

# refuses STATUS COMPLAINT OPTION...
refuses() {
	run "-$1" nsdump record "${@:3}"
	assert_contains "$output" "$2"
}

@test "wrong values are usage errors that name the option" {
	refuses 2 '-d takes a number of seconds' -d 0
	refuses 2 '-d takes a number of seconds' -d 5min
	refuses 2 '-F takes a whole number' -F 0
	refuses 2 '--call-graph takes auto, fp, dwarf' --call-graph lbr
	refuses 2 '--call-graph dwarf takes' --call-graph dwarf,100000
	refuses 2 'at least 64K' --max-size 10
	refuses 2 '--max-size takes' --max-size 10X
	refuses 2 '--source takes' --source=perf
	refuses 2 'is not open for writing' --ready-fd 99
	refuses 2 '--no-samples cannot go with' --no-samples -F 99
	refuses 2 'is not a list of pids' -p nginx
	refuses 2 'cannot go with --ns' -p 1 --ns web
	refuses 2 '--only-command needs a command' --only-command
	refuses 2 '--exit-status needs a command' --exit-status
	refuses 1 'no process has the pid 4194304' --source=procfs -p 4194304
	refuses 2 '-o needs a file name' -o ''
	assert_equal "$(ls -A)" ''
}

@test "journal: wrong values are usage errors, and no folder is made" {
	local -a journal=(--journal --source=module -d 1 -o journal)

	refuses 2 '--keep takes a time' "${journal[@]}" --keep soon
	refuses 2 '--segment takes a time of at least 0.1s' "${journal[@]}" --segment 0.01s
	refuses 2 'at least 1M' "${journal[@]}" --max-size 100K
	refuses 2 "no group is known as 'no such'" "${journal[@]}" --group 'no such'
	refuses 2 '--journal cannot go with' "${journal[@]}" --no-samples
	refuses 2 '--journal cannot go with' "${journal[@]}" --call-graph dwarf
	refuses 2 '-o names a folder' --journal -o -
	refuses 2 'go with --journal' --keep 1d
	refuses 2 'go with --journal' --segment 1m
	refuses 2 'go with --journal' --group 0
	assert_equal "$(ls -A)" ''
}

@test "journal: a file, or a folder that others may write to, is refused and left as it is" {
	local before journal=(--journal --source=module -d 1 -o)

	mkdir -m 1777 sticky
	mkdir -m 775 shared
	echo mine >shared/notes
	before=$(find . -printf '%p %m %U:%G %s %C@\n')
	refuses 1 'sticky: other users may write there' "${journal[@]}" sticky
	refuses 1 'shared: other users may write there' "${journal[@]}" shared
	refuses 1 'is not a folder' "${journal[@]}" shared/notes
	refuses 1 'cannot write in absent/journal: No such file' "${journal[@]}" absent/journal
	assert_equal "$(find . -printf '%p %m %U:%G %s %C@\n')" "$before"
}

@test "a file that cannot be made is an error, and nothing is left" {
	refuses 1 'cannot create absent/capture: No such file' --source=procfs -o absent/capture --ready-file ready
	refuses 1 'cannot create absent/ready: No such file' --source=procfs --ready-file absent/ready
	refuses 1 'Is a directory' --source=procfs -o .
	assert_equal "$(ls -A)" ''
}

@test "--ready-file does not destroy a file that holds something else" {
	echo 'a day of work' >notes
	refuses 1 'notes holds other data' --source=procfs --ready-file notes
	assert_equal "$(<notes)" 'a day of work'
}

@test "--source=module without the module fails, and leaves the earlier capture" {
	[[ ! -e /dev/nsstatedump ]] || skip "the module is loaded on this machine"
	echo earlier >nsdump.data
	refuses 1 'not loaded' --source=module -d 1
	assert_equal "$(ls -A) $(<nsdump.data)" 'nsdump.data earlier'
}
