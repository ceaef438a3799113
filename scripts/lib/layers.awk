# SPDX-License-Identifier: GPL-2.0-or-later
# Reads C files and fails if a folder of tools/ includes one that ranks above it, if two of one
# rank include each other, or if the module or a public header includes any of them.

BEGIN {
	count = split("base,capture,model events perf ebpf containers elf,journal live,symbols import stacks," \
		      "profile record annotate lib,export,cmd babeltrace", ranks, ",")
	for (i = 1; i <= count; i++)
		for (j = split(ranks[i], names, " "); j; j--)
			rank[names[j]] = i
}

function complain(text)
{
	print FILENAME ":" FNR ": " text
	failed = 1
}

FNR == 1 {
	split(FILENAME, parts, "/")
	from = parts[1] == "tools" ? parts[2] : parts[1]
	if (parts[1] == "tools" && !(from in rank))
		complain("tools/" from " has no rank in scripts/lib/layers.awk")
}

parts[1] != "tests" && /^#[ \t]*include[ \t]*["<]/ {
	to = $0
	sub(/^[^"<]*["<](\.\.\/)*(tools\/)?/, "", to)
	if (!sub(/\/.*/, "", to) || !(to in rank) || to == from)
		next
	if (!(from in rank) || rank[to] > rank[from])
		complain(from " must not include " to ", which is above it")
	else if ((to, from) in includes)
		complain(from " and " to " include each other")
	includes[from, to] = 1
}

END { exit failed }
