#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Where a stack ends, and whether it is whole.

load ../lib/common
load ../lib/symbols

CUT=0x4 UNWOUND=0x20 TRUNCATED=0x40 DEGRADED=0x80

setup() {
	begin
	rec task pid=7
	LEAF=$(address "$ONE" one_hidden 4)
	MAIN=$(address "$ONE" main 8)
	START=$(address "$ONE" _start 33)
	NOWHERE=0x1234
}

runs() {
	map_code 7 "$1" file_id=1
	rec save file_id=1 "from=$1" path=/app/x
}

totals() {
	nsdump report --json | jq -c "[$1]"
}

# The first byte of the padding after a function, by readelf's list of unwind entries.
padding() {
	readelf -wf "$1" | sed -n 's/.* FDE .*pc=\(.*\)\.\.\(.*\)/\1 \2/p' | sort >entries
	python3 - "$BASE" <<-'EOF'
		import sys
		entries = [[int(n, 16) for n in line.split()] for line in open("entries")]
		middle = entries[len(entries) // 2:]
		print(int(sys.argv[1], 16) + next(a[1] for a, b in zip(middle, middle[1:]) if b[0] - a[1] > 8))
	EOF
}

@test "each function of a stripped file is told apart, with the bounds that readelf gives it" {
	strip -o bare "$ONE"
	runs bare
	readelf -wf bare | sed -n 's/.* FDE .*pc=0*\(.*\)\.\.0*\(.*\)/\1 \2/p' >entries
	python3 - "$BASE" >>script <<-'EOF'
		import sys
		for start, end in ([int(n, 16) for n in line.split()] for line in open("entries")):
		    for at in start, end - 1:
		        print(f"sample\tpid=7\ttid=7\tperiod=1\tchain={int(sys.argv[1], 16) + at}")
	EOF
	sed 's/\(.*\) .*/host;app;x+0x\1 2/' entries | LC_ALL=C sort >expected
	(($(wc -l <expected) > 100))
	assert_equal "$(folded)" "$(<expected)"
	assert_contains "$(<summary)" "Named 0.0%"
}

@test "a chain ends before an address in no mapping, and the share of whole stacks is given" {
	runs "$ONE"
	sample 7 "$LEAF,$MAIN,$NOWHERE,$MAIN,$START"
	sample 7 "$LEAF,$MAIN,$START,$NOWHERE"
	assert_equal "$(marked)" $'host;app;[truncated];main;one_hidden 1\nhost;app;_start;main;one_hidden 1'
	assert_contains "$(<summary)" "and 100.0% of their 5 frames. Whole stacks: 50.0%."
	assert_contains "$(<summary)" "only with --call-graph fp"
	assert_equal "$(totals '.whole_samples, .whole_percent, .cut_samples')" "[1,50,1]"
}

@test "a chain ends before an address that follows no function, in a stripped file too" {
	strip -o bare "$ONE"
	runs bare
	sample 7 "$LEAF,$MAIN,$(($(padding bare) + 4)),$START"
	assert_equal "$(marked)" "host;app;[truncated];$(unnamed "$ONE" main);$(unnamed "$ONE" one_hidden) 1"
}

@test "a stripped program's entry point and clone start a thread" {
	echo '#include <pthread.h>
		int main(int n, char **v) { return pthread_create((void *)v, 0, (void *)v, 0); }' >threads.c
	cc -static -o full threads.c
	strip -o bare full
	runs bare
	for first in _start __clone __clone3; do
		after_call=$(objdump -d --no-show-raw-insn "--start-address=$(($(address full $first) - BASE))" full |
			awk '/[\t ]call/ { getline; sub(/:/, "", $1); print $1; exit }')
		sample 7 "$(address full main),$((BASE + 0x$after_call))"
	done
	sample 7 "$(address full __clone 4)"
	assert_equal "$(marked | grep -F '[truncated]')" "host;app;[truncated];$(unnamed full __clone) 1"
	assert_equal "$(totals .whole_samples)" "[3]"
}

@test "the stripped loader's entry starts a thread" {
	cp -L "$(readelf -l "$BASH" | sed -n 's/.*interpreter: \(.*\)]/\1/p')" loader
	runs loader
	entry=$((BASE + $(readelf -h loader | awk '/Entry point/ { print $4 }')))
	sample 7 "$((entry - 4096)),$((entry + 8))"
	refute_contains "$(marked)" "[truncated]"
	assert_equal "$(totals .whole_samples)" "[1]"
}

@test "callers that cannot be checked are kept" {
	map_code 7 "$ONE" file_id=1
	sample 7 "$LEAF,$MAIN"
	assert_equal "$(marked)" "host;app;[truncated];[unknown in x];[unknown in x] 1"
	objcopy --strip-all --remove-section=.eh_frame "$ONE" bare
	rec save file_id=1 from=bare path=/app/x
	sample 7 "$LEAF,$MAIN,$START"
	assert_equal "$(marked)" "host;app;[truncated];[unknown in x];[unknown in x] 1
host;app;[unknown in x];[unknown in x];[unknown in x] 1"
}

@test "what the recorder unwound is trusted, and what it could not is counted" {
	runs "$ONE"
	sample 7 "$LEAF,$NOWHERE,$MAIN" flags=$((UNWOUND | CUT))
	sample 7 "$LEAF,$START" flags=$((UNWOUND | TRUNCATED))
	sample 7 "$LEAF,$NOWHERE,$MAIN" flags=$DEGRADED
	assert_equal "$(marked)" "host;app;[truncated];_start;one_hidden 1
host;app;[truncated];one_hidden 1
host;app;main;[unknown];one_hidden 1"
	assert_contains "$(<summary)" "fell back to frame pointers in 1 sample "
	assert_equal "$(totals '.whole_samples, .degraded_samples')" "[1,1]"
}

@test "frame pointers do not stand in for a leaf whose table says that it has no frame" {
	rec sample_event regs_mask=0x1c0
	map_code 7 "$ONE" file_id=1
	rec save file_id=1 "from=$ONE" path=/app/x flags=1
	sample 7 "$(address "$ONE" one_hidden),$START" "regs=0x2000,0x1000,$(address "$ONE" one_hidden)" \
		stack=00000000
	assert_equal "$(marked)" "host;app;[truncated];one_hidden 1"
}

@test "a stack without a user part is whole, unless the kernel cut it" {
	sample 7 0xffffffff81000000,0xffffffff81000010 nr_kernel=2
	sample 0 0xffffffff81000000,0xffffffff81000010 nr_kernel=2
	sample 7 0xffffffff81000000 nr_kernel=1 flags=$CUT
	assert_equal "$(marked | grep -F '[truncated]')" "host;app;[truncated];[unknown in kernel] 1"
	assert_contains "$(<summary)" "The kernel cut the stacks of 1 sample "
	assert_equal "$(totals .whole_samples)" "[2]"
}

@test "input without call chains has no mark and no share" {
	runs "$ONE"
	sample 7 "$LEAF"
	assert_equal "$(marked)" "host;app;one_hidden 1"
	refute_contains "$(<summary)" Whole
	assert_equal "$(totals '.whole_samples, .whole_percent')" "[null,null]"
}

@test "perf script's text is demangled, and its chains end like any others" {
	printf '%b\n' 'app 7/7 1.0: 1 cycles:' '\t10 _ZN6shapes4sortEv+0x4 (/app/x)' \
		'\t20 _RNvCs1234_4mine3run+0x4 (/app/x)' '\t30 [unknown] ([unknown])' '\t40 main (/app/x)' '' \
		'app 7/7 2.0: 1 cycles:' '\t10 _Zjunk (/app/x)' '\t50 _start (/app/x)' '' >text
	assert_equal "$(nsdump export -i text --format folded 2>summary)" \
		$'host;app;[truncated];mine::run;shapes::sort 1\nhost;app;_start;_Zjunk 1'
	assert_contains "$(nsdump export -i text --format folded --no-demangle 2>summary)" ";_ZN6shapes4sortEv 1"
}
