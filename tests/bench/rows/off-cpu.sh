# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154,SC2016
# Time off the CPU, in instructions: a known split, a pipe ping-pong, and ten times the switches

. "$top/tests/lib/waits.bash"

PING_PONGS=40000
NAPPERS=8 LONG_NAP=8000 SHORT_NAP=400
WARM_UP=3 STEADY=5
IDLERS=1000
WORK_CALLS=300
OURS=(nsdump record --source=module --off-cpu -o out.data)

# bcc's offcputime, as built with libbpf. Debian builds perf without what its --off-cpu needs.
fill_offcputime() {
	apt_open "$1/apt" bookworm
	apt_unpack "$1/apt" "$1/root" libbpf-tools
	mv "$1"/root/usr/sbin/offcputime "$1"
	rm -r "$1/apt" "$1/root"
}

known_split() {
	local name kind truth seen

	in_quota_cgroup sh -c 'read -r _ <go; exec "$@"' sh \
		./waits split "$SLOW_DISK" "$QUOTA_CGROUP/cpu.max" 5 200 >truth &
	"${OURS[@]}" -- sh -c 'echo >go; while kill -0 $1; do sleep 0.5; done 2>/dev/null' sh $! 2>log
	nsdump export -i out.data --event wall --name waits -f folded -o folded 2>log
	judge_split truth folded >shares
	while read -r name kind truth seen; do
		figure "$name.true" "$truth" %
		figure "$name.$kind" "$seen" %
		figure "$name.error" "$(compute "sqrt(($seen - $truth) ^ 2)")" points
	done <shares
}

# ping_pong LABEL [RECORDER...]: the one CPU runs the recorder too, so all of its cost is in this.
ping_pong() {
	local each

	each=$("${@:2}" ./waits ping-pong "$PING_PONGS" 2>log) || die "$(<log)"
	figure "$1.round" "$each" ns
	[[ $1 == alone ]] || figure "$1.added" $((each - $(latest alone.round))) ns
}

has_probe() {
	grep -qs '^link_type' "/proc/$1"/fdinfo/*
}

under_offcputime() {
	local tracer

	./offcputime >stacks &
	tracer=$!
	until has_probe "$tracer"; do
		kill -0 "$tracer" || die "offcputime does not run here"
		sleep 0.1
	done
	"$@"
	kill -INT "$tracer"
	wait "$tracer"
}

switches() {
	awk '$1 == "ctxt" { print $2 }' /proc/stat
}

used_us() {
	awk '$1 == "usage_usec" { print $2 }' "$CGROUP/cpu.stat"
}

# steady LABEL: the recorder with all its helpers, once they have read the files that are in use.
steady() {
	local recorder used size

	rm -f out.data* ready
	(echo 0 >"$CGROUP/cgroup.procs" && exec "${OURS[@]}" --ready-file ready 2>log) &
	recorder=$!
	until [[ -e ready ]]; do
		kill -0 "$recorder" || die "$(<log)"
		sleep 0.1
	done
	sleep "$WARM_UP"
	used=$(used_us) size=$(stat -c %s out.data)
	sleep "$STEADY"
	figure "$1.cpu-per-second" "$(compute "($(used_us) - $used) / 1000 / $STEADY")" ms
	figure "$1.bytes-per-second" $((($(stat -c %s out.data) - size) / STEADY)) bytes
	kill "$recorder"
	wait "$recorder"
	grep -q ' 0 lost' log || die "$(<log)"
}

with_idle_threads() {
	local napper

	./waits naps "$IDLERS" 900000000 &
	napper=$!
	sleep 1
	steady "$IDLERS-idle"
	kill "$napper"
	wait "$napper" || true
}

# at_rate LABEL NAP: the cost in all is what a busy program loses, so it has the part in the kernel.
at_rate() {
	local napper before alone recorded

	./waits naps "$NAPPERS" "$2" &
	napper=$! before=$(switches)
	sleep 1
	figure "$1.switches-per-second" $(($(switches) - before))
	steady "$1"
	read -r alone _ < <(./load work "$WORK_CALLS")
	read -r recorded _ < <("${OURS[@]}" -- sh -c "sleep $WARM_UP; ./load work $WORK_CALLS" 2>log)
	wait $!
	figure "$1.all-per-second" "$(compute "1000 * (1 - $alone / $recorded)")" ms
	kill "$napper"
	wait "$napper" || true
}

measure_all() {
	cp "$build/tests/programs/record/waits" "$cache/offcputime/offcputime" .
	keep_in_memory ./waits ./offcputime sh awk grep stat
	make_slow_disk
	make_quota_cgroup
	measured_cgroup
	mkfifo go
	for _ in $(rounds); do
		known_split
		ping_pong alone
		ping_pong ours "${OURS[@]}" --
		ping_pong clock-only nsdump record --source=module -o out.data --
		ping_pong offcputime under_offcputime
		at_rate slow "$LONG_NAP"
		at_rate fast "$SHORT_NAP"
		steady quiet
		with_idle_threads
	done
}

row() {
	local name

	cached offcputime fill_offcputime
	ROUNDS=${ROUNDS:-3} in_guest --icount -- measure_all
	for name in wait_for_mutex sleep_briefly read_disk run_under_quota work; do
		target "error under $name, in points" "$name.error" 1 '<=' 5
	done
	target 'added to a ping-pong: ours / offcputime' {ours,offcputime}.added '<=' 1
	target 'switches: fast / slow' {fast,slow}.switches-per-second
	target "the recorder's CPU time: fast / slow" {fast,slow}.cpu-per-second '<=' 2
	target 'the cost with that in the kernel: fast / slow' {fast,slow}.all-per-second '<=' 2
	target 'growth of the file: fast / slow' {fast,slow}.bytes-per-second '<=' 2
}
