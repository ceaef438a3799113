# SPDX-License-Identifier: GPL-2.0-or-later
# nsdump export as a command: formats, output names, and what it must never do.

load ../lib/common

FORMATS=(html folded pprof perfetto sysprof ctf)

setup() {
	mkdir "$BATS_TEST_TMPDIR/work"
	cd "$BATS_TEST_TMPDIR/work" || return
	"$NSDUMP_BUILD/tests/programs/export/scene" >nsdump.data
}

on_terminal() {
	TERM=xterm script --quiet --return --command "$1" /dev/null
}

# Some thousands of samples, and no end.
long_capture() {
	"$NSDUMP_BUILD/tests/programs/export/scene" large | head -c 200000
}

files() {
	local all=(*)

	echo "${all[*]}"
}

@test "export: the format comes from --format, or else from the output's name" {
	nsdump export -o page.html
	assert_equal "$(head -n 1 page.html)" '<!DOCTYPE html>'
	nsdump export --format pprof -o page.html
	gzip --test <page.html
	run -2 nsdump export -o page.svg
	assert_contains "$output" 'name a format'
	run -2 nsdump export --format svg
	assert_contains "$output" "unknown format 'svg'; use html,"
	run -2 nsdump export --format ctf -o -
	assert_contains "$output" 'is a folder'
}

@test "export: a pipe gets the same bytes as a file, also from a pipe" {
	for format in folded pprof perfetto sysprof; do
		nsdump export --format "$format" -o file
		nsdump export --format "$format" -i - < <(cat nsdump.data) | cmp - file
	done
}

@test "export: at a terminal the output is named after the input" {
	mv nsdump.data run.1.nsdump
	for format in html pprof perfetto sysprof ctf; do
		run -0 on_terminal "nsdump export -i run.1.nsdump --format $format"
		assert_contains "$output" 'wrote run.1.'
	done
	assert_equal "$(files)" \
		'run.1.ctf run.1.html run.1.nsdump run.1.pb.gz run.1.pftrace run.1.syscap'
	run -0 on_terminal 'nsdump export -i run.1.nsdump --format folded'
	assert_contains "$output" 'host;web;server;main;serve;parse 60'
}

@test "export: --samples stands alone where there is no capture, as in report" {
	rm nsdump.data
	printf 'sh 5 1.0: cycles:\n\t1 main (/bin/sh)\n' >samples.txt
	assert_equal "$(nsdump export --format folded --samples samples.txt)" 'host;sh;main 1'
}

@test "export: binary data never goes to a terminal" {
	for format in pprof perfetto sysprof; do
		for name in - /dev/tty; do
			run -1 on_terminal "nsdump export --format $format -o $name"
			assert_contains "$output" "is a terminal, and $format is binary"
		done
	done
}

@test "export: long work shows progress on a terminal, and only there" {
	local slowly='nsdump export --format perfetto | { head -c 1; sleep 1; cat; } >/dev/null'

	long_capture >nsdump.data
	run -0 on_terminal "$slowly"
	assert_matches "$output" 'writing: [0-9]+%'
	run -0 bash -c "$slowly"
	refute_contains "$output" 'writing'
}

@test "export: the input is never overwritten, under any name" {
	cp nsdump.data original
	ln nsdump.data hard
	ln -s nsdump.data soft
	for command in '-o nsdump.data' '-o hard' '-o soft' '-i soft -o ../work/nsdump.data' \
		'-i - -o nsdump.data <nsdump.data' '>>nsdump.data' \
		'-i original --samples nsdump.data -o hard' '-i . -o nsdump.data'; do
		run -1 bash -c "nsdump export --format html $command"
		assert_contains "$output" 'would overwrite the input'
	done
	cmp nsdump.data original
}

@test "export: a failure leaves no file, and an earlier one as it was" {
	echo 'not a capture' >junk
	long_capture >large
	for format in "${FORMATS[@]}"; do
		run -1 nsdump export --format "$format" -i junk -o new
		assert_contains "$output" junk
		run -1 nsdump export --format "$format" --ns name:absent -o new
		run -1 bash -c "ulimit -f 1; nsdump export --format $format -i large -o new"
		assert_contains "$output" 'File too large'
		run -1 nsdump export --format "$format" --ns name:absent -o junk
		run -1 nsdump export --format "$format" -o absent/new
		assert_contains "$output" 'absent/new'
		assert_equal "$(files)" 'junk large nsdump.data'
	done
	assert_equal "$(<junk)" 'not a capture'
	run -1 nsdump export --format html -o /dev/full
	assert_contains "$output" 'No space left'
}

@test "export: a signal leaves nothing behind" {
	local format pid pipe

	mkfifo pipe
	for format in html ctf; do
		spawn nsdump export --format "$format" -i pipe -o new
		pid=$!
		# This returns once the input is open, which the output already is.
		exec {pipe}>pipe
		head -c 100 nsdump.data >&"$pipe"
		kill -TERM "$pid"
		exec {pipe}>&-
		wait "$pid" || assert_equal $? 143
		assert_equal "$(files)" 'nsdump.data pipe'
	done
}

@test "export: a capture without samples, or cut short, still exports" {
	"$NSDUMP_BUILD/tests/programs/export/scene" empty >idle
	long_capture >short
	for format in "${FORMATS[@]}"; do
		nsdump export --format "$format" -i idle -o "empty.$format"
		run -0 nsdump export --format "$format" -i short -o "short.$format"
		assert_contains "$output" 'cut short'
	done
	grep -q 'The capture is incomplete' short.html
}
