#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Where a name could be that of other code, and the cures that misses name.

load ../lib/common
load ../lib/symbols

setup() {
	begin
	# A staged stream starts at 100 s.
	START=$(($(awk -F 'realtime_offset=' 'NR == 1 { print $2 }' script) + 100000000000))
	rec task pid=7
}

# piece ID MS LINE...: more of a JIT map, written so long after the start of the stream.
piece() {
	local file=piece$((++pieces))

	printf '%s\n' "${@:3}" >"$file"
	rec file_data "file_id=$1" "offset=${sizes[$1]:=0}" "data=@$file"
	sizes[$1]=$((sizes[$1] + $(wc -c <"$file")))
	rec file "file_id=$1" kind=2 "data_size=${sizes[$1]}" "mtime=$((START + $2 * 1000000))"
}

jit() {
	rec map pid=7 start=0x1000 length=0x1000 path=//anon "jit_id=$1"
}

jvm_line() {
	printf '0x%016x 0x%016x %s' "$1" 256 "$2"
}

# twins: alpha and beta are different programs with one build id.
twins() {
	mkdir bin
	for name in alpha beta; do
		echo "void ${name}_work(void) {} int main(void) {}" |
			cc -x c -g -Wl,--build-id=0x$TWIN_ID -o "bin/$name" -
	done
}
TWIN_ID=00112233445566778899aabbccddeeff00112233

@test "functions that were folded into one are all named, and aliases are not" {
	cat >x.c <<-'EOF'
		volatile int sink;
		void cold(void) { sink++; }
		void hot(void) { sink++; }
		void get(void) { sink--; }
		void __x_get(void) __attribute__((alias("get")));
		void fetch(void) __attribute__((weak, alias("get")));
		int main(void) {}
	EOF
	clang -O1 -g -ffunction-sections -fuse-ld=lld -Wl,--icf=all -o x x.c
	rec save file_id=1 from=x flags=2
	map_code 7 x file_id=1
	sample 7 "$(address x hot),$(address x get 1)"
	assert_equal "$(folded)" "host;app;get;hot or cold 1"
}

@test "the C library's aliases keep one name" {
	rec save file_id=1 "from=$ONE"
	map_code 7 "$ONE" file_id=1
	sample 7 "$(address "$ONE" __libc_malloc),$(address "$ONE" __libc_free 1)"
	assert_equal "$(folded)" "host;app;free;malloc 1"
}

@test "of two programs with one build ID, --binaries gives the right one or none" {
	twins
	map_code 7 bin/beta "build_id=$TWIN_ID" path=/gone/beta
	sample 7 "$(address bin/beta beta_work)"
	rec task pid=8 name=other
	map_code 8 bin/alpha "build_id=$TWIN_ID" path=/gone/alpha
	sample 8 "$(address bin/alpha alpha_work)"
	assert_equal "$(leaves --binaries bin)" "beta_work alpha_work"
	put bin/alpha root/gone/alpha
	mv bin/alpha bin/renamed
	assert_equal "$(leaves --binaries bin)" "beta_work [unknown in alpha]"
	assert_contains "$(<summary)" "different programs have this build ID"
	assert_contains "$(<summary)" --symfs
	assert_equal "$(leaves --binaries bin --symfs root)" "beta_work alpha_work"
}

@test "a program, its stripped copy and its debug file are one build" {
	put "$ONE" bin/a
	split_debug "$ONE" bin/b bin/c
	strip --discard-all -o bin/d "$ONE"
	map_code 7 "$ONE" "build_id=$(build_id "$ONE")"
	sample 7 "$(address "$ONE" main 1)"
	assert_equal "$(leaves --binaries bin)" main
}

@test "another program with a saved file's build ID lends it no names" {
	twins
	mv bin/beta .
	rec save file_id=1 from=beta
	map_code 7 beta file_id=1
	sample 7 "$(address beta beta_work)"
	assert_equal "$(leaves --binaries bin)" beta_work
}

@test "two saved programs with one build ID stand in for no third, and symfs writes neither" {
	twins
	rec save file_id=1 from=bin/alpha path=/alpha
	finish
	nsdump symfs first
	cp script with-alpha
	rec save file_id=2 from=bin/beta path=/beta
	rec save file_id=3 "from=$ONE" path=/one
	map_code 7 bin/beta "build_id=$TWIN_ID"
	sample 7 "$(address bin/beta beta_work)"
	assert_equal "$(leaves)" "[unknown in x]"
	run -0 nsdump symfs second
	assert_contains "$output" "2 different programs"
	assert_equal "$(find second -type f | wc -l)" 1
	sed s/alpha/beta/g with-alpha >script
	finish
	run -1 nsdump symfs first
	assert_contains "$output" "another program with the build ID of /beta"
}

