#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What is read from a file, against binutils.

load ../lib/common
load ../lib/symbols

SOURCE=$NSDUMP_TOP/tests/programs/symbols/program.c

setup() {
	begin
	rec task pid=7
}

# saved FILE FIELD...: pid 7 runs FILE, which the capture holds.
saved() {
	map_code 7 "$1" file_id=1
	rec save file_id=1 "from=$1" path=/app/x "${@:2}"
}

# Samples the first and last byte of each function that nm lists with a size, each in a task of its
# own, and demands one of the names that nm gives to that address.
agrees_with_nm() {
	local file=$1

	nm -S --defined-only "${@:2}" | awk 'NF == 4 && $3 ~ /^[tTWi]$/ { sub(/@.*/, "", $4); print }' >listed
	saved "$file"
	python3 - "$BASE" >>script <<-'EOF'
		import sys
		for start, size in {tuple(int(n, 16) for n in l.split()[:2]) for l in open("listed")}:
		    for at in start, start + size - 1:
		        print(f"sample\tpid=7\ttid={10 + start}\tchain={int(sys.argv[1], 16) + at}")
	EOF
	finish
	nsdump report --json --no-demangle --sort tid,function >report.json
	python3 - <<-'EOF'
		import json
		listed = {(int(l.split()[0], 16), l.split()[3]) for l in open("listed")}
		rows = json.load(open("report.json"))["rows"]
		assert {r["tid"] - 10 for r in rows} == {start for start, _ in listed} and listed
		wrong = [r for r in rows for name in r["function"].split(" or ")
		         if (r["tid"] - 10, name) not in listed and name != "others"]
		assert not wrong, wrong[:5]
	EOF
}

@test "every function of a static program has a name that nm gives it" {
	agrees_with_nm "$ONE" "$ONE"
}

@test "every exported function of the C library has a name that nm gives it" {
	strip -o libc.so "$(cc -print-file-name=libc.so.6)"
	agrees_with_nm libc.so -D libc.so
}

@test "32-bit and big-endian files, and code whose offset is not its address" {
	for target in i386-linux-gnu powerpc64-linux-gnu aarch64_be-linux-gnu; do
		begin
		rec task pid=7
		echo 'static void __attribute__((used)) a(void) {} void b(void) {}' >ab.c
		[[ $target == powerpc* ]] && abi=-mabi=elfv2 || abi=-O0
		clang --target=$target -fuse-ld=lld -nostdlib -shared -fPIC -w -o ab.so ab.c "$abi"
		agrees_with_nm ab.so ab.so
	done
}

@test "a stripped function is not named after the exported one before it" {
	cc -DBUILD=one -O1 -fno-toplevel-reorder -shared -fPIC -o full.so "$SOURCE"
	strip -o bare.so full.so
	saved bare.so
	sample 7 "$(address full.so one_hidden 4)"
	sample 7 "$(address full.so one_public 4)"
	assert_equal "$(leaves)" "one_public $(unnamed full.so one_hidden)"
	assert_contains "$(<summary)" "Named 50.0% of 2 samples"
	assert_contains "$(<summary)" "why: it is stripped"
	assert_equal "$(file_fact miss)" no_symbol
}

@test "a file without section headers gives its dynamic symbols" {
	cc -DBUILD=one -shared -fPIC -o full.so "$SOURCE"
	cp full.so bare.so
	dd if=/dev/zero of=bare.so bs=1 seek=40 count=8 conv=notrunc status=none
	dd if=/dev/zero of=bare.so bs=1 seek=60 count=4 conv=notrunc status=none
	saved bare.so
	sample 7 "$(address full.so one_public)"
	assert_equal "$(leaves)" one_public
}

@test "a return address belongs to the call before it" {
	saved "$ONE"
	sample 7 "$(address "$ONE" one_public),$(address "$ONE" one_public)"
	assert_equal "$(folded)" "host;app;one_hidden;one_public 1"
}

@test "a pointer to a function is no call from the sizeless one before it" {
	saved "$ONE"
	sample 7 "$(address "$ONE" one_public),$(address "$ONE" __do_global_dtors_aux)"
	sample 7 "$(address "$ONE" register_tm_clones 8)"
	assert_equal "$(folded)" $'host;app;one_public 1\nhost;app;register_tm_clones 1'
}

