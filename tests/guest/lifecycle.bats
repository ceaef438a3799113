# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 5.10 6.1 6.12 newest debug arm64 arm64-6.1
# soak: rt cloud
# bpf: 5.10 6.1 6.12 newest arm64
# Following, and translating afterwards. The truth is what each task of tests/programs/workloads/ids-life.c
# says about itself: label,time,tid,pid,ppid,ns,ids.

load ../lib/guest
load ../lib/ids

setup_file() {
	prepare_source
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	life=$WORKLOADS/ids-life
}

# follow [OPTION...]: into the file "capture". No birth is missed once this returns.
follow() {
	spawn nsdump-read --source="$SOURCE" --follow "$@" >capture 2>warnings
	follower=$!
	wait_until test -s capture
}

stop_following() {
	kill -TERM "$follower"
	wait "$follower"
}

# told LABEL [FILE]: sets time, tid, pid, ppid, ns and the array ids from the log's last such row.
told() {
	local log list

	log=$'\n'$(<"${2:-log}")
	assert_contains "$log" $'\n'"$1,"
	IFS=, read -r time tid pid ppid ns list <<<"${log##*$'\n'"$1",}"
	read -ra ids <<<"$list"
}

# listed CONDITION COLUMNS [OPTION...]: the capture's matching rows, joined by "; ".
listed() {
	nsdump list -i capture -n -o "$2" "${@:3}" |
		awk "$1 { \$1 = \$1; printf \"%s%s\", separator, \$0; separator = \"; \" }"
}

captured() {
	nsdump-read -i capture --text 2>/dev/null | grep -c "$1" >/dev/null
}

annotate() {
	nsdump annotate --id tid --time time "$@"
}

# as_csv LOG...
as_csv() {
	echo label,time,tid,pid,ppid,ns,ids
	grep -hv '^ready$' "$@"
}