@test "a JIT map is not used across an exec, whether it is left, added to or written anew" {
	jit 5
	piece 5 1 "1000 100 old"
	rec pause ms=100
	sample 7 0x1010
	rec exec pid=7 name=next
	jit 6
	sample 7 0x1010,0x1211
	cp script common
	piece 6 1 "1000 100 old"
	assert_equal "$(folded)" $'host;app;old 1\nhost;next;[unknown in jit];[unknown in jit] 1'
	cp common script && sizes[6]=0
	piece 6 200 "1000 100 old" "1200 100 new"
	assert_equal "$(folded)" $'host;app;old 1\nhost;next;new;[unknown in jit] 1'
	cp common script && sizes[6]=0
	piece 5 200 "1000 100 new"
	piece 6 200 "1000 100 new"
	assert_equal "$(leaves)" "old new"
}

@test "a child's JIT code is named only from what its parent had listed by the fork" {
	jit 5
	piece 5 1 "1000 100 before"
	rec pause ms=100
	rec fork pid=8 creator=7 name=child
	piece 5 200 "1200 100 after"
	sample 7 0x1210,0x1011
	sample 8 0x1210,0x1011
	assert_equal "$(folded)" $'host;app;before;after 1\nhost;child;before;[unknown in jit] 1'
}

@test "a JVM's code is named only between two snapshots that agree" {
	local fixed same

	fixed=$(jvm_line 0x1000 Interpreter) same=$(jvm_line 0x1200 same)
	jit 5
	sample 7 0x1010,0x1211,0x1411
	rec pause ms=100
	piece 5 50 "$fixed" "$same" "$(jvm_line 0x1400 freed)"
	sample 7 0x1210,0x1411
	rec pause ms=100
	piece 5 150 "$fixed" "$same" "$(jvm_line 0x1400 successor)"
	sample 7 0x1210
	assert_equal "$(folded | sed 's/unknown in jit//g' | LC_ALL=C sort)" \
		$'host;app;[] 1\nhost;app;[];[];Interpreter 1\nhost;app;[];same 1'
	assert_contains "$(<summary)" "jcmd PID Compiler.perfmap before and after"
}

@test "anonymous code has the names beneath it in the program's text, and not in a library's" {
	rec save file_id=1 "from=$ONE"
	rec exec pid=7
	map_code 7 "$ONE" file_id=1
	BASE=0x10000000 map_code 7 "$ONE" file_id=1
	copy=$(address "$ONE" one_hidden) reused=$(BASE=0x10000000 address "$ONE" one_hidden 1)
	rec map pid=7 "start=$((copy & ~4095))" length=4096 path=//anon
	rec map pid=7 "start=$((reused & ~4095))" length=4096 path=//anon
	sample 7 "$copy,$reused"
	assert_equal "$(folded)" "host;app;[unknown in jit];one_hidden 1"
}

@test "without a wall clock, a file that was written after the input is not the one that ran" {
	begin flags=0
	put "$ONE" x
	rec task pid=7
	map_code 7 x "path=$PWD/x" "inode=$(stat -c %i x)" "device=$(stat -c %d x)"
	sample 7 "$(address x one_hidden 1)"
	touch -d '1 minute ago' x
	assert_equal "$(leaves)" one_hidden
	cat "$TWO" >x
	touch -d '1 minute' x
	assert_equal "$(leaves)" "[unknown in x]"
}

@test "a build ID that perf read from a rewritten file is not used" {
	put "$TWO" x
	touch -d '1 hour' x
	map_code 7 x "path=$PWD/x" "inode=$(stat -c %i x)" "device=$(stat -c %d x)" flags=4 \
		"build_id=$(build_id x)"
	sample 7 "$(address x two_hidden 1)"
	assert_equal "$(leaves)" "[unknown in x]"
}

@test "the cure for a file that was not saved works, with a build ID and without" {
	put "$ONE" root/app/x
	map_code 7 "$ONE" file_id=1
	sample 7 "$(address "$ONE" one_hidden 1)"
	for miss in 1 3 4 5 6 7 8 9 10; do
		rec file file_id=1 kind=1 miss=$miss
		assert_equal "$(file_fact cure | grep -o -e '--[a-z]*')" --symfs
		assert_equal "$(leaves --symfs root)" one_hidden
		rec file file_id=1 kind=1 miss=$miss "build_id=$(build_id "$ONE")"
		assert_contains "$(file_fact cure)" --binaries
		assert_equal "$(leaves --binaries root)" one_hidden
	done
}

@test "root is not told to record as root" {
	for flags in 4 0x104; do
		begin source=2 flags=$flags
		rec task pid=7
		map_code 7 "$ONE" file_id=1
		sample 7 "0xffffffff81000010,$(address "$ONE" main 1)" nr_kernel=1
		for miss in 1 3; do
			rec file file_id=1 kind=1 miss=$miss
			folded >/dev/null
			assert_equal "$(grep -c 'as root' summary)" $((flags == 4))
		done
	done
}
