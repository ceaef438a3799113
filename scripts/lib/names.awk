# SPDX-License-Identifier: GPL-2.0-or-later
# Reads C files and fails if a struct, union or enum tag is defined twice, or if the names of two
# of them, in whatever folders, differ only by a final s.

function complain(text)
{
	print text
	failed = 1
}

FNR == 1 {
	name = FILENAME
	gsub(/.*\/|\.[ch]$/, "", name)
	file_named[name] = FILENAME
}

match($0, /(^|[ \t(])(struct|union|enum) [A-Za-z_0-9]+ [{]/) {
	count = split(substr($0, RSTART, RLENGTH), words, " ")
	tag = words[count - 1]
	if (tag in defined_in)
		complain(FILENAME ":" FNR ": the tag " tag " is also defined in " defined_in[tag])
	defined_in[tag] = FILENAME
}

END {
	for (name in file_named)
		if ((name "s") in file_named)
			complain(file_named[name "s"] ": its name and that of " file_named[name] \
				 " differ only by an s")
	exit failed
}
