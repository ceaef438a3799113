# SPDX-License-Identifier: GPL-2.0-or-later
# Shows one job's TAP output under its label, and appends "passed failed skipped" to the file
# "totals" and each failure to the file "failures". The last line is "exit STATUS". A test that
# was planned but never reported has failed, and so has a job that fails with no failed test.
# So has a test that skips for a reason that is not a line of the file "expected".

BEGIN {
	while (expected != "" && (getline reason <expected) > 0)
		is_expected[reason] = 1
}

function show(text)
{
	print "[" label "] " text
	fflush()
}

function failure(count, text)
{
	failed += count
	print "[" label "] " text >>failures
}

/^1\.\.[0-9]+/ { planned += substr($1, 4); next }
/^# (not )?ok - / { next } # cmocka's line for a whole group
/^exit [0-9]+$/ { status = $2; finished = 1; next }

/^(not )?ok [0-9]+/ {
	reported++
	skips = match(tolower($0), / # skip */)
	if (skips && (substr($0, RSTART + RLENGTH) in is_expected))
		skipped++
	else if (skips)
		failure(1, $0 " (tests/lib/expected-skips does not expect this skip here)")
	else if ($1 == "ok")
		passed++
	else
		failure(1, $0)
}

{ show($0) }

END {
	if (reported < planned)
		failure(planned - reported, (planned - reported) " planned tests never reported")
	else if (reported > planned || !reported)
		failure(1, "planned " (planned + 0) " tests and reported " (reported + 0))
	if (!failed && (status || !finished))
		failure(1, "ended with status " status)
	print passed + 0, failed + 0, skipped + 0 >>totals
}
