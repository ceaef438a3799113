# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# For the rows of the benchmark. A row's first comment is its title, and it defines row(), which
# starts in the empty folder $WORK. Figures of one name are reduced to their median.

. "$top/scripts/lib/apt.sh"
. "$top/scripts/lib/conda.sh"
. "$top/tests/bench/profilers.sh"

BENCH=$build/tests/bench
WORKLOADS=$build/tests/programs/workloads
PATH=$build/bin:$PATH

# "for _ in $(rounds)" runs the contenders in turn, so that a noisy moment hits them alike.
rounds() {
	seq "${ROUNDS:-5}"
}

need() {
	local program

	for program; do
		command -v "$program" >/dev/null || die "$program is missing; run: scripts/deps bench"
	done
}

# measure LABEL COMMAND...: records LABEL.wall and LABEL.cpu in ms, and LABEL.rss in KiB.
measure() {
	"$BENCH/measure" "$FIGURES" "$@"
}

# figure NAME VALUE UNIT
figure() {
	printf 'figure\t%s\t%s\t%s\n' "$1" "$2" "${3:-}" >>"$FIGURES"
}

# target TEXT NUMERATOR DENOMINATOR [>= | <= BOUND]: a ratio of medians, or of one and a number.
target() {
	printf 'target\t%s\t%s\t%s\t%s\t%s\n' "$1" "$2" "$3" "${4:-}" "${5:-}" >>"$FIGURES"
}

# latest NAME: that figure's last value.
latest() {
	awk -F '\t' -v name="$1" '$2 == name { value = $3 } END { print value }' "$FIGURES"
}

# compute EXPRESSION: in floating point.
compute() {
	awk "BEGIN { printf \"%.6f\", $1 }"
}

# in_guest [OPTION...] -- FUNCTION [ARG...]: calls a function of the row in a guest on Linux 6.1,
# the kernel that Debian 12's LTTng supports. It starts in a tmpfs, with the module loaded.
in_guest() {
	local options=()

	while [[ $1 != -- ]]; do
		options+=("$1")
		shift
	done
	"$top/scripts/guest" --kernel 6.1 --timeout 3600 --share "$WORK" "${options[@]}" \
		--env "ROW=$ROW" --env "ROUNDS=${ROUNDS:-}" --env "XDG_CACHE_HOME=${cache%/*}" \
		"$top/tests/bench/run" --in-guest "${@:2}"
}

# Figures are kept in memory until the end: writing to the host would disturb the next one.
enter_guest() {
	mkdir /run/bench
	mount -t tmpfs -o size=90% none /run/bench
	cd /run/bench || exit
	FIGURES=/run/bench/figures
	: >"$FIGURES"
	trap 'cat "$FIGURES" >>"$NSDUMP_SHARE/figures"' EXIT
	insmod "$NSDUMP_MODULE"
	cp -r "$build/bin" "$BENCH"/{load,measure} .
	PATH=$PWD/bin:$PATH BENCH=$PWD
	keep_in_memory bin/* bash sleep
}

# keep_in_memory PROGRAM...: opening one of the host's files takes far longer than on any real
# disk. Touching it copies it to the guest's tmpfs overlay.
keep_in_memory() {
	local programs

	mapfile -t programs < <(type -P "$@")
	ldd "${programs[@]}" | awk '/\(0x/ && $(NF - 1) ~ /^\// { print $(NF - 1) }' | sort -u |
		xargs touch -c /etc/ld.so.cache "${programs[@]}"
}

# measured_cgroup: makes $CGROUP, for a recorder and all that it starts.
measured_cgroup() {
	CGROUP=/sys/fs/cgroup/recorder
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir "$CGROUP"
}

# buffer_bytes PID: perf's rings and the module's relay buffers, which are charged to no cgroup.
buffer_bytes() {
	local total range name rest

	total=$(awk '/relay_/ { sum += $2 } END { print sum + 0 }' /proc/vmallocinfo)
	while read -r range _ _ _ _ name rest; do
		[[ $name != *perf_event* ]] || total=$((total + 0x${range#*-} - 0x${range%-*}))
	done <"/proc/$1/maps"
	echo "$total"
}

# peak_memory_with BYTES: that of $CGROUP and those, in MB.
peak_memory_with() {
	compute "($(<"$CGROUP/memory.peak") + $1) / 1e6"
}

# start_crowd COUNT: that many more resting threads, half of them at depth 3.
start_crowd() {
	sysctl -q kernel.pid_max=4194304 kernel.threads-max=1000000 vm.overcommit_memory=1
	ulimit -u unlimited
	read -r _ < <(exec "$WORKLOADS/ids-crowd" "$1")
}

kernel_dir() {
	"$top/scripts/kernel" path 6.1
}

build_module() {
	quietly "$1/log" env -u MAKEFLAGS -u O make -C "$(kernel_dir)/build" "-j$(nproc)" CC=gcc \
		CONFIG_DEBUG_INFO_BTF_MODULES= "M=$1" "${@:2}"
}

# Only the core and the two probes that we are compared with.
fill_lttng() {
	local dir=$1 source

	say "building LTTng's modules, once"
	apt_open "$dir/apt" bookworm
	apt_unpack "$dir/apt" "$dir/root" lttng-modules-dkms
	source=$(echo "$dir"/root/usr/src/lttng-modules-*)
	printf '%s\n' "TOP_LTTNG_MODULES_DIR := $source" "include $source/src/Kbuild.common" \
		'ccflags-y += -I$(TOP_LTTNG_MODULES_DIR)/include' \
		'obj-m += lttng-probe-sched.o lttng-probe-statedump.o lttng-kprobes.o' \
		'obj-m += lttng-kretprobes.o lttng-uprobes.o' >"$source/src/probes/Kbuild"
	: >"$source/src/tests/Kbuild"
	build_module "$source/src" CONFIG_LTTNG=m CONFIG_LTTNG_CLOCK_PLUGIN_TEST=n modules
	find "$source" -name '*.ko' -exec mv -t "$dir" {} +
	strip --strip-debug "$dir"/*.ko
	rm -r "$dir/apt" "$dir/root"
}

prepare_lttng() {
	need lttng lttng-sessiond
	cached "lttng-$(<"$(kernel_dir)/release")" fill_lttng
}

# In a guest.
start_lttng() {
	local modules

	modules=/lib/modules/$(uname -r)
	mkdir -p "$modules"
	mount -t tmpfs none "$modules"
	cp "$cache/lttng-$(uname -r)"/*.ko "$modules"
	touch "$modules"/modules.{order,builtin,builtin.modinfo}
	depmod
	keep_in_memory lttng lttng-sessiond /usr/lib/*/lttng/libexec/lttng-consumerd
	lttng-sessiond --daemonize --quiet --kmod-probes=sched,statedump
}

# lttng_begin EVENTS
lttng_begin() {
	lttng -q --no-sessiond create bench --output="$PWD/lttng"
	lttng -q enable-channel --kernel --subbuf-size=1M --num-subbuf=8 bench
	lttng -q enable-event --kernel --channel=bench "$1"
	lttng -q start
}
