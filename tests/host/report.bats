#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Address spaces over time, JIT and kernel names, and the outputs.

load ../lib/common
load ../lib/symbols

setup() {
	begin
	rec save file_id=1 "from=$ONE"
	rec save file_id=2 "from=$TWO"
	HIDDEN=$(address "$ONE" one_hidden 1)
	PUBLIC=$(address "$ONE" one_public 1)
	MAIN=$(address "$ONE" main 1)
	rec task pid=7 name=first
	map_code 7 "$ONE" file_id=1
}

@test "a child inherits mappings, and then the two go their own ways" {
	rec fork pid=8 creator=7 name=child
	map_code 7 "$TWO" file_id=2
	sample 7 "$HIDDEN"
	sample 8 "$HIDDEN"
	assert_equal "$(folded)" $'host;child;one_hidden 1\nhost;first;two_hidden 1'
}

@test "an exec drops mappings, also when its record follows the new ones" {
	rec exec pid=7 name=second
	sample 7 "$HIDDEN"
	rec map pid=7 flags=2
	map_code 7 "$TWO" file_id=2
	rec exec pid=7 name=third
	sample 7 "$HIDDEN"
	assert_equal "$(folded)" $'host;second;[unknown] 1\nhost;third;two_hidden 1'
}

@test "a mapping replaces only the part that it covers" {
	rec map pid=7 "start=$((PUBLIC - 1))" length=2 path=//anon
	sample 7 "$HIDDEN,$((PUBLIC + 1)),$MAIN"
	assert_equal "$(folded)" "host;first;main;[unknown in jit];one_hidden 1"
}

@test "a process with a reused pid has none of the last one's mappings" {
	rec exit pid=7 name=first
	rec task pid=7 name=second
	sample 7 "$HIDDEN"
	assert_equal "$(folded)" "host;second;[unknown] 1"
}

@test "a mapping from a joined file is named from the capture's file" {
	map_code 7 "$ONE"
	sample 7 "$HIDDEN"
	rec task pid=8 name=other
	map_code 8 "$TWO" "build_id=$(build_id "$TWO")" path=/elsewhere
	sample 8 "$HIDDEN"
	rec task pid=9 name=stranger
	map_code 9 "$TWO"
	sample 9 "$HIDDEN"
	assert_equal "$(leaves)" "one_hidden two_hidden [unknown in x]"
}

@test "a file that never came, or came in part, is a miss" {
	map_code 7 "$ONE" file_id=3
	sample 7 "$HIDDEN"
	assert_contains "$(file_fact reason)" "ended before it was copied"
	rec file_data file_id=3 data=7f454c46
	rec file file_id=3 kind=1 data_size=999
	assert_contains "$(file_fact reason)" "incomplete"
	rec file file_id=3 kind=1 same_as=2
	assert_equal "$(leaves)" two_hidden
	rec file file_id=3 kind=1 same_as=3
	assert_equal "$(leaves)" "[unknown in x]"
}

