# SPDX-License-Identifier: GPL-2.0-or-later
# Usage: awk -f judge-java.awk PATHS SAMPLES
#
# Compares the main thread's stacks with the call paths that a program of tests/programs/java has
# written. SAMPLES has folded stacks, or the lines of that folder's "step", whose frames have their
# lines. Prints "WHOLE WRONG OTHER", the numbers of samples, and the first wrong stacks on stderr.

NR == FNR {
	known[$0]
	gsub(/:[0-9]+/, "")
	known[$0]
	next
}

$1 == "native" { next }

$1 ~ /^(whole|truncated|unproven|unreadable|gone)$/ {
	judge($1 == "whole", $2, 1)
	next
}

/;java;/ {
	count = $NF
	sub(/ [0-9]+$/, "")
	gsub(/( \(inferred\))? \[java[^;]*\]/, "")
	judge(/;shop\./ && !/\[truncated\]/, $0, count)
}

# Of the program's own methods. Stack traces hide the classes of lambdas.
function path_of(stack,    frames, parts, count, path, before, has_line, i)
{
	count = split(stack, frames, ";")
	for (i = 1; i <= count && frames[i] !~ /^shop\.Paths\./; i++) {
		if (frames[i] !~ /^shop\./ || frames[i] ~ /\$\$Lambda/)
			continue
		has_line = split(frames[i], parts, ":") > 1
		path = path before parts[1]
		before = (has_line ? ":" parts[2] : "") ";"
	}
	return path
}

# Reload's class with the number N runs N % 7 calls of descend() deeper than the first.
function is_known(path)
{
	if (path !~ /^shop\.Reload\./)
		return path in known
	if (!match(path, /\$Job[0-9]+/))
		return 1
	return substr(path, RSTART + 4, 4) % 7 + 1 == gsub(/\.descend/, "", path)
}

function judge(is_whole, stack, count)
{
	if (!is_whole)
		other += count
	else if (is_known(path_of(stack)))
		whole += count
	else if ((wrong += count) <= 20)
		print "wrong: " $0 >"/dev/stderr"
}

END { print whole + 0, wrong + 0, other + 0 }
