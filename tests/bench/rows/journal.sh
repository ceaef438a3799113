# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# The cost of leaving the journal on: CPU time, disk and memory

# About 20 s of instructions. A segment is as long, so the work meets a rotation: at the default
# length it would in one run of thirty.
WORK_CALLS=12500
SEGMENT=20s
# At ten times the rate, 20 s have as many samples as a default segment has in each of its chunks.
DISK_RATE=190
SAMPLES_A_DAY=$((19 * 86400))
PROCESSES=2000
# Of the first round. Nine times as many follow.
PROGRAMS=50 CONTAINERS=150

# start_journal FOLDER [OPTION...]: as $recorder, in the cgroup of measured_cgroup.
start_journal() {
	rm -f ready
	(
		echo 0 >"$CGROUP/cgroup.procs"
		exec nsdump record --source=module --journal --ready-file ready -o "$@" 2>log
	) &
	recorder=$!
	until [[ -e ready ]]; do
		kill -0 "$recorder" || die "$(<log)"
		sleep 0.2
	done
}

stop_journal() {
	kill "$recorder"
	wait "$recorder" || die "$(<log)"
	while read -r _ <"$CGROUP/cgroup.procs"; do
		sleep 0.2
	done
}

prepare() {
	echo 2 >/proc/sys/kernel/randomize_va_space
	measured_cgroup
}

# On one CPU, all that the recorder and the kernel do for it delays the work.
measure_cpu() {
	local alone elapsed own

	prepare
	for _ in $(rounds); do
		read -r alone _ < <(./load work "$WORK_CALLS")
		start_journal journal --segment "$SEGMENT"
		./load spin 3
		read -r elapsed own < <(./load work "$WORK_CALLS")
		stop_journal
		figure cpu "$(compute "100 * ($elapsed - $alone) / $elapsed")" %
		figure cpu-in-interrupts "$(compute "100 * ($own - $alone) / $elapsed")" %
	done
}

serve() {
	exec /usr/bin/python3 -c 'import hashlib, json, random, re, sqlite3, zlib
db = sqlite3.connect(":memory:")
db.execute("create table t (k integer primary key, v text)")
while True:
    text = json.dumps({str(random.random()): [random.random()] * 9 for _ in range(20)})
    db.execute("replace into t values (?, ?)", (random.randrange(999), re.sub("[05]+", "x", text)))
    rows = db.execute("select v from t order by v limit 5").fetchall()
    hashlib.sha256(zlib.compress(repr(sorted(json.loads(text).items()) + rows).encode())).digest()'
}

# count FIELD FILE...: that of nsdump info, summed.
count() {
	local file

	for file in "${@:2}"; do
		nsdump info --json -i "$file" 2>/dev/null
	done | awk -v "field=\"$1\":" '$1 == field { sum += $2 } END { print sum }'
}

measure_disk() {
	local segments server i

	prepare
	keep_in_memory /usr/bin/python3 basename
	serve &
	server=$!
	sleep 15
	start_journal samples -F "$DISK_RATE" --segment "$SEGMENT"
	sleep 62
	stop_journal
	kill "$server"
	segments=(samples/*.segment)
	segments=("${segments[@]:1:2}")
	figure bytes-per-sample \
		"$(compute "$(cat "${segments[@]}" | wc -c) / $(count samples "${segments[@]}")")" bytes
	figure disk-per-cpu-day "$(compute "$(latest bytes-per-sample) * $SAMPLES_A_DAY / 1e6")" MB
	figure symbols-once "$(compute "$(cat samples/nsdump-symbols/* | wc -c) / 1e6")" MB

	start_journal processes -F 1
	for ((i = 0; i < PROCESSES; i++)); do
		basename "/srv/jobs/$RANDOM/input-$i.json" >/dev/null
	done
	stop_journal
	figure bytes-per-process "$(compute "$(cat processes/*.segment | wc -c) / $PROCESSES")" bytes
}

# churn FROM TO: each program has a function of its own, and so its own symbols and unwind table.
churn() {
	local i

	for ((i = $1; i < $2; i++)); do
		sed "s/spin_a/s$((10000 + i))/g" spin-a >program
		chmod +x program
		./program 20
		rm program
		./top-churn $((CONTAINERS / PROGRAMS))
	done
	sleep 3
}

measure_memory() {
	prepare
	cp "$build/tests/programs/record/spin-a" "$WORKLOADS/top-churn" .
	keep_in_memory sed chmod rm
	# A file in memory would count as the recorder's memory.
	start_journal "$NSDUMP_SHARE/journal" --segment 2s
	churn 0 "$PROGRAMS"
	figure memory "$(peak_memory_with "$(buffer_bytes "$recorder")")" MB
	churn "$PROGRAMS" $((10 * PROGRAMS))
	figure memory-after-tenfold "$(peak_memory_with "$(buffer_bytes "$recorder")")" MB
	stop_journal
}

row() {
	local part

	for part in ${PARTS:-cpu disk memory}; do
		case $part in
		cpu)
			ROUNDS=${ROUNDS:-3} in_guest --icount -- measure_cpu
			target 'share of a busy CPU, in percent' cpu 1 '<=' 0.3
			;;
		disk)
			in_guest --cpus 1 -- measure_disk
			target 'disk for a busy CPU, in MB a day' disk-per-cpu-day 1 '<=' 20
			target 'disk for a process, in bytes' bytes-per-process 1 '<=' 100
			;;
		memory)
			in_guest -- measure_memory
			target 'memory, in MB' memory-after-tenfold 1 '<=' 64
			target 'memory: after ten times as much / before' memory{-after-tenfold,} '<=' 1
			;;
		esac
	done
}
