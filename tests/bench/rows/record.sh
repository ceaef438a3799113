# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# Recording at 999 Hz, in instructions: the steady state is a long recording less a short one

SHORT=1 LONG=6
WORK_CALLS=1000

# The recorder's own CPU time is the whole, less the SECONDS that its command burns.
# record_for SECONDS RECORDER...
record_for() {
	rm -f out.data*
	measure run "${@:2}" -o out.data -- ./load spin "$1" 2>log || die "$(<log)"
	cpu=$(compute "$(latest run.cpu) - $1 * 1000")
	size=$(stat -c %s out.data)
}

# contend LABEL RECORDER...
contend() {
	local cpu size short_cpu short_size steady before after elapsed

	record_for "$SHORT" "${@:2}"
	short_cpu=$cpu short_size=$size
	record_for "$LONG" "${@:2}"
	steady=$(compute "($cpu - $short_cpu) / ($LONG - $SHORT)")
	figure "$1.cpu-per-second" "$steady" ms
	figure "$1.fixed-cpu" "$(compute "$short_cpu - $SHORT * $steady")" ms
	figure "$1.bytes-per-second" $(((size - short_size) / (LONG - SHORT))) bytes
	before=$(./load now)
	after=$("${@:2}" -o out.data -- ./load now 2>log)
	figure "$1.ready" "$(compute "$after - $before")" ms
	read -r elapsed cpu < <("${@:2}" -o out.data -- ./load work "$WORK_CALLS" 2>log)
	wait $!
	figure "$1.work-cpu" "$cpu" ms
	figure "$1.work-elapsed" "$elapsed" ms
}

record_all() {
	local elapsed cpu

	# As on a real machine. Otherwise a stack ends where addresses do, and perf copies less of it.
	echo 2 >/proc/sys/kernel/randomize_va_space
	export HOME=$PWD
	use_perf
	use_samply
	nsdump record -o out.data -- true 2>log
	"${PERF[@]}" record -a -g -o out.data -- true 2>log
	for _ in $(rounds); do
		read -r elapsed cpu < <(./load work "$WORK_CALLS")
		figure alone.work-cpu "$cpu" ms
		figure alone.work-elapsed "$elapsed" ms
		contend ours nsdump record --source=module -F 999
		contend perf "${PERF[@]}" record -a --call-graph dwarf -F 999
		contend samply "${SAMPLY[@]}" record --save-only -r 999
		contend ours-fp nsdump record --source=module -F 999 --call-graph fp
		contend perf-fp "${PERF[@]}" record -a -g -F 999
	done
	sed -i '/\trun\./d' "$FIGURES"
}

row() {
	prepare_perf
	prepare_samply
	ROUNDS=${ROUNDS:-3} in_guest --icount -- record_all
	target 'steady CPU time: ours / perf with dwarf' {ours,perf}.cpu-per-second '<=' 0.333
	target 'steady CPU time: ours / samply' {ours,samply}.cpu-per-second
	target "the sampled program's CPU time: ours / perf" {ours,perf}.work-cpu '<=' 1
	target 'its elapsed time on a shared CPU: ours / perf' {ours,perf}.work-elapsed '<=' 1
	target 'growth of the file: ours / perf' {ours,perf}.bytes-per-second '<=' 0.01
	target 'growth: ours / ours with frame pointers' {ours,ours-fp}.bytes-per-second '<=' 1
	target 'fixed cost, in millions of instructions' ours.fixed-cpu 1 '<=' 150
	target 'ready to sample: ours / perf' {ours,perf}.ready '<=' 1
	target 'frame pointers, steady CPU time: ours / perf' {ours,perf}-fp.cpu-per-second '<=' 1
	target 'frame pointers, growth: ours / perf' {ours,perf}-fp.bytes-per-second '<=' 0.5
}