jit_piece() {
	printf '%s\n' "$2" >"piece$1"
	rec file_data file_id=5 "offset=${written:=0}" "data=@piece$1"
	written=$((written + ${#2} + 1))
}

@test "a reused JIT address has the name of its time, and none while that is in doubt" {
	rec map pid=7 start=0x1000 length=0x1000 path=//anon jit_id=5
	sample 7 0x1800
	jit_piece 1 "1000 100 old code"
	sample 7 0x1010
	jit_piece 2 "1200 10 filler"
	jit_piece 3 "1210 10 filler"
	sample 7 0x1010
	jit_piece 4 "0x1008 0x100 new code"
	sample 7 0x1010
	jit_piece 5 "1800 10 listed late"
	assert_equal "$(leaves)" "[unknown in jit] listed late new code old code"
	assert_contains "$(<summary)" "different functions at one address"
}

@test "kernel symbols count from when they were loaded" {
	sample 7 "0xffffffff81000010,0xffffffffc0000010,$HIDDEN" nr_kernel=2
	sample 7 0xffffffff81000100 nr_kernel=1
	rec kernel_symbol start=0xffffffff81000000 length=0x100 name=schedule
	rec kernel_symbol start=0xffffffffc0000000 length=0x100 name=early module=a
	rec kernel_symbol start=0xffffffffc0000000 length=0x100 name=late module=b since=999000000000
	assert_equal "$(folded)" $'host;first;[unknown in kernel] 1\nhost;first;one_hidden;early;schedule 1'
	assert_contains "$(nsdump report)" "[a]"
}

@test "the names of generated code do not pass for the kernel's list" {
	sample 7 0xffffffff81000010,0xffffffffc0000010 nr_kernel=2
	rec kernel_symbol start=0xffffffffc0000000 length=0x100 name=bpf_prog_1 module=bpf
	rec kernel_symbol start=0xffffffffc0001000 length=0x100 name=ftrace_trampoline since=5
	assert_equal "$(folded)" 'host;first;bpf_prog_1;[unknown in kernel] 1'
	assert_contains "$(<summary)" kernel.kptr_restrict
	refute_contains "$(<summary)" "does not cover"
	rec kernel_symbol start=0xffffffff82000000 length=0x100 name=schedule
	folded
	assert_contains "$(<summary)" "does not cover"
}

@test "a kernel function that was interrupted at its first byte is not the one before it" {
	rec kernel_symbol start=0xffffffff81000000 length=0x100 name=before
	rec kernel_symbol start=0xffffffff81000100 length=0x100 name=interrupted
	rec kernel_symbol start=0xffffffff81000200 length=0x100 name=asm_sysvec_timer
	rec kernel_symbol start=0xffffffff81000300 length=0x100 name=do_exit
	sample 7 0xffffffff81000210,0xffffffff81000100 nr_kernel=2
	sample 7 0xffffffff81000310,0xffffffff81000100 nr_kernel=2
	assert_equal "$(folded)" $'host;first;before;do_exit 1\nhost;first;interrupted;asm_sysvec_timer 1'
}

@test "kallsyms of another boot is shifted for the kernel, and not used for modules" {
	rec map pid=-1 flags=1 start=0xffffffff82000000 length=0x10000 \
		file_offset=0xffffffff82000000 'path=[kernel.kallsyms]_text' build_id=aabb
	rec map pid=-1 flags=1 start=0xffffffffc0000000 length=0x1000 path=/lib/snd-pcm.ko.xz
	sample 7 0xffffffff82000110,0xffffffffc0000010 nr_kernel=2
	printf '%s\n' 'ffffffff81000000 T _text' 'ffffffff81000100 T schedule' \
		'ffffffff81000200 T _etext' $'ffffffffc0000000 t play\t[snd_pcm]' >kallsyms
	assert_equal "$(folded --kallsyms kallsyms)" "host;first;[unknown in snd_pcm];schedule 1"
	sed 's/$/\r/' kallsyms | iconv -t UTF-16 >wide
	assert_equal "$(folded --kallsyms wide)" "host;first;[unknown in snd_pcm];schedule 1"
	sed -i s/ffffffff81/ffffffff82/ kallsyms
	put kallsyms ".debug/[kernel.kallsyms]/aabb/kallsyms"
	assert_equal "$(folded)" "host;first;play;schedule 1"
	sed -i 's/^[0-9a-f]*/0000000000000000/' kallsyms
	run -1 nsdump report --kallsyms kallsyms
	assert_contains "$output" "copy /proc/kallsyms as root"
}

three_tasks() {
	rec task pid=8 vpid=1 name=inside
	rec container ns_inum=4026531844 runtime=podman id=abc name=web
	map_code 8 "$TWO" file_id=2
	sample 7 "$HIDDEN,$PUBLIC,$PUBLIC,$MAIN"
	sample 7 "$PUBLIC,$MAIN" period=5
	sample 8 "$HIDDEN,$MAIN"
	sample 8 "$((HIDDEN + 1)),$MAIN"
	sample 0 0xffffffff81000000 nr_kernel=1
	sample 99 0x1
}

@test "self and total, with a recursive function counted once" {
	three_tasks
	finish
	nsdump report --json >json
	assert_equal "$(jq -c '[.samples, .named_samples, .idle_samples, .unmatched_samples]' json)" "[6,4,1,1]"
	assert_equal "$(jq -c '.rows[1] | [.function, .self, .container, .pid, .vpid, .ids]' json)" \
		'["two_hidden",2,"web",8,1,[8,1]]'
	assert_equal "$(jq -c '.rows[] | select(.function == "one_public") | [.self, .total, .self_period]' json)" \
		"[1,2,5]"
	run -0 nsdump report
	assert_matches "${lines[0]}" "SELF +TOTAL +SAMPLES +NAMESPACE +PID +VPID +NAME +FILE +FUNCTION"
	assert_matches "${lines[2]}" "20.00% +20.00% +2 +web +8 +1 +inside +x +two_hidden"
	assert_contains "$output" "Named 66.6% of 6 samples"
}

@test "--sort, --limit and --ns" {
	three_tasks
	finish
	run -0 nsdump report --sort sym,total -n 2
	assert_matches "${lines[1]}" "0.00% +90.00% +0 +busy +.truncated.$"
	assert_matches "${lines[2]}" "0.00% +80.00% +0 +busy +main$"
	assert_equal "$(nsdump report --sort ns --json | jq -c '[.rows[] | [.self, .level, .idle]]')" \
		"[[2,0,false],[2,1,false],[1,null,true],[1,null,false]]"
	assert_equal "$(folded --ns web)" "host;web;inside;main;two_hidden 2"
	assert_contains "$(<summary)" "Named 100.0% of 2 samples"
	run -2 nsdump report --sort pid,colour
	assert_contains "$output" "unknown key 'colour'"
}

@test "folded lines keep idle and unmatched samples" {
	three_tasks
	assert_equal "$(folded)" "[idle];[idle];[unknown in kernel] 1
[unknown];[unknown task];[unknown] 1
host;first;main;one_public 5
host;first;main;one_public;one_public;one_hidden 1
host;web;inside;main;two_hidden 2"
}

@test "hostile names stay text" {
	rec task pid=8 name=$'x;y\e[2J\xff'
	rec frame frame_id=1 function=$'a;b\r"<\xc2\x85' path=$'/p\e]0;'
	rec frame frame_id=2 path=$'/q\e[m'
	sample 8 1,2 flags=1
	assert_equal "$(folded)" $'host;x:y?[2J\xef\xbf\xbd;[unknown in q?[m];a:b?"<? 1'
	refute_contains "$(nsdump report)$(<summary)" $'\e'
	assert_equal "$(nsdump report --json | jq -r '.rows[0].function')" $'a;b\r"<\xc2\x85'
}

@test "a capture without samples says what to do" {
	finish
	assert_contains "$(nsdump report)" "No samples"
	assert_equal "$(nsdump report --json | jq -c '[.rows, .named_percent]')" "[[],null]"
}

@test "symfs links each path that one build had into a sysroot, and no other" {
	begin
	rec save file_id=1 "from=$ONE" path=/app/only
	rec save file_id=2 "from=$ONE" path=/app/both
	rec save file_id=3 "from=$TWO" path=/app/both
	rec save file_id=4 "from=$TWO" path=/app/../../../escaped
	finish
	nsdump symfs out
	assert_equal "$(find . -name escaped -o -path './out/sysroot/*' ! -type d)" ./out/sysroot/app/only
	assert_equal "$(build_id out/sysroot/app/only)" "$(build_id "$ONE")"
	begin
	rec save file_id=1 "from=$TWO" path=/app/only
	finish
	run -0 nsdump symfs out
	assert_contains "$output" 'other programs at 1 of the paths'
}

@test "symfs leaves what is there, and refuses a capture without symbols" {
	finish
	perf buildid-cache --add "$ONE"
	run -0 nsdump symfs .debug
	assert_contains "$output" "1 written, 1 there already"
	id=$(build_id "$ONE")
	cmp "$ONE" ".debug/.build-id/${id::2}/${id:2}/elf"
	begin
	finish
	run -1 nsdump symfs out
	assert_contains "$output" "has no symbols"
	[[ ! -e out ]]
	run -2 nsdump symfs
}
