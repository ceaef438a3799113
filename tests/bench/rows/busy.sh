# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# Recording a busy machine at 999 Hz: lost samples, and memory with 50 distinct programs

SECONDS_BUSY=20
CGROUP=/sys/fs/cgroup/recorder

# Each reads text for ever.
FILTERS=(b2sum base32 base64 'basenc --base16' bzip2 cat cksum 'cut -c2' dd expand fmt fold
	'grep -c x' gzip 'head -n -1' 'iconv -f latin1' 'mawk {n+=NF}' md5sum nl od 'openssl sha256'
	paste 'perl -ne s/a/b/' pr rev 'sed s/a/b/' sha1sum sha224sum sha256sum sha384sum sha512sum
	strings sum 'tail -n1' tee 'tr a b' unexpand uniq wc 'xz -0' hexdump)

start_programs() {
	local filter

	for filter in "${FILTERS[@]}"; do
		# shellcheck disable=SC2086
		yes 'a line of text' | $filter >/dev/null &
	done
	seq inf | factor >/dev/null &
	shuf -r -i 1-9 >/dev/null &
	bash -c 'while :; do :; done' &
	dash -c 'while :; do :; done' &
	/usr/bin/python3 -c 'while 1: sorted(range(999))' &
	node -e 'require("fs").writeFileSync("node-ready", ""); for (;;) JSON.stringify([1, {}])' &
	java -cp "$NSDUMP_SHARE" Busy &
	until [[ -e node-ready && -e java-ready ]]; do
		sleep 1
	done
}

# The kernel's buffers are charged to no cgroup: perf's rings, and the module's relay buffers.
buffers_kib() {
	local total range name rest

	total=$(awk '/relay_/ { sum += $2 } END { print sum + 0 }' /proc/vmallocinfo)
	while read -r range _ _ _ _ name rest; do
		[[ $name != *perf_event* ]] || total=$((total + 0x${range#*-} - 0x${range%-*}))
	done <"/proc/$1/maps"
	echo $((total / 1024))
}

# watch LABEL RECORDER...: the peak of its memory, with that of all that it starts.
watch() {
	local buffers

	mkdir "$CGROUP"
	rm -f out.data* ready stop
	mkfifo ready stop
	(
		echo 0 >"$CGROUP/cgroup.procs"
		exec "${@:2}" -o "$NSDUMP_SHARE/out.data" -- dash -c ': >ready; read line <stop' 2>log
	) &
	: <ready
	sleep "$SECONDS_BUSY"
	buffers=$(buffers_kib $!)
	echo >stop
	wait $! || die "$(<log)"
	figure "$1.buffers" "$(compute "$buffers * 1.024 / 1000")" MB
	figure "$1.memory" "$(compute "$(<"$CGROUP/memory.peak") / 1e6 + $buffers * 1.024 / 1000")" MB
	rmdir "$CGROUP"
	cat log >&2
}

record_busy() {
	echo 2 >/proc/sys/kernel/randomize_va_space
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	keep_in_memory "${FILTERS[@]%% *}" yes seq factor shuf dash /usr/bin/python3 node java
	start_programs
	watch ours nsdump record --source=module
	nsdump report -i "$NSDUMP_SHARE/out.data" -n 1 | tail -n 20 >&2
}

row() {
	need node java javac
	cat >Busy.java <<-END
		class Busy {
			public static void main(String[] arguments) throws Exception {
				new java.io.File("java-ready").createNewFile();
				for (long i = 0; Long.toString(i).length() > 0; i++);
			}
		}
	END
	javac Busy.java
	in_guest --memory 4G -- record_busy
	target 'memory, in MB' ours.memory 1 '<=' 100
}