@test "PLT stubs have objdump's names, with each linker's layout" {
	local options start name

	for options in "" -Wl,-z,now "-fcf-protection -Wl,-z,ibtplt" -fuse-ld=lld; do
		begin
		rec task pid=7
		# shellcheck disable=SC2086
		cc -DBUILD=one $options -s -o linked "$SOURCE"
		saved linked
		objdump -d linked | sed -n 's/^\([0-9a-f]*\) <\([a-z_]*@plt\)>:/\1 \2/p' >stubs
		while read -r start name; do
			sample 7 $((BASE + 0x$start + 1))
		done <stubs
		assert_contains "$(<stubs)" strtol@plt
		assert_equal "$(leaves)" "$(cut -d' ' -f2 stubs | LC_ALL=C sort | paste -sd ' ')"
	done
}

@test "arm64 PLT stubs" {
	echo 'void far(void); void away(void); void f(void) { far(); away(); }' >f.c
	clang --target=aarch64-linux-gnu -fuse-ld=lld -nostdlib -shared -fPIC -o f.so f.c
	saved f.so
	plt=0x$(readelf -SW f.so | sed -n 's/.* \.plt  *PROGBITS  *\([0-9a-f]*\).*/\1/p')
	# The ABI's header is 32 bytes and each stub 16, in the order of the relocations.
	sample 7 $((BASE + plt + 32)),$((BASE + plt + 52))
	assert_equal "$(folded)" "host;app;away@plt;far@plt 1"
}

@test "C++ and Rust names read as c++filt gives them, without parameters" {
	local symbol symbols=(_ZN6shapes4GridIiE4fillEv _ZNSt6vectorIiSaIiEE9push_backERKi
		_RNvNtCs1234_7mycrate3foo3bar _Znot_mangled)

	for symbol in "${symbols[@]}" _ZN4core3fmt5write17h0123456789abcdefE; do
		echo "void f$symbol(void) __asm__(\"$symbol\"); void f$symbol(void) {}"
	done >names.c
	cc -shared -fPIC -o names.so names.c
	saved names.so
	for symbol in "${symbols[@]}" _ZN4core3fmt5write17h0123456789abcdefE; do
		sample 7 "$(address names.so "$symbol")"
	done
	assert_equal "$(leaves)" "$({
		c++filt -p -i "${symbols[@]}"
		echo core::fmt::write
	} | LC_ALL=C sort | paste -sd ' ')"
	assert_contains "$(leaves --no-demangle)" _ZN6shapes4GridIiE4fillEv
}

@test "lines and inlined frames are addr2line's at every instruction" {
	local compiler at count

	for compiler in "gcc -gdwarf-4" "gcc -gz" clang; do
		begin
		rec task pid=7
		$compiler -DBUILD=one -O2 -g -o lined "$SOURCE"
		saved lined flags=2
		objdump -d --disassemble=one_hidden lined | sed -n 's/^ *\([0-9a-f]*\):\t.*\t.*/\1/p' >all
		while read -r at; do
			rec sample pid=7 "tid=$((0x$at))" "chain=$((BASE + 0x$at))"
		done <all
		finish
		nsdump report --json --sort tid,function,line |
			jq -r '.rows[] | "\(.tid) \(.function) \(.line // 0)"' | sort >ours
		llvm-addr2line -a -f -i -e lined <all | python3 -c '
import re, sys
for block in re.split(r"^0x", sys.stdin.read(), flags=re.M)[1:]:
    at, *rest = block.splitlines()
    for name, place in zip(rest[::2], rest[1::2]):
        print(int(at, 16), name, re.search(r":(\d+)", place)[1])' | sort >theirs
		count=$(grep -c one_inner theirs)
		((count > 0))
		diff ours theirs
	done
	assert_contains "$(folded)" ";one_hidden;one_outer;one_inner "
	refute_contains "$(folded --no-inline)" one_inner
	assert_contains "$(nsdump report --sort line)" "$SOURCE:"
}

@test "a debug file is found in each place that a distribution or flatpak uses" {
	local id place

	id=$(build_id "$ONE")
	for place in app/bin/x.debug app/bin/.debug/x.debug usr/lib/debug/app/bin/x.debug \
		app/lib/debug/bin/x.debug "usr/lib/debug/.build-id/${id::2}/${id:2}.debug"; do
		begin
		rm -rf root
		split_debug "$ONE" root/app/bin/x x.debug
		put x.debug "root/$place"
		rec task pid=7
		saved root/app/bin/x root=root path=/app/bin/x
		sample 7 "$(address "$ONE" one_hidden)"
		assert_equal "$place $(leaves)" "$place one_hidden"
	done
}

