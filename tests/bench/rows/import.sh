# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2094,SC2154
# A million call-chain samples of perf.data, and ten million

# The samples fall in a copy of nsdump. It has no DWARF, for which perf would run addr2line.
make_samples() {
	strip --strip-debug -o program "$build/bin/nsdump"
	nm --size-sort --print-size program | awk '$3 ~ /[tT]/ && $2 !~ /^0*.$/ { print $1 }' >offsets
	"$BENCH/perf-data" 1000000 "$PWD/program" <offsets >1m.data
	"$BENCH/perf-data" 10000000 "$PWD/program" <offsets >10m.data
}

row() {
	need perf strip nm
	make_samples
	# perf script takes a quarter of a minute each time.
	for _ in $(rounds | head -n 3); do
		measure folded nsdump export -i 1m.data --format folded >folded 2>log
		measure script perf script -i 1m.data >/dev/null
		measure report nsdump report -i 1m.data >/dev/null 2>log
		measure perf-flat perf report -i 1m.data --stdio --no-children -g none >/dev/null 2>log
		measure folded10 nsdump export -i 10m.data --format folded >/dev/null 2>log
		measure report10 nsdump report -i 10m.data >/dev/null 2>log
	done
	# With its call graph it takes far longer, so once.
	measure perf-report perf report -i 1m.data --stdio >/dev/null 2>log
	[[ $(awk '!/unknown/ { sum += $NF } END { print sum }' folded) == 1000000 ]] ||
		die "the folded stacks do not name every sample"
	rm 1m.data 10m.data
	target 'perf script / folded stacks' {script,folded}.cpu '>=' 5
	target 'perf report --stdio / nsdump report' {perf-report,report}.cpu '>=' 2
	target 'the same, with perf leaving out callers and totals' {perf-flat,report}.cpu
	target 'folded stacks, time: ten million / one' {folded10,folded}.cpu '<=' 10
	target 'folded stacks, memory: ten million / one' {folded10,folded}.rss '<=' 1.2
	target 'report, time: ten million / one' {report10,report}.cpu '<=' 10
	target 'report, memory: ten million / one' {report10,report}.rss '<=' 1.2
}