# assert_joined COUNT: each of that many annotated rows got the host tid that its task had logged.
assert_joined() {
	local result

	result=$(awk -F, 'NR > 1 { if ($7 + 0 == $8 && $NF == "ok") joined++; else print }
		END { print joined + 0 }')
	assert_equal "$result" "$1"
}

@test "lifecycle: births, execs, renames, exits and adoptions reach a pipe, in time order" {
	local event

	spawn sh -c 'nsdump-read --source=$SOURCE --follow --text | cat' >events
	wait_until grep -q lttng_statedump_end events
	start_workload log ids-life 1 orphan 0
	told after
	wait_until grep -q "nsdump_refresh tid=${ids[0]} .*vppids=\[[0-9]*, *1\]" events
	echo -n renamed >/proc/self/comm
	wait_until grep -q 'nsdump_rename .*name="renamed"' events
	for event in "sched_process_exec filename=\"$life\"" "nsdump_pid_ns .*ns_inum=$ns " \
		"sched_process_fork .*vtids=\[${ids[0]}, *$tid\]" 'sched_process_exit comm="ids-life"'; do
		grep -q "$event" events || fail "no $event"
	done
	LC_ALL=C sort -c -s -n -k1,1 events
}

@test "lifecycle: the child of a thread that has exited belongs to the process" {
	local parent

	follow
	start_workload log ids-life 1 thread-forks
	stop_following
	told main
	parent=${ids[0]}
	told child
	assert_equal "$(listed "\$1 == ${ids[0]}" tid,vtid,vppid)" \
		"${ids[0]} ${ids[0]} $parent; ${ids[0]} $tid 1"
}

@test "lifecycle: an orphan moves to its namespace's init or a subreaper, and stays one task" {
	local -A adopter=([0]=main [1]=reaper)
	local subreaper middle parent

	follow
	start_workload 0 ids-life 1 orphan 0
	start_workload 1 ids-life 1 orphan 1
	stop_following
	for subreaper in 0 1; do
		told middle $subreaper
		middle=${ids[0]}
		told "${adopter[$subreaper]}" $subreaper
		parent=${ids[0]}
		told before $subreaper
		assert_equal "$(listed "\$1 == ${ids[0]}" tid,vppid --at "$time")" \
			"${ids[0]} $middle; ${ids[0]} $ppid"
		told after $subreaper
		assert_equal "$(listed "\$1 == ${ids[0]}" tid,vppid)" "${ids[0]} $parent; ${ids[0]} $ppid"
	done
}

@test "lifecycle: after an exec from a second thread there is one task, and the old tid is retired" {
	local caller called

	follow
	start_workload log ids-life 1 thread-execs
	stop_following
	told caller
	caller=("${ids[@]}") called=$time
	told after
	assert_equal "$(listed "\$1 == ${ids[0]}" pid,vtid,vpid --at "$time")" \
		"${ids[0]} ${ids[0]} ${ids[0]}; ${ids[0]} 1 1"
	run -0 nsdump translate -i capture --from "$ns" --to host --at "$called" "${caller[1]}"
	assert_equal "$output" "${caller[0]}"
	run -3 --separate-stderr nsdump translate -i capture --from "$ns" --to host --at "$time" \
		"${caller[1]}"
	assert_equal "$output" -
}

@test "lifecycle: two containers' logs each join their own threads, and host pids find one" {
	local host a

	follow
	start_workload a ids-life 1 stay
	start_workload b ids-life 1 stay
	start_workload host ids-life 0 stay
	stop_following
	as_csv a b | annotate -i capture --from-field ns | assert_joined 4
	run -4 --separate-stderr nsdump translate -i capture --to host --at "$(cut -sd, -f2 host | tail -n 1)" 1
	assert_contains "$stderr" ids-life

	told main host
	host=$tid
	told main b
	printf 'pid\n%s\n%s\n' "$host" "${ids[0]}" >pids
	told main a
	echo "${ids[0]}" >>pids
	run -0 --separate-stderr nsdump annotate -i capture --from host --to "$ns" --id pid pids
	assert_matches "$output" $'\n[0-9]+,,,.*,no-id\n[0-9]+,,,.*,no-id\n[0-9]+,1,1,.*,ok$'
}

@test "lifecycle: all six directions among three levels equal NSpid, live and from a capture" {
	local from to names

	follow
	start_workload log ids-life 2 stay
	stop_following
	told thread
	names=(host "task:$(awk '$1 == "PPid:" { print $2 }' "/proc/${ids[0]}/status")" "$ns")
	for from in 0 1 2; do
		for to in $(((from + 1) % 3)) $(((from + 2) % 3)); do
			assert_equal "$(nsdump translate -i capture --from "${names[from]}" \
				--to "${names[to]}" "${ids[from]}")" "${ids[to]}"
		done
	done
	run -0 nsdump translate --source="$SOURCE" --from "$ns" --to "${names[1]}" "${ids[2]}"
	assert_equal "$output" "${ids[1]}"
	run -3 --separate-stderr nsdump translate -i capture --from host --to "${names[1]}" "$workload"
	assert_equal "$output" -
}

@test "lifecycle: a follower inside a container sees only its subtree, and no host id" {
	local init

	spawn unshare --pid --fork --mount-proc nsdump-read --source="$SOURCE" --follow --text >events
	init=/proc/$!/task/$!/children
	wait_until grep -q lttng_statedump_end events
	"$life" 1 threads 3 >outside
	spawn nsenter --pid --target "$(tr -d ' ' <"$init")" "$life" 1 thread-execs >log
	wait_until is_ready log
	told after
	wait_until grep -q "sched_process_exec .* tid=${ids[1]} old_tid=0 " events
	assert_equal "$(sed -n 's/.*sched_process_fork .* vtids=\[\([^]]*\)\].*/\1/p' events |
		tr -d ' ' | xargs)" '2 3,1 4,2'
	run -1 grep -E "ids?=\[?([5-9]|[0-9]{2})|=\[?$(stat -Lc %i /proc/self/ns/pid)" \
		<(sed 's/ \(boot\|cgroup\)_id=[^ ]*//' events)
}

@test "lifecycle: 1,000 brief threads all join, whichever stream is read first" {
	local count=1000

	[[ $NSDUMP_KERNEL != debug ]] || count=100
	follow
	"$life" 1 threads $count >log
	stop_following
	ns=$(sed -n '1s/.*,\(.*\),.*/\1/p' log)
	as_csv log >log.csv
	annotate -i capture --from "$ns" log.csv | assert_joined $((count + 1))

	# The rows are all there before the first byte of the capture.
	mkfifo late
	spawn annotate -i late --from "$ns" --wait 100 log.csv >joined
	cat capture >late
	wait $!
	assert_joined $((count + 1)) <joined
}

@test "lifecycle: a reused pid is two tasks, each with its own samples, at level 0 and at level 1" {
	local level first

	record_briefly capture sh -c '"$0" 0 reuse >0 && "$0" 1 reuse >1' "$life"
	for level in 0 1; do
		told first $level
		first=${ids[0]}
		told second $level
		assert_equal "$(listed "\$1 == $level && \$2 == $tid && \$3 > 0 { \$3 = \"sampled\" }
			\$3 == \"sampled\" && \$5 ~ /^(first|second)$/" level,vtid,samples,tid,name)" \
			"$level $tid sampled $first first; $level $tid sampled ${ids[0]} second"
		run -0 --separate-stderr nsdump translate -i capture --from "$ns" --at "$time" "$tid"
		assert_equal "$output" "${ids[0]}"
	done
}

