# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# soak: debug
# Real perf beside us. Its files are compared with perf script's reading in tests/host/after/perf.bats.

load ../lib/guest

setup() {
	load_module
	mkdir -p "$NSDUMP_SHARE/perf" /run/perf
	cd /run/perf || return
	# perf spends most of an emulated run on the kernel's symbols, which nothing here needs.
	mount --bind /dev/null /proc/kallsyms
}

cleanup() {
	umount /proc/kallsyms
	cd / && rm -r /run/perf
}

PERF=(perf record -q -g -e cpu-clock -F 499 --no-buildid --no-bpf-event)

# Each prints its name and its ids at every level, and then spins. The host's /proc shows them all.
write_workload() {
	cat >spin <<-'END'
		#!/run/busybox sh
		while read -r key ids; do
			[ "$key" != NSpid: ] || echo "spin-$1" $ids >>truth
		done </proc/self/status
		exec "$NSDUMP_BUILD/tests/programs/record/spin-$1" 150
	END
	chmod +x spin
}

keep() {
	local file

	for file in ids truth perf.data; do
		mv "$file" "$NSDUMP_SHARE/perf/$1.$file"
	done
}

# beside_reader NAME COMMAND...
beside_reader() {
	local reader

	write_workload
	spawn nsdump-read --source=module --follow >ids
	reader=$!
	wait_until test -s ids
	"${@:2}"
	kill -INT "$reader"
	wait "$reader"
	keep "$1"
}

@test "perf records containers from the host, on its default clock" {
	beside_reader host "${PERF[@]}" -a -o perf.data -- /run/busybox sh -c \
		'unshare -pf ./spin a; unshare -pf unshare -pf ./spin b'
}

@test "perf records from inside a container, into a pipe" {
	beside_reader inside /run/busybox sh -c 'unshare -pf "$@" >perf.data' sh "${PERF[@]}" \
		--synth=no -k mono -o - -- /run/busybox sh -c './spin a; unshare -pf ./spin b'
}

@test "perf records two containers with different programs at one path, beside nsdump record" {
	cat >twin <<-'END'
		#!/run/busybox sh
		mkdir -p app && mount -t tmpfs none app && cp "$NSDUMP_BUILD/tests/programs/record/spin-$1" app/hot
		while read -r key ids; do
			[ "$key" != NSpid: ] || echo "spin_$1" $ids >>truth
		done </proc/self/status
		exec app/hot 150
	END
	chmod +x twin
	nsdump record --source=module --no-samples -o ids -- "${PERF[@]}" -o perf.data -- \
		/run/busybox sh -c 'unshare -pfm ./twin a; unshare -pfm ./twin b'
	keep twins
}
