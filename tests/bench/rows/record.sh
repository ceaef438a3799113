# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# Recording at 999 Hz, in instructions: the steady state is a long recording less a short one

SHORT=1 LONG=6

# The recorder's own CPU time is the whole, less the SECONDS that its command burns.
# record_for LABEL SECONDS RECORDER...
record_for() {
	rm -f out.data*
	measure "$1" "${@:3}" -o out.data -- ./load spin "$2" 2>log || die "$(<log)"
	cpu=$(compute "$(latest "$1.cpu") - $2 * 1000")
	size=$(stat -c %s out.data)
}

# contend LABEL RECORDER...
contend() {
	local cpu size short_cpu short_size before after

	record_for run "$SHORT" "${@:2}"
	short_cpu=$cpu short_size=$size
	record_for run "$LONG" "${@:2}"
	figure "$1.cpu-per-second" "$(compute "($cpu - $short_cpu) / ($LONG - $SHORT)")" ms
	figure "$1.bytes-per-second" $(((size - short_size) / (LONG - SHORT))) bytes
	figure "$1.whole-file" "$size" bytes
	before=$(./load now)
	after=$("${@:2}" -o out.data -- ./load now 2>log)
	figure "$1.ready" "$(compute "$after - $before")" ms
}

record_both() {
	keep_in_memory perf
	# perf would look at every module of the host's, over 9p.
	mkdir -p "/lib/modules/$(uname -r)"
	mount -t tmpfs none "/lib/modules/$(uname -r)"
	nsdump record -o out.data -- true 2>log
	perf record -a -g -o out.data -- true 2>log
	for _ in $(rounds); do
		contend ours nsdump record --source=module -F 999 --call-graph fp
		contend perf perf record -a -g -F 999
		contend ours-auto nsdump record --source=module -F 999
		contend perf-dwarf perf record -a --call-graph dwarf -F 999
	done
	sed -i '/\trun\./d' "$FIGURES"
}

row() {
	need perf
	ROUNDS=${ROUNDS:-3} in_guest --icount -- record_both
	target 'CPU time: nsdump record / perf record' {ours,perf}.cpu-per-second '<=' 1
	target 'growth of the file: nsdump record / perf record' {ours,perf}.bytes-per-second '<=' 0.5
	target "the whole file of $LONG seconds" {ours,perf}.whole-file
	target 'ready to sample: nsdump record / perf record' {ours,perf}.ready '<=' 1
	target 'whole stacks, CPU time: nsdump record / perf record' \
		{ours-auto,perf-dwarf}.cpu-per-second '<=' 0.333
	target 'whole stacks, growth: nsdump record / perf record' \
		{ours-auto,perf-dwarf}.bytes-per-second '<=' 0.01
	target 'growth: whole stacks / frame pointers' {ours-auto,ours}.bytes-per-second '<=' 1
}
