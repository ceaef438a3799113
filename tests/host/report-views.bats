#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The overview and the call trees of nsdump report.

load ../lib/common
load ../lib/symbols
load ../lib/workload

PROFILE=$NSDUMP_TOP/tests/fixtures/v1-profile.nsdump

setup() {
	begin
	export TZ=UTC LC_ALL=C.UTF-8
	unset COLUMNS LINES
}

@test "a terminal gets one screen, with each container's cores and the time of a spike" {
	workload nsdump.data 1 50 24 8:retry=1.5 32
	on_terminal 'nsdump report' >screen
	assert_fits screen 22
	mapfile -t lines <screen
	assert_matches "${lines[0]}" '^12800 samples of cpu-clock in 64.0 s: 2.[12]. cores busy$'
	assert_matches "${lines[2]}" '^CORES PEAK +AT NAMESPACE 03:00:00 +03:01:04$'
	assert_matches "$(grep -m1 web screen)" '^1.[01].. +2.[3-7] 03:00:(2[4-9]|3[01]) web +(▂|▃|▄){12}(▆|▇|█){4}(▂|▃|▄){16}$'
	assert_matches "${lines[7]}" '^0.[45].. 0.[45].. db +dbd +scan$'
	assert_matches "$(tail -n 2 screen)" '^Named 100.0% of samples. Whole stacks: .*--full'
	refute_contains "$(<screen)" halt
	assert_matches "$(LC_ALL=C nsdump report --overview | grep -m1 web)" 'web +[.:-]{12}[+*#]{4}[.:-]{16}$'
	nsdump report --overview --ns web --since 2026-01-01T03:00:25 --until +31 >spike
	assert_matches "$(<spike)" 'in 6.0 s: 2.[2-5]. cores busy'
	refute_contains "$(<spike)" db
}

