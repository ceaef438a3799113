# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# Annotating ten million CSV rows, and a hundred million

# A container with 2,000 threads, as a capture and as the table that awk gets.
make_input() {
	mawk 'BEGIN {
		print "1000 start follow\n1000 dump\n1000 task 1 1 0 init\n1000 dumped"
		for (i = 1; i <= 2000; i++) {
			print 1000, "fork", 50000 + i, 50001, 1, "worker-" i, "4026532201:" i ":1"
			print i "," 50000 + i >"table"
		}
		print "2000 end"
	}' | "$build/tests/programs/import/play" >ids
	echo time,tid,request,bytes >header
	mawk 'BEGIN {
		for (i = 0; i < 1e7; i++)
			printf "%.6f,%d,GET /item/%d,%d\n", 1001 + i / 2e4, 1 + rand() * 2000, i, i % 9000
	}' >rows
}

# copies COUNT: through a pipe, so that the large input needs no room.
copies() {
	cat header
	for _ in $(seq "$1"); do
		cat rows
	done
}

row() {
	local annotate=(nsdump annotate -i ids --from 4026532201 --id tid)

	need mawk
	make_input
	for _ in $(rounds); do
		copies 1 | measure timed "${annotate[@]}" --time time >/dev/null 2>>log
		copies 1 | measure untimed "${annotate[@]}" >/dev/null 2>>log
		copies 1 | measure awk mawk -F, 'NR == FNR { host[$1] = $2; next }
			{ print $0 "," host[$2] }' table - >/dev/null
	done
	copies 10 | measure timed10 "${annotate[@]}" --time time >/dev/null 2>>log
	[[ ! -s log ]] || die "not every row was joined: $(<log)"
	rm rows
	target 'mawk adding a column / annotate' {awk,untimed}.cpu '>=' 1
	target 'mawk adding a column / annotate --time' {awk,timed}.cpu '>=' 1
	target 'annotate, time: a hundred million / ten' {timed10,timed}.cpu '<=' 11
	target 'annotate, memory: a hundred million / ten' {timed10,timed}.rss '<=' 1.1
}
