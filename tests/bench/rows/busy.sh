# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# Recording a busy machine at 999 Hz: lost samples, and memory with 50 distinct programs

SECONDS_BUSY=10

# Each reads text for ever.
FILTERS=(b2sum base32 base64 'basenc --base16' bzip2 cat cksum 'cut -c2' dd expand fmt fold
	'grep -c x' gzip 'head -n -1' 'iconv -f latin1' 'mawk {n+=NF}' md5sum nl od 'openssl sha256'
	paste 'perl -ne s/a/b/' pr rev 'sed s/a/b/' sha1sum sha224sum sha256sum sha384sum sha512sum
	strings sum 'tail -n1' tee 'tr a b' unexpand uniq wc 'xz -0' hexdump)

# They fill the CPU, but at the lowest priority: the helpers should not crawl at a load of 90.
start_programs() {
	local filter

	renice -n 19 -p "$BASHPID" >/dev/null
	node -e 'require("fs").writeFileSync("node-ready", ""); for (;;) JSON.stringify([1, {}])' &
	java -cp "$NSDUMP_SHARE" Busy &
	until [[ -e node-ready && -e java-ready ]]; do
		sleep 1
	done
	for filter in "${FILTERS[@]}"; do
		# shellcheck disable=SC2086
		yes 'a line of text' | $filter >/dev/null &
	done
	seq inf | factor >/dev/null &
	shuf -r -i 1-9 >/dev/null &
	bash -c 'while :; do :; done' &
	dash -c 'while :; do :; done' &
	/usr/bin/python3 -c 'while 1: sorted(range(999))' &
}

# The peak of its memory, with that of all that it starts.
record_in_cgroup() {
	local buffers

	measured_cgroup
	mkfifo ready stop
	(
		echo 0 >"$CGROUP/cgroup.procs"
		exec nsdump record --source=module -o "$NSDUMP_SHARE/capture" \
			-- dash -c ': >ready; read line <stop' 2>log
	) &
	: <ready
	sleep "$SECONDS_BUSY"
	buffers=$(buffer_bytes $!)
	echo >stop
	wait $! || die "$(<log)"
	figure kernel-buffers "$(compute "$buffers / 1e6")" MB
	figure memory "$(peak_memory_with "$buffers")" MB
}

record_programs() {
	echo 2 >/proc/sys/kernel/randomize_va_space
	keep_in_memory "${FILTERS[@]%% *}" yes seq factor shuf dash /usr/bin/python3 node java
	touch -c "$(dirname "$(realpath "$(type -P java)")")"/../lib/{,server/}*.so
	(start_programs)
	record_in_cgroup
}

record_full_cpus() {
	echo 2 >/proc/sys/kernel/randomize_va_space
	keep_in_memory sha256sum /usr/bin/python3
	for _ in $(seq "$(nproc)"); do
		sha256sum /dev/zero &
		/usr/bin/python3 -c 'while 1: sorted(range(999))' &
	done
	nsdump record --source=module -d $((2 * SECONDS_BUSY)) -o capture 2>log || die "$(<log)"
	cp capture "$NSDUMP_SHARE"
}

count_samples() {
	local count

	nsdump report -i capture --json -n 1 >report.json 2>/dev/null
	for count in {,lost_,degraded_}samples; do
		figure "$1.$count" "$(jq "first(.. | .$count? | numbers)" report.json)"
	done
}

row() {
	need node java javac jq
	cat >Busy.java <<-END
		class Busy {
			public static void main(String[] arguments) throws Exception {
				new java.io.File("java-ready").createNewFile();
				for (long i = 0; Long.toString(i).length() > 0; i++);
			}
		}
	END
	javac Busy.java
	in_guest -- record_full_cpus
	count_samples full-cpus
	in_guest --icount --memory 4G -- record_programs
	count_samples programs
	target 'lost samples, with all CPUs busy' full-cpus.lost_samples 1 '<=' 0
	target 'memory with 50 programs, in MB' memory 1 '<=' 100
}
