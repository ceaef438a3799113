# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# The share of a container's samples that get the right name, with perf recording the same run

CASES=(running exited shadowed brief twin-a twin-b node)

# Each case has a build id of its own, so that perf's mistake in one does not spoil another.
build_programs() {
	local name

	for name in running exited shadowed brief twin-a twin-b host; do
		cc -static -fno-omit-frame-pointer -Wl,--build-id=uuid "-DSPIN=spin_${name/-/_}" \
			-o "spin-$name" "$top/tests/programs/record/spin.c"
	done
}

# contain CASE DIRECTORY MILLISECONDS: the case's program is DIRECTORY/spin, and its task CASE.
contain() {
	bwrap --unshare-all --die-with-parent --ro-bind "spin-$1" "$2/spin" --symlink spin "$2/$1" \
		"$2/$1" "$3"
}

run_cases() {
	contain exited /exited 300
	contain shadowed /shadowed 300
	for _ in {1..200}; do
		contain brief /brief 20
	done
	bwrap --unshare-all --as-pid-1 --ro-bind / / --tmpfs /tmp --dev /dev --proc /proc \
		--chdir /tmp node --perf-basic-prof --no-turbo-inlining "$PWD/hot.js"
	# These outlive the recording and the reports.
	: >go
	read -r _ <started
	sleep 3
}

# Reads lines of "COUNT TASK FUNCTION".
judge() {
	local name right wrong

	awk '{ total[$2] += $1 }
		$3 ~ /^\[unknown/ { next }
		{ own = "spin_" $2; sub(/-/, "_", own) }
		$3 ~ /^spin_/ && $3 != own { wrong[$2] += $1; next }
		{ right[$2] += $1 }
		END { for (t in total) print t, 100 * right[t] / total[t], 100 * wrong[t] / total[t] }' |
		sort | while read -r name right wrong; do
		[[ " ${CASES[*]} " == *" $name "* ]] || continue
		figure "$name.$1.right" "$right" %
		figure "$name.$1.wrong" "$wrong" %
	done
}

# Only samples in user space count, and of node's only those in its JIT code.
our_samples() {
	nsdump report -i capture --json --sort name,file,function 2>log | jq -r '.rows[] |
		select(.file | . == "[jit]" or endswith("/spin")) |
		"\(.self) \(.name) \(if .named then .function else "[unknown]" end)"'
}

perfs_samples() {
	"${PERF[@]}" script -i perf.data -G -F comm,ip,sym,dso 2>log |
		awk '$NF ~ /\/spin\)$|perf-[0-9]+\.map\)$/ { print 1, $1, $3 }'
}

record_cases() {
	local lasting

	cp "$NSDUMP_SHARE"/spin-* "$top/tests/programs/symbols/hot.js" .
	keep_in_memory bwrap
	use_perf
	nsdump record --source=module --call-graph fp -o idle -d 10 2>log
	figure idle.size "$(compute "$(stat -c %s idle) / 1e6")" MB
	install -D spin-host /shadowed/spin
	mkfifo go started
	set -m
	{
		: <go
		contain running /running 0 &
		contain twin-a /twin 0 &
		contain twin-b /twin 0 &
		echo >started
		wait
	} &
	lasting=$!
	disown
	set +m
	export -f contain run_cases
	# Both follow frame pointers, as two recorders are all that an emulated machine can bear.
	say "recording the cases"
	HOME=$PWD nsdump record --source=module --call-graph fp -o capture -F 499 -- \
		"${PERF[@]}" record -q -a -g -F 499 -e cpu-clock -o perf.data bash -ec run_cases 2>log
	kill -STOP -- "-$lasting"
	say "naming their samples"
	our_samples | judge ours
	HOME=$PWD perfs_samples | judge perf
	kill -KILL -- "-$lasting"
}

row() {
	local name

	need bwrap node jq
	prepare_perf
	build_programs
	in_guest --memory 3G -- record_cases
	for name in "${CASES[@]}"; do
		target "$name: named rightly, in %" "$name.ours.right" 1 '>=' 99
		target "$name: named wrongly, in %" "$name.ours.wrong" 1 '<=' 0
	done
	target '10 s of an idle guest, in MB' idle.size 1 '<=' 10
}