@test "the table is what a pipe, --full, --sort and -n get" {
	for options in --full '-n 3' '--sort ns' --json; do
		assert_equal "$(on_terminal "nsdump report -i '$PROFILE' $options")" \
			"$(eval "nsdump report -i '$PROFILE' ${options#--full}")"
	done
	run -2 nsdump report --overview --json
}

@test "the screen holds many containers, long and hostile names, and every loss" {
	rec sample_event name=cpu-clock
	rec frame frame_id=1 "function=$(printf '漢\e[2J字%.0s' {1..40})"
	for pid in {10..39}; do
		rec task "pid=$pid" vpid=1 name=a-fifteen-chars
		rec container "ns_inum=$((4026531836 + pid))" runtime=docker "id=$pid" \
			"name=$(printf 'long%.0s' {1..20})-$pid"
		rec pause ms=10
		sample "$pid" 1,1 flags=1 period=10000000
	done
	for kind in 1 2 3; do
		rec lost "kind=$kind" "count=${kind}000000"
	done
	finish
	on_terminal 'nsdump report 2>/dev/null' >screen
	assert_fits screen 22
	refute_contains "$(<screen)" $'\e'
	assert_matches "$(<screen)" 'long.*….*-10 .*0.833 .*\(25 others\)'
	assert_contains "$(tail -n 3 screen)" 'Lost 2000000 samples, 1000000 task events, 3000000 mappings.'
}

@test "samples of no known time are shown as shares, not as cores" {
	printf '%s: 1 f (/x)\n' 'a 5 1.0: 80 cycles' 'a 5 2.0: 20 cycles' >cycles.txt
	printf '%s: 1 f (/x)\n' 'a 5 1.0: cpu-clock' 'a 5 2.0: cpu-clock' >no-periods.txt
	printf '%s: 1 f (/x)\n' 'a 5    1000000 cpu-clock' 'a 5    1000000 cpu-clock' >no-times.txt
	for input in cycles.txt no-periods.txt no-times.txt; do
		run -0 --separate-stderr nsdump report --overview -i "$input"
		assert_matches "$output" '^2 samples of .*(no known CPU time|without times).*SHARE.*100.0% host'
		refute_contains "${output,,}" cores
		assert_equal "$(nsdump report --json -i "$input" | jq '.rows[0].self_cores')" null
	done
	rec task pid=5 name=a
	rec pause ms=1000
	finish
	assert_contains "$(nsdump report --overview --samples no-times.txt)" "without times"
	assert_contains "$(nsdump report --overview)" "No samples"
}

@test "a process that sleeps for most of the input is not taken for a busy one" {
	rec sample_event name=cpu-clock
	rec task pid=7
	rec pause ms=900
	for _ in {1..10}; do
		rec pause ms=10
		sample 7 1 period=10000000
	done
	finish
	nsdump report --json | jq -e '.rows[0].self_cores | . > 0.099 and . < 0.101'
}

@test "call trees add up as the folded stacks do" {
	nsdump export -i "$PROFILE" --format folded 2>/dev/null |
		sed -E 's/^(\[idle\]|host(;web|;batch|;pid:[^;]*)*);//' >stacks
	nsdump report -i "$PROFILE" -g --sort name --percent-limit 0 --json | "$CHECK" callees stacks
	for function in render_reply vsnprintf do_syscall_64; do
		nsdump report -i "$PROFILE" --callers "$function" --percent-limit 0 --json |
			"$CHECK" callers stacks "$function"
	done
}

@test "call trees add up as perf report's do" {
	cat >fork.c <<-'EOF'
		static volatile long sink;
		void leaf(int n) { for (int i = 0; i < n; i++) sink++; }
		void middle(int depth) { if (depth) middle(depth - 1); leaf(20000); }
		void left(void) { middle(2); leaf(10000); }
		void right(void) { middle(0); for (int i = 0; i < 20000; i++) sink++; }
		int main(void) { for (int i = 0; i < 1000; i++) left(), right(); }
	EOF
	cc -O0 -fno-omit-frame-pointer -static -o fork fork.c
	perf record -N -e cpu-clock:u --call-graph dwarf -o probe.data true 2>/dev/null ||
		skip "this user may not run perf record --call-graph dwarf"
	perf record -N -e cpu-clock:u -F 2000 --buildid-mmap -g ./fork
	# Beyond main the chain has false callers, which perf keeps.
	perf report --stdio -q --no-children --sort sym -g folded,0,caller,function,count >chains
	sed -nE 's/^([0-9]+) (.*;)?(main(;[a-z]+)*)$/fork;\3 \1/p' chains >stacks
	nsdump report perf.data --callers leaf --percent-limit 0 --json >callers.json
	jq '.calls |= map(select(.function | test("^(leaf|middle|left|right|main)$")))' callers.json |
		"$CHECK" callers stacks leaf
	nsdump report perf.data -g --percent-limit 0 --json >callees.json
	# From every chain: that of a sample in their prologues skips main.
	for function in left right; do
		assert_equal "$(jq "[.calls[] | select(.function == \"$function\").total] | add" callees.json)" \
			"$(awk "/^[0-9]+ (.*;)?$function(;|\$)/ { sum += \$1 } END { print sum }" chains)"
	done
}

staged_calls() {
	local id=0 name

	rec task pid=7 name=app
	for name in _start main walk visit $'rare\e[2J'; do
		rec frame "frame_id=$((++id))" "function=$name" path=/x
	done
	sample 7 4,3,3,2,1 flags=1 period=600
	sample 7 3,2,1 flags=1 period=100
	sample 7 4,2,1 flags=1 period=299
	sample 7 5,2,1 flags=1 period=1
	finish
}

@test "a tree's text: only children stay in line, and small branches are counted" {
	staged_calls
	assert_equal "$(nsdump report -g)" "$(
		cat <<-'EOF'
			  TOTAL    SELF  FUNCTION, ABOVE WHAT IT CALLS
			100.00%          host  app
			100.00%          _start
			100.00%          main
			 70.00%  10.00%  ├─walk
			 60.00%          │ walk
			 60.00%  60.00%  │ visit
			 29.90%  29.90%  └─visit

			Smaller branches left out: 1; --percent-limit 0 shows all.
			Named 100.0% of samples. Whole stacks: 100.0%.
		EOF
	)"
	assert_contains "$(nsdump report -g --percent-limit 0)" '└─rare\x1b[2J'
	assert_equal "$(nsdump report --callers walk --json | jq -c '[.calls[] | [.function, .total, .self]]')" \
		'[["walk",2,1],["walk",1,0],["main",1,0],["_start",1,0],["main",1,1],["_start",1,1]]'
	assert_contains "$(nsdump report --callers visit --sort pid)" 'visit  pid 7  vpid 7'
	assert_equal "$(nsdump report -i "$PROFILE" -g -n 2 --json | jq -c '[.calls[] | select(.depth == 0).name]')" \
		'["nsdump-helper","nginx"]'
	run -1 nsdump report --callers ISI
	assert_matches "$output" "no sample has the function 'ISI'.*  visit$"
	run -2 nsdump report -g --percent-limit 101
	run -2 nsdump report --percent-limit 1
}

@test "a limit keeps the first rows of the whole table" {
	for keys in pid,function pid,function,total; do
		assert_equal "$(nsdump report -i "$PROFILE" -s $keys -n 4 --json | jq -c .rows)" \
			"$(nsdump report -i "$PROFILE" -s $keys --json | jq -c '.rows[:4]')"
	done
	assert_contains "$(nsdump report -i "$PROFILE" -n 4)" \
		"($(nsdump report -i "$PROFILE" --json | jq '.rows | length - 4') more)"
}

# peak_memory COMMAND...: what it prints goes to the file "table".
peak_memory() {
	python3 -c 'import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=open("table", "w"), check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)' "$@"
}

@test "a table of 200,000 rows takes little more memory than its first row" {
	awk 'BEGIN { for (pid = 1; pid <= 1000; pid++) for (i = 0; i < 10; i++) {
		printf "app %d 1.0: 1 cycles:\n", pid
		for (j = 0; j < 20; j++) printf "\t%x f%d (/x)\n", 4096 + 20 * i + j, 20 * i + j
		print "" } }' >wide.txt
	peak_memory nsdump report wide.txt -n 1 >least
	peak_memory nsdump report wide.txt >most
	assert_equal "$(grep -c ' app .* f[0-9]*$' table)" 200000
	# In KiB: 300 bytes a row. Keeping the cells took 900.
	(($(<most) - $(<least) < 60000)) || fail "$(<least) KiB, and then $(<most)"
}