@test "without a build id, a debug link's checksum decides" {
	objcopy -R .note.gnu.build-id "$ONE" plain
	split_debug plain root/app/x root/app/x.debug
	saved root/app/x root=root
	sample 7 "$(address "$ONE" one_hidden)"
	assert_equal "$(leaves)" one_hidden
	echo >>root/app/x.debug
	assert_equal "$(leaves)" "$(unnamed "$ONE" one_hidden)"
	assert_contains "$(<summary)" "belongs to another build"
}

@test "a debug file of another build, a FIFO, a sparse giant or a link out of the root is refused" {
	split_debug "$ONE" root/app/x x.debug
	saved root/app/x root=root
	sample 7 "$(address "$ONE" one_hidden)"
	put "$TWO" root/app/x.debug
	assert_contains "$(file_fact reason)" "belongs to another build"
	rm root/app/x.debug && mkfifo root/app/x.debug
	assert_contains "$(file_fact reason)" "not a regular file"
	rm root/app/x.debug && truncate -s 1T root/app/x.debug
	assert_contains "$(file_fact reason)" "too large"
	for target in "$PWD/x.debug" ../../x.debug; do
		ln -sf "$target" root/app/x.debug
		assert_equal "$(leaves)" "$(unnamed "$ONE" one_hidden)"
	done
}

@test "MiniDebugInfo" {
	objcopy --only-keep-debug "$ONE" mini
	objcopy -S --keep-symbol=one_hidden mini
	xz mini
	objcopy --strip-all --add-section .gnu_debugdata=mini.xz "$ONE" small
	saved small
	sample 7 "$(address "$ONE" one_hidden)"
	assert_equal "$(leaves)" one_hidden
}

@test "a debug file that is supplied later gives names, lines and inlined frames" {
	split_debug "$ONE" bare later/x.debug
	saved bare
	at=$(address "$ONE" one_hidden)
	for offset in {0..40}; do
		sample 7 $((at + offset))
	done
	assert_equal "$(leaves)" "$(unnamed "$ONE" one_hidden)"
	assert_contains "$(folded --binaries later)" "one_hidden;one_outer;one_inner"
}

@test "a file that is cut short or is no ELF is a miss with its reason" {
	head -c 300000 "$ONE" >short
	map_code 7 "$ONE" file_id=1
	sample 7 "$(address "$ONE" one_hidden)"
	rec save file_id=1 from=short
	assert_contains "$(file_fact reason)" "cut short"
	rec save file_id=1 "from=$SOURCE"
	assert_contains "$(file_fact reason)" "not an ELF file"
	assert_equal "$(file_fact miss)" bad_file
}

@test "damaged symbols in a capture cost only that file's names" {
	local seed

	cc -DBUILD=one -O2 -g -o small "$SOURCE"
	map_code 7 "$TWO" file_id=1000
	rec save file_id=1000 "from=$TWO"
	sample 7 "$(address "$TWO" two_hidden)"
	python3 - <<-'EOF'
		import random
		good = open("small", "rb").read()
		for seed in range(1, 61):
		    random.seed(seed)
		    bad = bytearray(good)
		    for _ in range(seed * 3):
		        bad[random.randrange(len(bad) // 2 if seed % 2 else 4, len(bad))] = random.choice(b"\0\xff\x7f\x01")
		    open(f"bad{seed}", "wb").write(bad)
	EOF
	at=$(address small one_hidden 16)
	for seed in {1..60}; do
		rec task "pid=$((100 + seed))" name=bad
		rec map "pid=$((100 + seed))" "start=$BASE" length=0x4000 "file_id=$seed" path=/bad
		rec save "file_id=$seed" "from=bad$seed" flags=3 "kind=$((seed % 3 != 0))"
		sample $((100 + seed)) "$at"
	done
	assert_contains "$(folded)" "host;app;two_hidden 1"
	assert_contains "$(<summary)" "of 61 samples"
}

@test "a slim file is far smaller than the program, and binutils read it" {
	saved "$ONE" flags=1
	finish
	nsdump symfs out
	id=$(build_id "$ONE")
	slim=out/.build-id/${id::2}/${id:2}/elf
	assert_equal "$(build_id "$slim")" "$id"
	assert_equal "$(nm "$slim" | grep -c ' one_\(hidden\|public\)$')" 2
	assert_equal "$(address "$slim" one_hidden)" "$(address "$ONE" one_hidden)"
	(($(stat -c %s "$slim") * 4 < $(stat -c %s "$ONE")))
}
