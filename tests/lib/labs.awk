# SPDX-License-Identifier: GPL-2.0-or-later
# Reads a lab's page and then its transcript; see compare_lab in labs.bash.

function pattern(text)
{
	gsub(/\.\.\./, "\001", text)
	gsub(/[0-9]+\.[0-9]+|[0-9][0-9]+/, "\002", text)
	gsub(/[][\\.*+?(){}|^$]/, "\\\\&", text)
	gsub(/\001/, ".*", text)
	gsub(/\002/, "[0-9.]+", text)
	sub(/^ +/, "", text)
	gsub(/ +/, " +", text)
	return "^ *" text " *$"
}

NR == FNR {
	if (/^```/)
		shown = 0
	else if (/^guest# /)
		shown = 1
	if (shown && NF)
		wanted[++count] = $0
	next
}

/^guest# / {
	if ($0 != wanted[found + 1])
		exit
	found++
	next
}

found < count && $0 ~ pattern(wanted[found + 1]) { found++ }

END {
	if (found < count)
		print "missing: " wanted[found + 1]
	exit !count || found < count
}