@test "lifecycle: 50 containers in a row are 50 namespaces, although inodes are reused" {
	local count=50

	follow
	"$life" 0 namespaces $count >log
	stop_following
	(($(cut -d, -f6 log | sort -u | wc -l) < count)) || fail "the kernel reused no inode"
	assert_equal "$(nsdump namespaces -i capture -n -o name | grep -c ids-life)" $count
	as_csv log | annotate -i capture --from-field ns >joined
	assert_joined $count <joined
	assert_equal "$(tail -n +2 joined | cut -d, -f12 | sort -u | wc -l)" $count
}

@test "lifecycle: times logged in a time namespace are allowed for" {
	follow
	unshare --time --fork --monotonic 100000 "$life" 1 threads 20 >log
	stop_following
	told main
	((${time%.*} >= 100000))
	# Read as milliseconds, the times would fit too in a guest that has been up for 100 seconds.
	as_csv log | annotate -i capture --from "$ns" --unit s | assert_joined 21
}

@test "lifecycle: an io_uring worker's birth is seen" {
	local worker

	follow
	start_workload log ids-life 1 io-worker
	stop_following
	told main
	worker=$(grep -l '^iou-wrk' "/proc/${ids[0]}"/task/*/comm)
	worker=$(awk '$1 == "NSpid:" { print $2 ", *" $3 }' "${worker%comm}status")
	nsdump-read -i capture --text | grep -q "sched_process_fork .* vtids=\[$worker\]"
}

@test "lifecycle: a process that is put into a container's cgroup is that container's from then on" {
	local id group moved

	id=$(printf '5%.0s' {1..64})
	group=/sys/fs/cgroup/docker-$id.scope
	mkdir "$group"
	follow
	start_workload log ids-life 0 stay
	told thread
	echo "$pid" >"$group/cgroup.procs"
	wait_until captured "nsdump_container .* id=\"$id\""
	stop_following
	moved=$(nsdump-read -i capture --text | awk '$2 == "nsdump_cgroup_move"')
	assert_matches "$moved" "cgroup=\"/docker-$id.scope\" target_id=$(stat -c %i "$group") "
	# The text has whole microseconds.
	assert_equal "$(listed "\$1 == $pid" pid,container_id --at "${moved%% *}999")" "$pid $id; $pid $id"
	assert_equal "$(listed "\$1 == $pid" pid,container_id --at "$time")" "$pid -; $pid -"
	end_workload
	wait_until rmdir "$group"
}

@test "lifecycle: a zombie that the dump showed ends when it is reaped" {
	local zombie

	start_workload log ids-family 1
	zombie=$(grep -lsx zombie /proc/[0-9]*/comm | cut -d/ -f3)
	follow --text
	wait_until grep -q lttng_statedump_end capture
	end_workload
	wait_until grep -q "nsdump_refresh tid=$zombie " capture
}

# storm_past_follower: a stopped reader's smallest buffer overflows, and a container dies unseen.
storm_past_follower() {
	local count=400 doomed

	[[ $NSDUMP_KERNEL != debug ]] || count=100
	start_workload doomed ids-life 1 stay
	follow --buffer-size 16K
	wait_until has_dumps 1
	kill -STOP "$follower"
	doomed=$workload
	start_workload log ids-life 2 storm $count
	workload=$doomed end_workload
}

has_dumps() {
	(($(nsdump-read -i capture --text 2>/dev/null | grep -c lttng_statedump_end) >= $1))
}

assert_healed() {
	local lost

	lost=$(nsdump-read -i capture --text 2>/dev/null | awk '
		$2 == "nsdump_lost" { lost += substr($3, length("count=") + 1) }
		match($0, / seq=[0-9]+/) && ++delivered + lost != substr($0, RSTART + 5) + 0 { exit 1 }
		END { print lost }')
	assert_contains "$(<warnings)" "lost events: $lost (a new statedump followed)"
	wait_until read_family truth.json
	family_rows truth.json | awk '{ print $1, $2, $3, $6, $7, $9, $28 }' >truth
	nsdump list -i capture -n -o tid,level,vtid,ppid,vppid,ns,name,ended 2>/dev/null |
		awk '$7 ~ /^(ids-life|storm)$/ && $8 ~ /^(no|false|0)$/ { NF = 7; print }' |
		sort -k1,1n -k2,2n | diff truth -
}

@test "lifecycle: a storm's losses are counted, and healed while it goes on" {
	storm_past_follower
	kill -CONT "$follower"
	wait_until has_dumps 2
	spawn "$WORKLOADS/ids-life" 1 threads 200 >/dev/null
	wait $!
	stop_following
	assert_healed
}

@test "lifecycle: a loss just before the stop is healed too" {
	storm_past_follower
	kill -TERM "$follower"
	kill -CONT "$follower"
	wait "$follower"
	assert_healed
}

@test "lifecycle: a follower ends when the reader of its pipe does" {
	nsdump-read --source="$SOURCE" --follow --text | grep -q lttng_statedump_end
	assert_equal "${PIPESTATUS[*]}" '141 0'
}
