# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# Staged captures for the tests of naming. See tests/programs/symbols/stage.c for the records.

BUILT=$NSDUMP_BUILD/tests/programs/symbols
ONE=$BUILT/program-one
TWO=$BUILT/program-two
BASE=0x7f0000000000

# Starts an empty capture from this machine, in the test's own directory.
begin() {
	cd "$BATS_TEST_TMPDIR" || return
	export HOME=$PWD
	unset PERF_BUILDID_DIR DEBUGINFOD_URLS XDG_DATA_HOME CONTAINERS_STORAGE_CONF
	: >script
	# The stream starts a minute from now, so the files that a test makes are older than it.
	rec stream_start source=1 flags=4 arch=x86_64 "hostname=$HOSTNAME" \
		"realtime_offset=$(((EPOCHSECONDS - 40) * 1000000000))" "$@"
	rec task pid=1 name=init
}

rec() {
	local IFS=$'\t'

	printf '%s\n' "$*" >>script
}

build_id() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

# address FILE SYMBOL [OFFSET]: where map_code puts it.
address() {
	local own

	own=$(nm "$1" | awk -v name="$2" '$3 == name { print $1; exit }')
	[[ -n $own ]] || fail "$1 has no $2" || return
	printf '%#x\n' $((BASE + 0x$own + ${3:-0}))
}

# map_code PID FILE FIELD...: maps FILE's code as the kernel would, BASE above its own addresses.
map_code() {
	local offset start size

	read -r offset start size < <(readelf -lW "$2" | awk '/LOAD.* E / { print $2, $3, $6 }')
	rec map "pid=$1" "start=$((BASE + (start & ~4095)))" "file_offset=$((offset & ~4095))" \
		"length=$(((start + size + 4095 & ~4095) - (start & ~4095)))" path=/app/x "${@:3}"
}

# sample PID CHAIN FIELD...
sample() {
	rec sample "pid=$1" "tid=$1" period=1 "chain=$2" "${@:3}"
}

finish() {
	"$BUILT/stage" <script >nsdump.data
}

# marked OPTION...: the capture's stacks. The summary goes to the file of that name.
marked() {
	finish && nsdump export --format folded "$@" 2>summary
}

# folded OPTION...: the same without [truncated], since most staged chains are a frame or two.
folded() {
	marked "$@" >marks && sed 's/;\[truncated\]//' marks | LC_ALL=C sort
}

# unnamed FILE SYMBOL: what that function is called in /app/x, a stripped copy of FILE.
unnamed() {
	printf 'x+%#x\n' $(($(address "$1" "$2") - BASE))
}

# leaves OPTION...: the innermost function of each stack, on one line.
leaves() {
	folded "$@" | sed 's/.*;//; s/ [0-9]*$//' | paste -sd ' '
}

# file_fact FIELD OPTION...: of /app/x, from the JSON report.
file_fact() {
	finish && nsdump report --json "${@:2}" | jq -r ".files[] | select(.path == \"/app/x\").$1"
}

# split_debug FILE STRIPPED DEBUG
split_debug() {
	mkdir -p "$(dirname "$2")" "$(dirname "$3")"
	objcopy --only-keep-debug "$1" "$3"
	objcopy --strip-all --add-gnu-debuglink="$3" "$1" "$2"
}

# put FILE PLACE
put() {
	install -D "$1" "$2"
}

# unsaved CAPTURE: nsdump.data is a copy in which the recorder saved no mapped file.
unsaved() {
	printf 'copy\tfrom=%s\n' "$1" >script
	finish
}

# count_samples TASK REGEX: how many of TASK's samples in the file "stacks" have a line that matches.
count_samples() {
	awk -v "task=;$1;" -v "wanted=$2" 'index($0, task) && $0 ~ wanted { n += $NF } END { print n + 0 }' stacks
}

# assert_mostly CAPTURE TASK REGEX: nine tenths of the samples that end in TASK's busy function, or
# in one of its program without a name, have a stack that matches. The rest are in prologues.
assert_mostly() {
	local matching total

	nsdump export -i "$1" --format folded >stacks 2>summary || fail "$(<summary)" || return
	matching=$(count_samples "$2" "$3")
	total=$(count_samples "$2" "(_hidden|::fill|unknown in $2.|;$2.0x[0-9a-f]+) ")
	((total >= 20 && matching * 10 >= total * 9)) ||
		fail "$1: $matching of $total match $3"$'
'"$(grep -F ";$2;" stacks | grep -v 'in kernel'; cat summary)"
}

# assert_static_named TASK CAPTURE: its stripped program's static function has its name from the
# capture, and again from the recorded mounts alone.
assert_static_named() {
	assert_mostly "$2" "$1" 'main;(one_public;)?one_hidden '
	unsaved "$2"
	assert_mostly nsdump.data "$1" 'main;(one_public;)?one_hidden '
}

# For guests: reading the kernel's symbols takes seconds there. Undone by leave_guest_test.
enter_guest_test() {
	cd "$BATS_TEST_TMPDIR" || return
	export HOME=$PWD
	load_module
	mount --bind /dev/null /proc/kallsyms
}

leave_guest_test() {
	umount /proc/kallsyms
}

# record CAPTURE [OPTION]... -- COMMAND...
record() {
	nsdump record --source=module -F 499 -o "$@"
}

SHAPES_STACK=';_start;__libc_start_main;[^;]*;main;shapes::sort;qsort_r;(.*;)?shapes::compare;'
SHAPES_STACK+='(.*;)?shapes::on_signal;shapes::Grid<int>::fill '
