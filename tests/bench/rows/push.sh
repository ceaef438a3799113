# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# What nsdump push sends for a minute of two busy CPUs, and what that costs

# shellcheck source=tests/bench/rows/journal.sh
. "$top/tests/bench/rows/journal.sh"

# At four times the journal's rate, 15 s have the samples of a minute.
RATE=76 INTERVAL=15 INTERVALS=3

serve_node() {
	exec node --perf-basic-prof --no-logfile-per-isolate -e 'const crypto = require("crypto"), zlib = require("zlib");
for (;;) {
	const rows = Array.from({ length: 200 }, (_, id) => ({ id, name: Math.random().toString(36) }));
	const text = JSON.stringify(rows.sort((a, b) => a.name.localeCompare(b.name)));
	crypto.createHash("sha256").update(zlib.gzipSync(text.replace(/[05]+/g, "x"))).digest();
	JSON.parse(text);
}'
}

compile_java() {
	while :; do
		javac -d "classes$BASHPID" "$top"/tests/programs/java/shop/*.java
	done
}

compress() {
	while :; do
		xz -1 </usr/bin/python3 >/dev/null
	done
}

# Each is in a cgroup such as a kubelet makes.
record_pods() {
	local program pod pods=()

	prepare
	keep_in_memory /usr/bin/python3 node xz
	for program in {serve,serve_node,compile_java,compress}{,}; do
		pod=/sys/fs/cgroup/kubepods/pod${#pods[@]}/$(sha256sum <<<${#pods[@]} | cut -c-64)
		pods+=("$pod")
		mkdir -p "$pod"
		(echo 0 >"$pod/cgroup.procs" && "$program") &>/dev/null &
		disown
	done
	sleep 30
	start_journal journal -F "$RATE"
	sleep $(((INTERVALS + 1) * INTERVAL))
	for pod in "${pods[@]}"; do
		echo 1 >"$pod/cgroup.kill"
	done
	stop_journal
	cp -r journal "$NSDUMP_SHARE"
}

# send NAME OPTION...: the last intervals, one at a time as a follower would.
send() {
	local i

	for ((i = 1; i <= INTERVALS; i++)); do
		truncate -s 0 store/{requests,rows,bodies}
		measure "$1" nsdump push -i journal "${@:2}" --interval 10m \
			--since "end-$((i * INTERVAL + 2))s" --until "end-$(((i - 1) * INTERVAL + 2))s" 2>log ||
			die "$(<log)"
		figure "$1.samples" "$(jq -s 'map(.samples) | add' store/rows)"
		figure "$1.requests" "$(wc -l <store/requests)"
		figure "$1.sent" "$(jq -s 'map(.bytes) | add / 1000' store/requests)" kB
		figure "$1.uncompressed" "$(compute "$(wc -c <store/bodies) / 1000")" kB
	done
}

row() {
	local store url

	need node javac jq
	in_guest --memory 3G -- record_pods
	/usr/bin/python3 -B "$top/tests/lib/stores/serve.py" --any-age store &
	store=$!
	# shellcheck disable=SC2064
	trap "kill $store" EXIT
	until [[ -s store/port ]]; do
		kill -0 "$store"
		sleep 0.1
	done
	url=http://127.0.0.1:$(<store/port)
	send pyroscope --pyroscope "$url" --max-age 0
	send otlp --otlp "$url"
	# A follower reads a segment from its start each minute, so its last minute costs the most.
	"$build/tests/programs/journal/week" hour 1 >/dev/null
	for _ in $(rounds); do
		measure first-minute nsdump push -i hour --otlp "$url" --since +1215 --until +1275 2>log
		measure last-minute nsdump push -i hour --otlp "$url" --since +1725 --until +1785 2>log
	done
	target 'Pyroscope, in kB a sample' pyroscope.{sent,samples}
	target 'OTLP, in kB a sample' otlp.{sent,samples}
	target "CPU time: a segment's last minute / its first" {last,first}-minute.cpu
}
