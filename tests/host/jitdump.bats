#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Which of a jitdump's functions a sample gets. A staged stream starts at 100,000 ms.

load ../lib/common
load ../lib/symbols

setup() {
	begin
	START=$(($(awk -F 'realtime_offset=' 'NR == 1 { print $2 }' script) + 100000000000))
}

# dump FILE FLAGS LOAD...
dump() {
	python3 -IS "$NSDUMP_TOP/tests/host/import/jitdump_writer.py" "${@:2}" >"$1"
}

# jit [JIT_ID [TASK_FIELD...]]: process 7, with its code at 0x1000 and its jitdump.
jit() {
	rec task pid=7 "${@:2}"
	rec map pid=7 start=0x9000 length=0x1000 "path=$PWD/jit-7.dump" "jit_id=${1:-0}"
	rec map pid=7 start=0x1000 length=0x4000 path=//anon jit_id=4
}

# samples PID CHAIN...: one every 100 ms.
samples() {
	for chain in "${@:2}"; do
		rec pause ms=100
		sample "$1" "$chain"
	done
}

# save FILE_FIELD...: the file "saved" is the data of the id 5.
save() {
	rec file_data file_id=5 data=@saved
	rec file file_id=5 kind=5 "data_size=$(wc -c <saved)" "$@"
}

# stacks_of INPUT OPTION...
stacks_of() {
	nsdump export --format folded -i "$@" 2>summary | sed 's/;\[truncated\]//' | LC_ALL=C sort
}

REUSED=(100050:0x1000:one 100250:0x1000:two 100350:0x1000:three)
IN_TURN=$'host;app;one 2\nhost;app;three 1\nhost;app;two 1'

@test "each sample gets the function of its moment, though the names come after all of them" {
	jit 5
	sample 7 0x1010
	samples 7 0x1010 0x1010 0x1010 0x1010
	dump saved 0 "${REUSED[@]}"
	save
	assert_equal "$(folded)" $'host;app;[unknown in jit] 1\n'"$IN_TURN"
}

@test "a jitdump that was left behind is read, unless it is a later process's" {
	jit
	samples 7 0x1010 0x1010 0x1010 0x1010
	rec exit pid=7
	dump jit-7.dump 0 "${REUSED[@]}"
	touch -d "@$((START / 1000000000 + 1))" jit-7.dump
	assert_equal "$(folded)" "$IN_TURN"
	assert_contains "$(<summary)" Unverified
	assert_equal "$(leaves --verified-only)" "[unknown in jit]"
	put jit-7.dump "root/$PWD/jit-7.dump"
	touch -d "@$((START / 1000000000 + 9))" jit-7.dump
	assert_equal "$(leaves)" "[unknown in jit]"
	assert_contains "$(<summary)" "jit-7.dump is that of another process"
	assert_equal "$(folded --symfs root)" "$IN_TURN"
}

@test "times on another clock settle nothing, but an address with one function is named" {
	jit 5
	samples 7 0x1010,0x1211
	cp script common
	for case in "1 100 JITDUMP_USE_ARCH_TIMESTAMP" "0 5 CLOCK_MONOTONIC" "0 900 CLOCK_MONOTONIC"; do
		read -r flags seconds cure <<<"$case"
		cp common script
		dump saved "$flags" "${seconds}010:0x1000:one" "${seconds}020:0x1000:two" \
			"${seconds}030:0x1200:only"
		save "mtime=$((START + 200000000))"
		assert_equal "$(folded)" "host;app;only;[unknown in jit] 1"
		assert_contains "$(<summary)" "$cure"
	done
}

@test "a time namespace's offset is taken off" {
	jit 5 monotonic_offset=500000000000
	samples 7 0x1010 0x1010 0x1010 0x1010
	dump saved 0 "${REUSED[@]/#100/600}"
	save
	assert_equal "$(folded)" "$IN_TURN"
}

@test "after a reboot, times are those of the new boot" {
	rec pause ms=900000
	rec resume since=101000000000 boot_time=900000000000 boot_id=second
	jit 5
	samples 7 0x1010 0x1010 0x1010 0x1010
	dump saved 0 "${REUSED[@]}"
	save
	assert_equal "$(folded)" "$IN_TURN"
}

@test "a child has its parent's code up to the fork, then its own, and none after an exec" {
	jit 5
	rec pause ms=100
	rec fork pid=8 creator=7 name=child
	samples 7 0x1010,0x1211
	samples 8 0x1010,0x1211
	rec exec pid=8 name=next
	rec map pid=8 start=0x1000 length=0x4000 path=//anon
	samples 8 0x1010
	dump saved 0 100050:0x1000:before 100150:0x1000:after 100160:0x1200:own:8
	save
	assert_equal "$(folded)" "host;app;[unknown in jit];after 1
host;child;own;before 1
host;next;[unknown in jit] 1"
}

@test "a jitdump that was lost names no sample after its last reading" {
	jit 5
	samples 7 0x1010 0x1010 0x1010
	dump saved 0 100050:0x1000:one
	save miss=2 "mtime=$((START + 250000000))"
	assert_equal "$(folded)" $'host;app;[unknown in jit] 1\nhost;app;one 2'
	assert_contains "$(<summary)" "its jitdump was not read up to these samples"
}

@test "code that is not flushed yet gets its name from the JIT map, or none, and what it may have replaced is marked" {
	jit
	samples 7 0x1010 0x1110 0x4010
	dump jit-7.dump 0 100010:0x4000:far 100020:0x1100:freed 100030:0x1000:last 100040:0x1100:new
	truncate -s -280 jit-7.dump
	touch -d "@$((START / 1000000000 + 1))" jit-7.dump
	assert_equal "$(leaves)" "[unknown in jit] far (inferred) last (inferred)"
	assert_contains "$(<summary)" "has not yet flushed"
	assert_contains "$(<summary)" "The function of 2 samples is marked (inferred)"
	echo '1100 100 new' >map
	rec save file_id=4 kind=2 from=map
	assert_equal "$(leaves)" "far (inferred) last (inferred) new"
}

@test "a stripped file's code is named, but not from what was there before it" {
	jit 5
	rec pause ms=100
	rec map pid=7 start=0x20000 length=0x1000 path=/gone/libnode.so
	samples 7 0x20010 0x20210
	dump saved 0 100050:0x20000:earlier 100150:0x20200:builtin
	save
	assert_equal "$(leaves)" "[unknown in libnode.so] builtin"
}

@test "a journal and a cut keep the names, also of a child whose parent has no sample" {
	rec dump_start
	jit 5
	rec dump_end
	rec pause ms=100
	rec fork pid=8 creator=7 name=child
	rec map pid=8 start=0x9000 length=0x1000 path=/tmp/jit-8.dump jit_id=6
	dump saved 0 100050:0x1000:inherited 101250:0x1200:one:8 102450:0x1200:two:8
	save
	for _ in 1 2; do
		rec pause ms=1100
		samples 8 0x1210,0x1011
	done
	rec stream_end
	both=$'host;child;inherited;one 1\nhost;child;inherited;two 1'
	assert_equal "$(folded)" "$both"
	"$NSDUMP_BUILD/tests/programs/journal/feed" nsdump.data journal 1s
	assert_equal "$(stacks_of journal)" "$both"
	nsdump export -i journal --since 102 --format capture -o cut.nsdump
	assert_equal "$(stacks_of cut.nsdump)" "host;child;inherited;two 1"
	nsdump export --pid 1 --format capture -o other.nsdump
	refute_contains "$(nsdump-read -i other.nsdump --text)" kind=5
}
